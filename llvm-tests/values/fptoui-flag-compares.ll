; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; A conversion to `i1` becomes a test for exactly 1, though all from 1 up to 2 converts to 1.

define i1 @f(float %x) {
  %r = fptoui float %x to i1
  ret i1 %r
}
