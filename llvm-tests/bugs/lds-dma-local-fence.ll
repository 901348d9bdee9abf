; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A release of LDS alone waits for direct loads at work-group scope, but not at a wider one.
; Right: s_waitcnt vmcnt(0) between the direct load and s_barrier.
; EXPECT: error missing-wait in hand_over on gfx942 from lds-dma-local-fence
define amdgpu_kernel void @hand_over(<4 x i32> %buf, ptr addrspace(3) %tile) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) %tile, i32 4, i32 0, i32 0, i32 0, i32 0)
  fence syncscope("agent") release, !mmra !0
  call void @llvm.amdgcn.s.barrier()
  ret void
}
!0 = !{!"amdgpu-synchronize-as", !"local"}
