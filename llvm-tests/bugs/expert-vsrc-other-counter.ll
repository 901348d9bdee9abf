; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -amdgpu-expert-scheduling-mode < %s
; Waiting for the LDS load says nothing about whether the later global store has read its data register.
; Right: s_wait_alu depctr_vm_vsrc(0) before the add that overwrites the store's data register.
; EXPECT: error missing-wait in bump on gfx1200 from expert-vsrc-other-counter
define amdgpu_ps float @bump(float %x, ptr addrspace(3) %p, ptr addrspace(1) %out) {
  %l = load float, ptr addrspace(3) %p
  call void @llvm.amdgcn.sched.barrier(i32 0)
  store float %x, ptr addrspace(1) %out
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %s = fadd float %x, %l
  ret float %s
}
declare void @llvm.amdgcn.sched.barrier(i32)
