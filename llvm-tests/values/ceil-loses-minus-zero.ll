; RUN: llc -mtriple=amdgcn -mcpu=gfx600 -global-isel < %s
; EXPECT: error wrong-value in f on gfx600
;
; On gfx6, GlobalISel's `ceil` of a double adds +0 to the truncated value, which turns -0 into +0.

define double @f(double %x) {
  %r = call double @llvm.ceil.f64(double %x)
  ret double %r
}
