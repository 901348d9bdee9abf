; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; image_msaa_load can return like a sampler instruction, so it is not ordered with a plain buffer load.
; Right: s_waitcnt vmcnt(0) before the buffer load that overwrites one of its result registers.
; EXPECT: nothing
define amdgpu_ps <4 x float> @patch_sample(<8 x i32> inreg %img, <4 x i32> inreg %buf, i32 %x, i32 %y, i32 %f, i32 %off) {
  %v = call <4 x float> @llvm.amdgcn.image.msaa.load.2dmsaa.v4f32.i32(i32 2, i32 %x, i32 %y, i32 %f, <8 x i32> %img, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %one = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buf, i32 %off, i32 0, i32 0)
  %r = insertelement <4 x float> %v, float %one, i32 1
  ret <4 x float> %r
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare <4 x float> @llvm.amdgcn.image.msaa.load.2dmsaa.v4f32.i32(i32, i32, i32, i32, <8 x i32>, i32, i32)
declare float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32>, i32, i32, i32)
