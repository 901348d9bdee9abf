; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: error illegal-instruction in k on gfx908
;
; An MFMA gets a constant addend on gfx908, where LLVM's own assembler refuses that.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) {
  %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> splat (float 1.0), i32 0, i32 0, i32 0)
  store <4 x float> %r, ptr addrspace(1) %out
  ret void
}
