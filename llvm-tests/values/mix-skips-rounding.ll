; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -denormal-fp-math-f32=preserve-sign < %s
; EXPECT: error wrong-value in f on gfx900
;
; A product of halves is fused into a sum of floats without its rounding, though nothing allows contraction.

define float @f(float %sum, half %a, half %b) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %r = fadd float %sum, %wide
  ret float %r
}
