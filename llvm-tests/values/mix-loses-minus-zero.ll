; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 < %s
; EXPECT: error wrong-value in f on gfx906
;
; A narrowed product becomes a fused multiply-add of plus zero, which turns a product of -0 into +0.

define half @f(float %a, float %b) {
  %product = fmul float %a, %b
  %r = fptrunc float %product to half
  ret half %r
}
