; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; One VALU instruction must stand between v_exp_f32 and a write of its source. LLVM puts a v_nop
; before a single move, and none before two moves that have become one dual instruction.
; EXPECT: error missing-wait-state in dual on gfx1250 from trans-then-dual
define void @dual(float %x) {
  %y = call float @llvm.amdgcn.exp2.f32(float %x)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void asm sideeffect "; use $0 $1 $2", "{v4},{v0},{v1}"(float %y, i32 1, i32 2)
  ret void
}

define void @single(float %x) {
  %y = call float @llvm.amdgcn.exp2.f32(float %x)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void asm sideeffect "; use $0 $1", "{v4},{v0}"(float %y, i32 1)
  ret void
}
