; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; After the wait for the load nothing is in flight, so LLVM 23 hands no state to the next block. The
; direct load there is then the first write of its scope, and the store waits for it.

define amdgpu_kernel void @called(ptr addrspace(3) %t, ptr addrspace(1) %g, i1 %c) {
  %p = getelementptr inbounds i8, ptr addrspace(3) %t, i32 16
  store i32 0, ptr addrspace(3) %p, !alias.scope !0
  call void @callee()
  %l = load volatile i32, ptr addrspace(1) %g
  br i1 %c, label %a, label %b
a:
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %g, ptr addrspace(3) null, i32 4, i32 0, i32 0), !alias.scope !0
  store i32 1, ptr addrspace(3) %t, !alias.scope !0
  br label %b
b:
  ret void
}
declare void @callee()
!0 = !{!1}
!1 = !{!"s", !2}
!2 = !{!"d"}
