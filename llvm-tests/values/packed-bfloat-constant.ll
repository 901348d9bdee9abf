; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: error wrong-value in f on gfx1250
;
; An inline bfloat constant lies in the upper half of its word (llvm-project#209861). LLVM 24 selects that half
; only if both elements are the same.

define <2 x bfloat> @f(<2 x bfloat> %x) {
  %r = fadd <2 x bfloat> %x, <bfloat 1.0, bfloat 0.0>
  ret <2 x bfloat> %r
}
