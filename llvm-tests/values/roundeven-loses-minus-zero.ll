; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; EXPECT: error wrong-value in f on gfx600
;
; On gfx6, the expansion of `roundeven` on doubles gives +0 where the result is -0.

define double @f(double %x) {
  %r = call double @llvm.roundeven.f64(double %x)
  ret double %r
}
