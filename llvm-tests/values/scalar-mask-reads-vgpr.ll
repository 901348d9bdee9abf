; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: nothing
;
; In LLVM 24, s_bfm_b64 is left with a VGPR for its width, once what makes that width has moved to the VALU.

define i64 @f(ptr addrspace(1) inreg %p) {
  %x = load i64, ptr addrspace(1) %p, align 1
  %reversed = call i64 @llvm.bitreverse.i64(i64 %x)
  %width = and i64 %reversed, 63
  %bit = shl i64 1, %width
  %mask = add i64 %bit, -1
  %r = and i64 %x, %mask
  ret i64 %r
}
