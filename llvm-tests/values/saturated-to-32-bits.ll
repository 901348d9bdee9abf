; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: nothing
;
; From LLVM 23, a saturating conversion of a bfloat to 64 bits is done in 32, so all from 2^32 up gives
; 0xffffffff. Of a half, the same befalls infinity.

define i64 @f(bfloat %x) {
  %r = call i64 @llvm.fptoui.sat.i64.bf16(bfloat %x)
  ret i64 %r
}
