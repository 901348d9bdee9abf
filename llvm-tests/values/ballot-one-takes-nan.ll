; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; EXPECT: error wrong-value in f on gfx900
;
; GlobalISel selects `llvm.amdgcn.fcmp` with `one` as `v_cmp_neq`, which also holds for a NaN.

define i64 @f(float %a, float %b) {
  %r = call i64 @llvm.amdgcn.fcmp.i64.f32(float %a, float %b, i32 6)
  ret i64 %r
}
