; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s
; global_load_lds counts on vmcnt alone, so the ds_read is the only thing on lgkmcnt here.
; Right: s_waitcnt lgkmcnt(0) before the read's result is used; lgkmcnt(1) does not wait at all.
; EXPECT: error missing-wait in overlap on gfx942 from lds-dma-not-lgkm
define amdgpu_ps float @overlap(ptr addrspace(1) %src, ptr addrspace(3) inreg %fill, ptr addrspace(3) %ready) {
  %x = load float, ptr addrspace(3) %ready
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %src, ptr addrspace(3) %fill, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %y = fmul float %x, %x
  ret float %y
}
declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
