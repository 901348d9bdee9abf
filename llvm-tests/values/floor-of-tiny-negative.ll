; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; EXPECT: error wrong-value in f on gfx600
;
; On gfx6, the `floor` of a tiny negative double is just above -1.

define double @f(double %x) {
  %r = call fast double @llvm.floor.f64(double %x)
  ret double %r
}
