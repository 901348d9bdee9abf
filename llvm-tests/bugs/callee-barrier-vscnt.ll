; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=-back-off-barrier < %s
; A callee may be entered with its caller's stores in flight, and this barrier needs idle counters.
; Right: s_waitcnt_vscnt null, 0 somewhere before s_barrier.
; EXPECT: nothing
define void @meet() {
  call void @llvm.amdgcn.s.barrier()
  ret void
}
declare void @llvm.amdgcn.s.barrier()
