; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: error wrong-value in f on gfx1250
;
; An IR pass makes a scalar `select` on a vector of flags. The verifier refuses it, and without one the store is lost.

define void @f(ptr addrspace(1) %out, <8 x i1> %flags) {
  %last = select <8 x i1> %flags, <8 x i1> <i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1>, <8 x i1> zeroinitializer
  %byte = bitcast <8 x i1> %last to i8
  %r = xor i8 %byte, 1
  store i8 %r, ptr addrspace(1) %out
  ret void
}
