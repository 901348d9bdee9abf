; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s
; A flat load and a sample target one VGPR (lane 1 of the flat load is dead), and return in either order.
; Right: s_waitcnt vmcnt(0) between them, as a global load gets.
; EXPECT: error missing-wait in patch_lane on gfx1030 from flat-sampler-waw
define amdgpu_ps <4 x float> @patch_lane(<8 x i32> inreg %img, <4 x i32> inreg %smp, ptr %src, float %pad0, float %pad1, float %u) {
  %wide = load <4 x float>, ptr %src
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %one = call float @llvm.amdgcn.image.sample.lz.1d.f32.f32(i32 1, float %u, <8 x i32> %img, <4 x i32> %smp, i1 false, i32 0, i32 0)
  %r = insertelement <4 x float> %wide, float %one, i32 1
  ret <4 x float> %r
}
