; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s | FileCheck %s --check-prefix=GFX9
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s | FileCheck %s --check-prefix=GFX12
; The cache policy stands at a different place in each encoding of image instructions.
; EXPECT: nothing
; COUNTS: memory-model 4 match

; GFX9: image_load {{.*}} glc slc
; GFX12: image_load {{.*}} th:TH_LOAD_NT
; GFX12: image_store {{.*}} th:TH_STORE_NT
define amdgpu_ps void @stream(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 %x, float %u) {
  %texel = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0), !nontemporal !0
  %sample = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0), !nontemporal !0
  %sum = fadd float %texel, %sample
  call void @llvm.amdgcn.image.store.1d.f32.i32(float %sum, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0), !nontemporal !0
  ret void
}

!0 = !{i32 1}
