; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -amdgpu-expert-scheduling-mode < %s
; In expert mode a load can land before an earlier VALU instruction has read the register it overwrites.
; Right: s_wait_alu depctr_va_vdst(0) between the multiply and the ds_load into the multiply's source.
; EXPECT: error missing-wait in reuse on gfx1200 from expert-valu-war
define amdgpu_ps { float, float } @reuse(float %x, float %y, ptr addrspace(3) %p) {
  %m = fmul float %x, %y
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %l = load float, ptr addrspace(3) %p
  %r0 = insertvalue { float, float } poison, float %m, 0
  %r1 = insertvalue { float, float } %r0, float %l, 1
  ret { float, float } %r1
}
declare void @llvm.amdgcn.sched.barrier(i32)
