; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; From LLVM 23 on, gfx12 keeps a 16-bit value in half a register.

define i32 @widened(ptr addrspace(3) %p, i32 %a, i32 %b) {
  %half = load i16, ptr addrspace(3) %p
  %word = zext i16 %half to i32
  %inner = xor i32 %a, %word
  %outer = xor i32 %inner, %b
  ret i32 %outer
}
