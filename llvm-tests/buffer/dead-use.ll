; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -global-isel < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s | FileCheck %s
; An atomic whose result only feeds a value that nothing uses need not return it.
; EXPECT: nothing
; COUNTS: buffer 2 match

; CHECK: buffer_atomic_swap_b32 v0, off, s[0:3], 0{{$}}
define amdgpu_cs void @replace(<4 x i32> inreg %buffer, i32 %amount) {
  %old = call i32 @llvm.amdgcn.raw.buffer.atomic.swap.i32(i32 %amount, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  %unused = add i32 %old, 1
  ret void
}
