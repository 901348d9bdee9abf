; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; The asm uses v1 as a temporary while a wide load, whose lane 1 is dead, is still due to write v1.
; Right: s_waitcnt vmcnt(0) between the load and the asm, with or without a memory clobber.
; EXPECT: error missing-wait in borrow on gfx900 from asm-clobber-waw
define amdgpu_ps <4 x float> @borrow(<4 x i32> inreg %buf, i32 %off) {
  %wide = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %buf, i32 %off, i32 0, i32 0)
  %s = call float asm sideeffect "v_mov_b32 v1, 2.0\0As_nop 4\0Av_readfirstlane_b32 $0, v1", "=s,~{v1},~{memory}"()
  %r = insertelement <4 x float> %wide, float %s, i32 1
  ret <4 x float> %r
}
declare <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32>, i32, i32, i32)
