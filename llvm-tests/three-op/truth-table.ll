; RUN: llc -mtriple=amdgcn -mcpu=gfx950 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx950 -global-isel < %s | FileCheck %s
; EXPECT: no notes
; COUNTS: three-op 6 match

; CHECK: v_bitop3_b32 v0, v0, v2, v1 bitop3:0x48
define i32 @xor_and(i32 %a, i32 %b, i32 %c) {
  %inner = xor i32 %a, %b
  %outer = and i32 %inner, %c
  ret i32 %outer
}

; One of the scalars must be copied to a VGPR.
; CHECK-LABEL: two_sgprs:
; CHECK: v_bitop3_b32
define i32 @two_sgprs(i32 %a, i32 inreg %b, i32 inreg %c) {
  %inner = or i32 %a, %b
  %outer = xor i32 %inner, %c
  ret i32 %outer
}

; CHECK-LABEL: shared_inner:
; CHECK: v_bitop3_b32
define i32 @shared_inner(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %inner = or i32 %a, %b
  %outer = and i32 %inner, %c
  store i32 %inner, ptr addrspace(1) %out
  ret i32 %outer
}
