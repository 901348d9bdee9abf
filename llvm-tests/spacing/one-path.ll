; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A 4-pass MFMA, a long arm and a short one, then a read of the result. The read needs 7 wait states on both paths.
; The attributes keep the result in VGPRs. llc 16 knows this GPU as gfx940.
; EXPECT: error missing-wait-state in mfma_two_arms on gfx942 from spacing-one-path
define amdgpu_kernel void @mfma_two_arms(ptr addrspace(1) %p, i32 %n) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x float>, ptr addrspace(1) %p, i32 %id
  %a = load <4 x half>, ptr addrspace(1) %at
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %short, label %long
long:
  %b = uitofp i32 %id to float
  %c = fmul float %b, %b
  %e = fadd float %c, %b
  %f = fmul float %e, %c
  %g = fadd float %f, %e
  %h = fmul float %g, %f
  br label %join
short:
  br label %join
join:
  %k = phi float [ %h, %long ], [ 3.0, %short ]
  %x = extractelement <4 x float> %d, i32 0
  %y = fmul float %x, %k
  %r = insertelement <4 x float> %d, float %y, i32 0
  store <4 x float> %r, ptr addrspace(1) %at
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half>, <4 x half>, <4 x float>, i32, i32, i32)
attributes #0 = { "amdgpu-agpr-alloc"="0" "amdgpu-no-agpr" }
