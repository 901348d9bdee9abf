; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; A loop whose only way out is a kill goes on with no lanes, as long as lanes outside it live.

define amdgpu_ps void @f(float %depth) {
entry:
  %is_hidden = fcmp ogt float %depth, 0.5
  br i1 %is_hidden, label %discard, label %shade

discard:
  call void @llvm.amdgcn.kill(i1 false)
  br label %discard

shade:
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %depth, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}
