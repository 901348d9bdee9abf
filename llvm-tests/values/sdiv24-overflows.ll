; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; A division of 24-bit values gives a quotient of 24 bits, in which 2^23 does not fit.

define i32 @f(i24 %a, i24 %b) {
  %x = sext i24 %a to i32
  %y = sext i24 %b to i32
  %r = sdiv i32 %x, %y
  ret i32 %r
}
