; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The read has type-based alias information, and the direct load into the same word has no scope.
; Right: s_waitcnt vmcnt(0) between the direct load and the ds_read.
; EXPECT: error missing-wait in read_back on gfx942 from lds-dma-unscoped
define amdgpu_kernel void @read_back(<4 x i32> %buf, ptr addrspace(3) %tile, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) %tile, i32 4, i32 0, i32 0, i32 0, i32 0)
  %x = load i32, ptr addrspace(3) %tile, !tbaa !0
  store i32 %x, ptr addrspace(1) %out
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
