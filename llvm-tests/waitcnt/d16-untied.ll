; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel < %s | FileCheck %s
; A d16 format load has no tied source. Its address, in the register of its result, is really read.
; EXPECT: nothing
; COUNTS: waitcnt 1 match

; CHECK: Folded Reload
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_load_format_d16_x v0, v0,
define amdgpu_ps half @address_in_result(i32 %0) #0 {
entry:
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43}"()
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> zeroinitializer, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %1 = call half @llvm.amdgcn.raw.buffer.load.format.f16(<4 x i32> zeroinitializer, i32 %0, i32 0, i32 0)
  ret half %1
}
declare void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float>, <4 x i32>, i32, i32, i32)
declare half @llvm.amdgcn.raw.buffer.load.format.f16(<4 x i32>, i32, i32, i32)
attributes #0 = { "amdgpu-num-vgpr"="48" }
