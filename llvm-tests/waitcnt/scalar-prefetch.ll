; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s | FileCheck %s
; A prefetch goes through the scalar memory path, so the hardware drains the store's xcnt before it.
; EXPECT: nothing
; COUNTS: waitcnt 1 match

; CHECK: global_store_b32 v[0:1]
; CHECK-NEXT: s_prefetch_data
; CHECK-NOT: s_wait_xcnt
; CHECK: v_mov_b32_e32 v0,
define amdgpu_ps float @prefetch(ptr addrspace(4) inreg %table, ptr addrspace(1) %out, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  call void @llvm.amdgcn.s.prefetch.data.p4(ptr addrspace(4) %table, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  ret float 1.0
}
