; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 < %s
; EXPECT: error wrong-value in k on gfx700
;
; With few SGPRs, the resource for scratch is put where the pointer to the arguments still lies.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) "amdgpu-num-sgpr"="14" {
  %stack = alloca i32, addrspace(5)
  call void asm sideeffect "", "~{s[0:7]}"()
  store volatile i32 %x, ptr addrspace(5) %stack
  store i32 %x, ptr addrspace(1) %out
  ret void
}
