; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; The scalar load must see the old value, and the vector store that follows may hit the same word.
; Right: s_waitcnt lgkmcnt(0) between the s_load of that word and the first global_store.
; EXPECT: warning unproved-wait in swap_out on gfx900 from smem-war-alias
define amdgpu_kernel void @swap_out(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = load i32, ptr addrspace(1) %a
  %cell = getelementptr i32, ptr addrspace(1) %a, i32 %id
  store i32 0, ptr addrspace(1) %cell
  store i32 %old, ptr addrspace(1) %b
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
