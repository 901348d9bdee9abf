; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; EXPECT: note missed-fusion in uniform_in_vgprs on gfx900
; COUNTS: three-op 0 equivalent

; The DAG takes every uniform value to be in an SGPR, but gfx9 adds floats only in VGPRs.
; CHECK-LABEL: uniform_in_vgprs:
; CHECK-NOT: v_xad
; CHECK: v_xor_b32
define i32 @uniform_in_vgprs(float inreg %x, float inreg %y) {
  %sum = fadd float %x, 1.0
  %product = fmul float %y, %y
  %a = bitcast float %sum to i32
  %c = bitcast float %product to i32
  %inner = xor i32 %a, 2
  %outer = add i32 %inner, %c
  ret i32 %outer
}

; Not missed: the constant bus has no room for both.
; CHECK-LABEL: two_sgprs:
; CHECK-NOT: v_lshl_add
define i32 @two_sgprs(i32 %a, i32 inreg %b, i32 inreg %c) {
  %inner = shl i32 %a, %b
  %outer = add i32 %inner, %c
  ret i32 %outer
}
