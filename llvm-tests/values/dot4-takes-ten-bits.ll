; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in f on gfx1100
;
; A product of 10-bit values that is added twice becomes a dot product of their low bytes. The idle add only
; changes the order in which LLVM visits the nodes.

define i32 @f(i32 %a, i32 %c) {
  %same = add i32 %c, 0
  %x = and i32 %a, 1023
  %y = and i32 %a, 1023
  %m = mul i32 %x, %y
  %s = add i32 %m, %c
  %r = add i32 %s, %m
  ret i32 %r
}
