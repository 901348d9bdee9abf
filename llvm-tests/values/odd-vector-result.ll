; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 < %s
; EXPECT: error wrong-value in f on gfx803
;
; A returned `<4 x i48>` keeps only 32 bits of each element.

define internal fastcc <4 x i48> @ones() noinline {
  ret <4 x i48> splat (i48 -1)
}

define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %ones = call fastcc <4 x i48> @ones()
  %r = zext <4 x i48> %ones to <4 x i64>
  store <4 x i64> %r, ptr addrspace(1) %out
  ret void
}
