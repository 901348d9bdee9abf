; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A direct load writes one word for each lane, but its memory operand covers only the first lane's.
; Right: s_waitcnt vmcnt(0) before the read of the word that lane 8 fills.
; EXPECT: error missing-wait in neighbour on gfx942 from lds-dma-other-lane
define amdgpu_kernel void @neighbour(<4 x i32> %buf, ptr addrspace(3) %tile, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) %tile, i32 4, i32 0, i32 0, i32 0, i32 0), !alias.scope !2
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %word = getelementptr inbounds i8, ptr addrspace(3) %tile, i32 32
  %x = load i32, ptr addrspace(3) %word, !alias.scope !2
  store i32 %x, ptr addrspace(1) %out
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
