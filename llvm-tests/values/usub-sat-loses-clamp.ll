; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 < %s
; EXPECT: error wrong-value in f on gfx803
;
; On gfx8, a literal is folded into a saturating subtraction by taking its short encoding, which has no clamp.

define i32 @f(i32 %x) {
  %r = call i32 @llvm.usub.sat.i32(i32 %x, i32 -856394065)
  ret i32 %r
}
