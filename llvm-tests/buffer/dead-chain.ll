; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s | FileCheck %s
; The atomic's result feeds only a load that LLVM drops as dead. That cannot be judged, and is no error.
; EXPECT: warning unchecked in raise on gfx1100

; CHECK: buffer_atomic_max_u64
; CHECK-NOT: buffer_load
define void @raise(ptr addrspace(8) inreg %buffer, <4 x i32> inreg %table) {
  %old = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.umax.i64(i64 1, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %halves = bitcast i64 %old to <2 x i32>
  %offset = extractelement <2 x i32> %halves, i32 0
  %row = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %table, i32 %offset, i32 0, i32 0)
  %words = bitcast <4 x float> %row to <4 x i32>
  %first = extractelement <4 x i32> %words, i32 0
  %unused = add i32 0, %first
  ret void
}
