; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
; An interpolation needs a wait state after a write of M0. LLVM leaves one before those of 32 bits,
; and not before those of 16, which have another encoding.
; EXPECT: error missing-wait-state in narrow on gfx900 from half-interp-after-m0
define amdgpu_ps half @narrow(float %first, float %j, i32 inreg %one, i32 inreg %other) {
  %a = call half @llvm.amdgcn.interp.p2.f16(float %first, float %j, i32 0, i32 0, i1 false, i32 %one)
  %b = call half @llvm.amdgcn.interp.p2.f16(float %first, float %j, i32 1, i32 0, i1 false, i32 %other)
  %r = fadd half %a, %b
  ret half %r
}

define amdgpu_ps float @wide(float %first, float %j, i32 inreg %m0) {
  %r = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 0, i32 0, i32 %m0)
  ret float %r
}
