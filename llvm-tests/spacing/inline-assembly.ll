; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The MFMA is inline assembly, so llc does not know that its result needs 7 wait states before the add.
; EXPECT: error missing-wait-state in asm_mfma_read on gfx942 from asm-wait-states
define amdgpu_kernel void @asm_mfma_read(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x half>, ptr addrspace(1) %p, i32 %id
  %a = load <4 x half>, ptr addrspace(1) %at
  %d = call <4 x float> asm "v_mfma_f32_16x16x16_f16 $0, $1, $1, 0", "=&v,v"(<4 x half> %a)
  %x = extractelement <4 x float> %d, i32 0
  %y = fadd float %x, 1.0
  store float %y, ptr addrspace(1) %at
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
