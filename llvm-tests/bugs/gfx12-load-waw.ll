; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; Two loads target the same VGPR (lane 1 of the wide one is dead); gfx12 may write them back in either order.
; Right: s_wait_loadcnt 0 between the wide load and the narrow one.
; EXPECT: nothing
define amdgpu_ps <4 x float> @patch_lane(<4 x i32> inreg %buf, i32 %a, i32 %b) {
  %wide = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %buf, i32 %a, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %one = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buf, i32 %b, i32 0, i32 0)
  %r = insertelement <4 x float> %wide, float %one, i32 1
  ret <4 x float> %r
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32>, i32, i32, i32)
declare float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32>, i32, i32, i32)
