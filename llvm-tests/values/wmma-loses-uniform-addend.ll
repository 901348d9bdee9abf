; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; EXPECT: nothing
;
; In LLVM 24 the early-clobber result of a WMMA gets the registers of its addend. Copy propagation then deletes
; the copy that brings a uniform addend into them, so the product is added to junk.

define <8 x float> @f(<8 x half> %a, ptr addrspace(4) inreg %t) {
  %c = load <8 x float>, ptr addrspace(4) %t
  %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %a, <8 x half> %a, <8 x float> %c)
  %s = fmul <8 x float> %r, %c
  ret <8 x float> %s
}
