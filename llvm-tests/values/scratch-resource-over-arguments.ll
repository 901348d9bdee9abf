; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 < %s
; EXPECT: error wrong-value in k on gfx700
;
; With few SGPRs, the resource for scratch is put where the pointer to the arguments still lies.

define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-num-sgpr"="14" {
  store i32 7, ptr addrspace(1) %out
  ret void
}
