; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A callee returns the result of a 16-pass f32 MFMA and its caller stores it at once. That needs 18 wait states.
; EXPECT: warning missing-wait-state in mfma_call on gfx942 from spacing-across-call
define internal <16 x float> @product(float %a) #0 {
  %d = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float %a, float %a, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
  ret <16 x float> %d
}
define amdgpu_kernel void @mfma_call(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %p, i32 %id
  %a = load float, ptr addrspace(1) %at
  %d = call <16 x float> @product(float %a)
  %x = extractelement <16 x float> %d, i32 15
  store float %x, ptr addrspace(1) %at
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float, float, <16 x float>, i32, i32, i32)
attributes #0 = { noinline "amdgpu-agpr-alloc"="0" "amdgpu-no-agpr" }
