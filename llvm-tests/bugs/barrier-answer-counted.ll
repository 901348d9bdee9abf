; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s | FileCheck %s
; LLVM knows that s_barrier_wait settles the signal's answer, yet goes on counting it on kmcnt.
; Only the first message is in flight, so the wait for a count of 1 passes at once.
; EXPECT: error missing-wait in two_clocks on gfx1200 from barrier-answer-counted
; COUNTS: waitcnt 1 match

; CHECK: s_sendmsg_rtn_b64 s[0:1]
; CHECK: s_barrier_wait
; CHECK-NEXT: s_wait_kmcnt 0x1
; CHECK-NEXT: s_sendmsg_rtn_b32 s0
define amdgpu_kernel void @two_clocks() {
  %long = call i64 @llvm.amdgcn.s.sendmsg.rtn.i64(i32 131)
  %first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %short = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 131)
  ret void
}
