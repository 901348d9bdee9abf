; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: error wrong-value in f on gfx908
;
; An element that is out of range is poison, and the others are not. But its upper bits are taken to be zero,
; and are merged into the next byte.

define void @f(ptr addrspace(1) %out, <2 x float> %x) {
  %r = fptoui <2 x float> %x to <2 x i8>
  store <2 x i8> %r, ptr addrspace(1) %out
  ret void
}
