; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; The result of a 16-pass MFMA needs 20 wait states on gfx950. LLVM stops looking after 19.
; EXPECT: error missing-wait-state in late on gfx950 from mfma-twentieth-state
define float @late(<4 x half> %a, <32 x float> %c) #0 {
  %d = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> %a, <4 x half> %a, <32 x float> %c, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.s.nop(i16 15)
  call void @llvm.amdgcn.s.nop(i16 2)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %x = extractelement <32 x float> %d, i32 0
  %y = fadd float %x, 1.0
  ret float %y
}
attributes #0 = { "amdgpu-agpr-alloc"="0" }
