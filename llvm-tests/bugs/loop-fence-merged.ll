; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s
; The release must wait for the load on the first trip, and for the store to LDS on later ones.
; LLVM 24 keeps a wait for later trips only if it has nothing to do on the first, so it loses lgkmcnt.
; EXPECT: error missing-wait in publish on gfx1030 from loop-fence-wait

define amdgpu_cs float @publish(ptr addrspace(1) %in, ptr addrspace(3) %data, i32 inreg %trips) {
entry:
  %early = load float, ptr addrspace(1) %in
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  store i32 %trip, ptr addrspace(3) %data
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %exit
exit:
  ret float %early
}
