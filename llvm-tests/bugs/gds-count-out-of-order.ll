; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx803 < %s | FileCheck %s
; ds_ordered_count needs GDS idle. LLVM waits for lgkmcnt(1), which the younger scalar load can
; satisfy by finishing first.
; EXPECT: error missing-wait in overtaken on gfx803 from gds-count-out-of-order
; COUNTS: waitcnt 1 match

; CHECK: s_buffer_load_dword
; CHECK: lgkmcnt(1)
; CHECK-NEXT: ds_ordered_count
define amdgpu_ps i32 @overtaken() {
  %old = atomicrmw xchg ptr addrspace(2) null, i32 0 monotonic
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %scalar = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> zeroinitializer, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %ticket = call i32 @llvm.amdgcn.ds.ordered.add(ptr addrspace(2) null, i32 0, i32 0, i32 0, i1 false, i32 0, i1 false, i1 false)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  ret i32 %scalar
}
