; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx700 < %s
; Two components and a status make three dwords, which LLVM 22 widens to four on gfx6.
; EXPECT: error buffer-operation in is_resident on gfx600 from gfx6-misplaced-status
; COUNTS: buffer 1 match

; CHECK: buffer_load_format_xyz v[0:3]
; CHECK: v_mov_b32_e32 v0, v2
define amdgpu_ps float @is_resident(<4 x i32> inreg %buffer) {
  %loaded = call { <2 x float>, i32 } @llvm.amdgcn.struct.buffer.load.format.sl_v2f32i32s(<4 x i32> %buffer, i32 0, i32 0, i32 0, i32 0)
  %status = extractvalue { <2 x float>, i32 } %loaded, 1
  %result = bitcast i32 %status to float
  ret float %result
}
