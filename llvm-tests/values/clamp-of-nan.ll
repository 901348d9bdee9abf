; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel < %s
; EXPECT: nothing
;
; From LLVM 23, GlobalISel turns max(min(x, 1), 0) into a clamp, which gives 0 for a NaN where the IR gives 1.

define float @f(float %x, float %y) {
  %sum = fadd float %x, %y
  %at_most = call float @llvm.minnum.f32(float %sum, float 1.0)
  %r = call float @llvm.maxnum.f32(float %at_most, float 0.0)
  ret float %r
}
