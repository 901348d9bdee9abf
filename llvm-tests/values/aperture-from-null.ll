; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 < %s
; EXPECT: error wrong-value in f on gfx803
;
; On gfx7 and gfx8, a function that is no kernel reads the aperture of scratch from address 0xc0.

define ptr @f(ptr addrspace(5) %p) {
  %r = addrspacecast ptr addrspace(5) %p to ptr
  ret ptr %r
}
