; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s | FileCheck %s
; When the last lane is killed, the shader leaves through a block that LLVM adds after wait insertion.
; That block clears exec while the export may have yet to read it. Any other write of exec gets expcnt(0).
; EXPECT: error missing-wait in leave on gfx1200 from early-exit-exec
; COUNTS: waitcnt 1 match

; CHECK: export mrt1
; CHECK-NOT: expcnt
; CHECK: s_mov_b32 exec_lo, 0
define amdgpu_ps void @leave(float %colour, ptr %out) {
  call void @llvm.amdgcn.exp.f32(i32 1, i32 1, float %colour, float 0.0, float 0.0, float 0.0, i1 false, i1 false)
  store float %colour, ptr %out
  call void @llvm.amdgcn.wqm.demote(i1 false)
  ret void
}
