; RUN: llc -mtriple=amdgcn -mcpu=gfx803 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s | FileCheck %s --check-prefixes=CHECK,GFX10
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 -global-isel < %s | FileCheck %s --check-prefixes=CHECK,GFX10
; gfx8 has none of the instructions, and gfx9 all but v_xor3_b32. The last two functions never count.
; EXPECT: no notes
; COUNTS: three-op 30 match

; CHECK: v_add3_u32
define i32 @add3(i32 %a, i32 %b, i32 %c) {
  %inner = add i32 %a, %b
  %outer = add i32 %c, %inner
  ret i32 %outer
}

; CHECK: v_lshl_add_u32
define i32 @lshl_add(i32 %a, i32 %b, i32 %c) {
  %inner = shl i32 %a, %b
  %outer = add i32 %inner, %c
  ret i32 %outer
}

; CHECK: v_add_lshl_u32
define i32 @add_lshl(i32 %a, i32 inreg %b) {
  %inner = add i32 %a, %b
  %outer = shl i32 %inner, 3
  ret i32 %outer
}

; CHECK: v_lshl_or_b32
define i32 @lshl_or(i32 %a, i32 %b, i32 %c) {
  %inner = shl i32 %a, %b
  %outer = or i32 %inner, %c
  ret i32 %outer
}

; CHECK: v_and_or_b32
define i32 @and_or(i32 %a, i32 %c) {
  %inner = and i32 %a, 1000
  %outer = or i32 %inner, %c
  ret i32 %outer
}

; CHECK: v_or3_b32
define i32 @or3(i32 %a, i32 %b, i32 %c) {
  %inner = or i32 %a, %b
  %outer = or i32 %inner, %c
  ret i32 %outer
}

; The left operand is the one taken in.
; CHECK: v_xad_u32
define i32 @xad(i32 %a, i32 %b, i32 %c, i32 %d) {
  %left = xor i32 %a, %b
  %right = xor i32 %c, %d
  %outer = add i32 %left, %right
  ret i32 %outer
}

; GFX10: v_xor3_b32
define i32 @xor3(i32 %a, i32 %b, i32 %c) {
  %inner = xor i32 %a, %b
  %outer = xor i32 %inner, %c
  ret i32 %outer
}

; CHECK-LABEL: shared_inner:
; CHECK-NOT: v_add3
define i32 @shared_inner(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %inner = add i32 %a, %b
  %outer = add i32 %inner, %c
  store i32 %inner, ptr addrspace(1) %out
  ret i32 %outer
}

define i32 @uniform(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %inner = add i32 %a, %b
  %outer = add i32 %inner, %c
  ret i32 %outer
}
