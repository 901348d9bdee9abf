; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s | FileCheck %s
; Generic flat loads finish out of order before gfx10, so LLVM itself only ever waits for 0 on them.
; Yet after the source's own lgkmcnt(1) it takes the first of two as finished.
; EXPECT: error missing-wait in first_of_two on gfx942 from flat-partial-wait
; COUNTS: waitcnt 1 match

; CHECK: s_waitcnt lgkmcnt(1)
; CHECK-NOT: lgkmcnt(0)
; CHECK: v_add_f32
define amdgpu_ps <2 x float> @first_of_two(ptr %a, ptr %b, float %x) {
  %first = load float, ptr %a
  %second = load float, ptr %b
  call void @llvm.amdgcn.s.waitcnt(i32 49535)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %square = fmul float %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %sum = fadd float %first, %square
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %low = insertelement <2 x float> poison, float %sum, i32 0
  %both = insertelement <2 x float> %low, float %second, i32 1
  ret <2 x float> %both
}
