; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1250
;
; The table of a `v_bitop3_b32` leaves out an `and` that two of its branches share.

define i32 @f(i32 %x, i32 %y) {
  %bit = and i32 %y, 1
  %either = or i32 %bit, %x
  %flipped = xor i32 %bit, 1
  %r = xor i32 %either, %flipped
  ret i32 %r
}
