; RUN: llc -mtriple=amdgcn -mcpu=gfx950 -global-isel < %s | FileCheck %s
; EXPECT: no notes
; COUNTS: three-op 1 match

; The negation takes no source, and the repeated value takes only one.
; CHECK: v_bitop3_b32 v0, v0, v2, v1 bitop3:0x2c
define i32 @select_bits(i32 %a, i32 %b, i32 %c) {
  %not = xor i32 %a, -1
  %left = or i32 %not, %b
  %right = xor i32 %a, %c
  %outer = and i32 %left, %right
  ret i32 %outer
}
