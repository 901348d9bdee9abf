; RUN: llc -mtriple=amdgcn -mcpu=gfx600 -global-isel < %s
; EXPECT: error wrong-value in f on gfx600
;
; On gfx6, GlobalISel's `floor` of a double takes the path for a NaN for all numbers, and gives 0.

define double @f(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}
