; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; This WMMA's result is narrower than its C operand, so C's registers are free as soon as it is issued.
; Wrong: the next VALU instruction overwrites v16, part of C, while the WMMA may still read it.
; Right: v_nop instructions between them, as for A and B, or other registers.
; EXPECT: warning missing-wait-state in narrow on gfx1250 from wmma-c-overwritten
define void @narrow(<16 x bfloat> %a, <16 x bfloat> %b, <8 x float> %c, ptr addrspace(1) inreg %out, ptr addrspace(1) inreg %side, i32 inreg %k) {
  %d = call <8 x bfloat> @llvm.amdgcn.wmma.bf16f32.16x16x32.bf16.v8bf16.v16bf16.v8f32(i1 0, <16 x bfloat> %a, i1 0, <16 x bfloat> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  store volatile i32 %k, ptr addrspace(1) %side
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void asm sideeffect "; keep $0 $1", "v,v"(<16 x bfloat> %a, <16 x bfloat> %b)
  store <8 x bfloat> %d, ptr addrspace(1) %out
  ret void
}
