; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s | FileCheck %s
; A replay of the store would run under the callee's mask. LLVM waits on xcnt before any other write of
; exec, but this one comes out of the call's pseudo after wait insertion.
; EXPECT: error missing-wait in hand_over on gfx1250 from chain-call-exec
; COUNTS: waitcnt 1 match

; CHECK: global_store_b32
; CHECK-NOT: s_wait_xcnt
; CHECK: s_mov_b32 exec_lo, -1
; CHECK-NEXT: s_set_pc_i64
define amdgpu_cs_chain void @hand_over(i32 inreg %uniform, ptr inreg %next, i32 %own, ptr addrspace(1) %out) {
  store i32 %own, ptr addrspace(1) %out
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 -1, i32 inreg %uniform, i32 %own, i32 0)
  unreachable
}
