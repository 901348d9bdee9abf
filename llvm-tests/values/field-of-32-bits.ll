; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1201
;
; GlobalISel extends the sign of a word with `v_bfe_i32` of width 32, which the hardware reads as 0.

define i32 @f(i64 %x) {
  %half = lshr i64 %x, 1
  %word = trunc i64 %half to i32
  %wide = sext i32 %word to i64
  %product = mul i64 %wide, %x
  %r = trunc i64 %product to i32
  ret i32 %r
}
