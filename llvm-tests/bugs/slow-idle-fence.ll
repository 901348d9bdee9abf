; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; The release half of the barrier drains LDS, so nothing is in flight at the acquire half.
; Right: one s_waitcnt lgkmcnt(0) before s_barrier and none directly after it.
; EXPECT: nothing
define amdgpu_kernel void @exchange(ptr addrspace(3) %a, ptr addrspace(3) %b) {
  store i32 1, ptr addrspace(3) %a
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 2, ptr addrspace(3) %b
  ret void
}
declare void @llvm.amdgcn.s.barrier()
