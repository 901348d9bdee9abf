; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The last store is held only against the first write of its alias scope. The IR does not show that the
; two are apart, but they have one address register and other offsets. So LLVM leaves the wait out.

define amdgpu_kernel void @one_base(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 %trips) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i64, ptr addrspace(3) %tile, i32 %id
  store i32 1, ptr addrspace(3) %mine, !alias.scope !0
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 4, i32 0, i32 0), !alias.scope !0
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %number = ptrtoint ptr addrspace(3) %mine to i32
  %next = add i32 %number, 32
  %beside = inttoptr i32 %next to ptr addrspace(3)
  store i32 2, ptr addrspace(3) %beside, !alias.scope !0
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
