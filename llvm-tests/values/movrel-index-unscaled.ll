; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; EXPECT: error wrong-value in k on gfx1100
;
; GlobalISel indexes a uniform vector of 64-bit elements with M0, which counts 32-bit registers.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index) {
  %r = extractelement <8 x i64> <i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8>, i32 %index
  store i64 %r, ptr addrspace(1) %out
  ret void
}
