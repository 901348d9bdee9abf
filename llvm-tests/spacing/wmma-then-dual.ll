; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; The two moves that overwrite A become one dual instruction, whose second result LLVM 22 overlooks.
; EXPECT: error missing-wait-state in reuse on gfx1250 from wmma-then-dual
define void @reuse(<16 x half> %a, <16 x half> %b, <8 x float> %c, ptr addrspace(1) %out) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void asm sideeffect "; use $0 $1", "{v30},{v1}"(i32 1, i32 2)
  store <8 x float> %d, ptr addrspace(1) %out
  ret void
}
