; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 -O1 < %s | FileCheck %s
; The one bit that is read of the atomic's result has been overwritten, so LLVM asks for no result.
; EXPECT: warning unchecked in overwritten on gfx600

; CHECK: buffer_atomic_swap
; CHECK-NOT: glc
define amdgpu_ps i32 @overwritten(ptr addrspace(8) inreg %resource) {
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.swap.i32(i32 0, ptr addrspace(8) %resource, i32 0, i32 0, i32 0)
  %halves = bitcast i32 %old to <2 x i16>
  %cleared = insertelement <2 x i16> %halves, i16 0, i32 0
  %word = bitcast <2 x i16> %cleared to i32
  %bit = and i32 %word, 1
  ret i32 %bit
}
