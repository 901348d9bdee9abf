; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s | FileCheck %s --check-prefix=PACKED
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1150 < %s | FileCheck %s --check-prefix=PACKED
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s | FileCheck %s --check-prefix=SPLIT
; Samples share vmcnt with loads until gfx12 gives them a counter of their own.
; EXPECT: nothing
; COUNTS: waitcnt 3 match

; PACKED: s_waitcnt vmcnt(0)
; SPLIT-DAG: s_wait_samplecnt 0x0
; SPLIT-DAG: s_wait_loadcnt 0x0
define amdgpu_ps float @blend(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, i32 %x) {
  %sampled = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %loaded = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %sum = fadd float %sampled, %loaded
  ret float %sum
}
