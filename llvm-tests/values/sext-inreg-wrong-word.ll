; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; EXPECT: error wrong-value in f on gfx900
;
; GlobalISel extends the sign of a field of more than 32 bits from the low word, not the high one.

define i64 @f(i64 %x) {
  %up = shl i64 %x, 20
  %r = ashr i64 %up, 20
  ret i64 %r
}
