; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -global-isel -O0 < %s
; EXPECT: error wrong-value in f on gfx1250
;
; A constant `<4 x i48>` is taken apart as if each element had 64 bits.

define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %words = bitcast <4 x i48> splat (i48 1) to <3 x i64>
  %r = sitofp <3 x i64> %words to <3 x double>
  store <3 x double> %r, ptr addrspace(1) %out
  ret void
}
