; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s | FileCheck %s
; When the last lane is demoted, the shader leaves through a block that LLVM adds after wait insertion.
; That block clears exec while the export may have yet to read it. The path that stays gets its wait.
; EXPECT: warning missing-wait in leave on gfx1030 from early-exit-exec
; COUNTS: waitcnt 1 match

; CHECK: exp mrt1
; CHECK-NOT: expcnt
; CHECK: s_cbranch_scc0 [[EXIT:.LBB0_[0-9]+]]
; CHECK: s_waitcnt expcnt(0)
; CHECK: [[EXIT]]:
; CHECK-NEXT: s_mov_b32 exec_lo, 0
define amdgpu_ps void @leave(float %colour, float %depth) {
  call void @llvm.amdgcn.exp.f32(i32 1, i32 1, float %colour, float 0.0, float 0.0, float 0.0, i1 false, i1 false)
  %keep = fcmp ogt float %depth, 0.0
  call void @llvm.amdgcn.wqm.demote(i1 %keep)
  %helped = call float @llvm.amdgcn.wqm.f32(float %depth)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %helped, float 0.0, float 0.0, float 0.0, i1 true, i1 true)
  ret void
}
