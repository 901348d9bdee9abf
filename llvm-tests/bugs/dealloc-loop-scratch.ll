; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -structurizecfg-skip-uniform-regions < %s
; The scratch store in the latch reaches the exit only by way of the back edge and the header.
; Right: no MSG_DEALLOC_VGPRS before s_endpgm, because that store may still be in flight.
; EXPECT: error missing-wait in late_scratch on gfx1100 from dealloc-loop-scratch
define amdgpu_cs void @late_scratch(i32 inreg %n, ptr addrspace(1) %out, ptr addrspace(5) %slot) {
entry:
  call void asm sideeffect "", "~{v200}"()
  store i32 1, ptr addrspace(1) %out
  br label %head
head:
  %k = phi i32 [ %n, %entry ], [ %half, %latch ]
  %half = lshr i32 %k, 1
  %stop = icmp eq i32 %half, 0
  br i1 %stop, label %done, label %latch
latch:
  store i32 %half, ptr addrspace(5) %slot
  br label %head
done:
  ret void
}
