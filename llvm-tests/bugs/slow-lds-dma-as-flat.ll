; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s
; global_load_lds returns in order on vmcnt like other global loads; it is not a true flat access.
; Right: s_waitcnt vmcnt(1) before the multiply, leaving the direct load in flight.
; EXPECT: note needless-wait in early on gfx942
define amdgpu_ps float @early(ptr addrspace(1) %a, ptr addrspace(1) %src, ptr addrspace(3) inreg %fill) {
  %x = load float, ptr addrspace(1) %a
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %src, ptr addrspace(3) %fill, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %y = fmul float %x, %x
  ret float %y
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
