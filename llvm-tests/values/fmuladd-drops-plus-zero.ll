; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; EXPECT: error wrong-value in f on gfx600
;
; On gfx6, x * -2 + 0 loses its addend, which would turn -0 into +0.

define void @f(ptr addrspace(1) %out, half %x) {
  %r = call half @llvm.fmuladd.f16(half %x, half -2.0, half 0.0)
  store half %r, ptr addrspace(1) %out
  ret void
}
