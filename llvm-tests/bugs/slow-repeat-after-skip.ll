; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; One loaded value feeds two skippable blocks; the wait in the second also stalls on the first block's store.
; Right: a single s_waitcnt vmcnt(0) ahead of the first branch would serve both blocks.
; EXPECT: note hoistable-wait in fan_out on gfx900
define amdgpu_cs void @fan_out(ptr addrspace(1) %src, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 inreg %f, i32 inreg %g) {
entry:
  %x = load i32, ptr addrspace(1) %src
  call void @llvm.amdgcn.wave.barrier()
  %c = icmp eq i32 %f, 0
  br i1 %c, label %one, label %mid
one:
  store i32 %x, ptr addrspace(1) %a
  br label %mid
mid:
  %d = icmp eq i32 %g, 0
  br i1 %d, label %two, label %end
two:
  store i32 %x, ptr addrspace(1) %b
  br label %end
end:
  ret void
}
declare void @llvm.amdgcn.wave.barrier()
