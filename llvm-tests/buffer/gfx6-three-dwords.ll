; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 -global-isel < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx601 < %s | FileCheck --check-prefix=CONTROL %s
; Loads of three dwords came with gfx7. SelectionDAG widens this one, and GlobalISel does not.
; EXPECT: error buffer-operation in position on gfx600 from gfx6-three-dwords
; COUNTS: buffer 1 match

; CHECK: buffer_load_dwordx3
; CONTROL: buffer_load_dwordx4
define amdgpu_ps <3 x float> @position(<4 x i32> inreg %buffer) {
  %loaded = call <3 x float> @llvm.amdgcn.raw.buffer.load.v3f32(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret <3 x float> %loaded
}
