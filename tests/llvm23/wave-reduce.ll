; RUN: llc -mtriple=amdgcn -mcpu=gfx803 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx942 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 -mattr=+wavefrontsize64 < %s

define i32 @umin_i32_0(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %x, i32 0)
  ret i32 %r
}

define i32 @sub_i32_2(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 %x, i32 2)
  ret i32 %r
}

define i64 @max_i64_0(i64 %x) {
  %r = call i64 @llvm.amdgcn.wave.reduce.max.i64(i64 %x, i32 0)
  ret i64 %r
}

define i64 @sub_i64_2(i64 %x) {
  %r = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %x, i32 2)
  ret i64 %r
}

define i64 @xor_i64_2(i64 %x) {
  %r = call i64 @llvm.amdgcn.wave.reduce.xor.i64(i64 %x, i32 2)
  ret i64 %r
}

define float @fadd_f32_2(float %x) {
  %r = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %x, i32 2)
  ret float %r
}

define float @fmin_f32_1(float %x) {
  %r = call float @llvm.amdgcn.wave.reduce.fmin.f32(float %x, i32 1)
  ret float %r
}

define double @fsub_f64_2(double %x) {
  %r = call double @llvm.amdgcn.wave.reduce.fsub.f64(double %x, i32 2)
  ret double %r
}

define double @fmax_f64_1(double %x) {
  %r = call double @llvm.amdgcn.wave.reduce.fmax.f64(double %x, i32 1)
  ret double %r
}

define double @fsub_f64_1(double %x) {
  %r = call double @llvm.amdgcn.wave.reduce.fsub.f64(double %x, i32 1)
  ret double %r
}

define double @fadd_f64_inreg(double inreg %x) {
  %r = call double @llvm.amdgcn.wave.reduce.fadd.f64(double %x, i32 0)
  ret double %r
}

define i64 @add_i64_inreg(i64 inreg %x) {
  %r = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %x, i32 0)
  ret i64 %r
}
