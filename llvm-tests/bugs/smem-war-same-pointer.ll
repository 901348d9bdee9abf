; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; The scalar load must see the old value of the very word that the next vector store replaces.
; Right: s_waitcnt lgkmcnt(0) between the s_load of that word and the first global_store.
; EXPECT: nothing
define amdgpu_kernel void @take(i32 addrspace(1)* %a, i32 addrspace(1)* %b) {
  %old = load i32, i32 addrspace(1)* %a
  store i32 0, i32 addrspace(1)* %a
  store i32 %old, i32 addrspace(1)* %b
  ret void
}
