; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The LDS read touches a different array from the one being filled by the direct load.
; Right: no vmcnt wait before the ds_read.
; EXPECT: note assumed-disjoint in unrelated on gfx942
@filling = internal addrspace(3) global [64 x i32] poison
@ready = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @unrelated(<4 x i32> %buf, i32 %k, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) @filling, i32 4, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %p = getelementptr i32, ptr addrspace(3) @ready, i32 %k
  %x = load i32, ptr addrspace(3) %p
  store i32 %x, ptr addrspace(1) %out
  ret void
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32>, ptr addrspace(3), i32, i32, i32, i32, i32)
