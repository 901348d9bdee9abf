; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 < %s
; EXPECT: error wrong-value in f on gfx906
;
; (y + 1) * x becomes fma(x, y, x) on the word of the sum that it has no infinity, though x may be one.

define float @f(float %x, float %y) {
  %sum = fadd ninf float %y, 1.0
  %r = fmul contract float %sum, %x
  ret float %r
}
