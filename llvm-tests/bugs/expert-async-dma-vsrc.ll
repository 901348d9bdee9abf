; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 -amdgpu-expert-scheduling-mode < %s
; An asynchronous load to LDS reads its address registers late, like any other memory instruction.
; Right: s_wait_alu depctr_vm_vsrc(0) before the load that overwrites its LDS address register.
; EXPECT: error missing-wait in refill on gfx1250 from expert-async-dma-vsrc
; EXPECT: warning unproved-wait in refill on gfx1250
define amdgpu_cs float @refill(ptr addrspace(3) %dst, ptr addrspace(3) %other, ptr addrspace(1) %src) {
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %src, ptr addrspace(3) %dst, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %l = load float, ptr addrspace(3) %other
  ret float %l
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1), ptr addrspace(3), i32, i32)
