; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A workgroup release must also cover LDS written by a direct load, and that is tracked by vmcnt.
; Right: s_waitcnt vmcnt(0) between buffer_load ... lds and s_barrier.
; EXPECT: nothing
define amdgpu_kernel void @hand_over(<4 x i32> %buf, ptr addrspace(3) %tile) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %off = shl i32 %id, 2
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) %tile, i32 4, i32 %off, i32 0, i32 0, i32 0)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32>, ptr addrspace(3), i32, i32, i32, i32, i32)
