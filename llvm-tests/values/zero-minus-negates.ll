; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; 0 - x becomes the source modifier that negates, which gives -0 for +0.

define float @f(float %x) {
  %difference = fsub float 0.0, %x
  %r = fmul float %difference, 4.0
  ret float %r
}
