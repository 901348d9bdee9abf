; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 < %s
; EXPECT: error wrong-value in f on gfx700
; EXPECT: error wrong-value in sum on gfx700
;
; On gfx6 and gfx7, a float is narrowed to bfloat by dropping bits, not by rounding.

define void @f(ptr addrspace(1) %out, float %x) {
  %r = fptrunc float %x to bfloat
  store bfloat %r, ptr addrspace(1) %out
  ret void
}

define bfloat @sum(bfloat %x, bfloat %y) {
  %r = fadd bfloat %x, %y
  ret bfloat %r
}
