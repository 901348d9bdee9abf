; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1102 -global-isel < %s
; A direct read of LDS needs whole-wave registers, and the clobbers leave too few below the limit.
; LLVM crashes while it looks for them.
; EXPECT: error llvm-crash on gfx1102
define amdgpu_ps void @crowded(i32 %y) #0 {
entry:
  %0 = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 0)
  %1 = bitcast float %0 to i32
  %2 = icmp eq i32 %1, 0
  call void @llvm.amdgcn.kill(i1 %2)
  %3 = call float @llvm.amdgcn.lds.direct.load.f32(i32 0)
  %4 = bitcast float %3 to i32
  %5 = insertelement <4 x i32> zeroinitializer, i32 %4, i32 1
  %6 = insertelement <4 x i32> %5, i32 %y, i32 0
  store <4 x i32> %6, ptr addrspace(3) null, align 16
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43}"()
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="48" }
