; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; A read of this WMMA's result needs 4 VALU instructions between. LLVM 22 leaves none before v_exp_f32.
; EXPECT: error missing-wait-state in exponent on gfx1250 from wmma-then-trans
define float @exponent(<16 x half> %a, <16 x half> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  %x = extractelement <8 x float> %d, i32 0
  %y = call float @llvm.amdgcn.exp2.f32(float %x)
  ret float %y
}
