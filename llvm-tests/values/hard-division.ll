; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: nothing
; COUNTS: values 1 passed
;
; The last step of this division lies just above a tie, so it is right only if it is rounded once.

define float @f(i32 %bit) {
  %sign = shl i32 %bit, 31
  %bits = or i32 %sign, 16777215
  %x = bitcast i32 %bits to float
  %r = fdiv float 1.0, %x
  ret float %r
}
