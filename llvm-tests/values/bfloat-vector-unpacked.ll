; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; EXPECT: error wrong-value in f on gfx900
;
; GlobalISel returns a vector of bfloats with one element in each register, and loses the rest.

define <4 x bfloat> @f(<4 x bfloat> %v) {
  %r = shufflevector <4 x bfloat> %v, <4 x bfloat> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x bfloat> %r
}
