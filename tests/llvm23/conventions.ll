; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; Whether a shader returns these in SGPRs or in VGPRs depends on the version and the GPU.

define amdgpu_cs half @one_half(i32 %unused, half %x) {
  ret half %x
}

define amdgpu_cs <2 x bfloat> @two_bfloats(i32 inreg %bits) {
  %pair = bitcast i32 %bits to <2 x bfloat>
  %r = fneg <2 x bfloat> %pair
  ret <2 x bfloat> %r
}

; LLVM 23 ignores this attribute, so the division need not turn denormals on for itself.
define float @divide(float %x, float %y) "denormal-fp-math-f32"="dynamic,dynamic" {
  %small = fmul float %x, 0x3980000000000000
  %r = fdiv float %small, %y
  ret float %r
}
