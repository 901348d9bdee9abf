; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s | FileCheck %s
; A d16 load keeps the other half of its register, which here reaches the store's data.
; EXPECT: nothing
; COUNTS: buffer 1 match

; CHECK: ds_read_u16_d16_hi
; CHECK: ds_read_u16_d16 v
define amdgpu_ps void @both_halves(ptr addrspace(8) inreg %resource, ptr addrspace(3) %a, ptr addrspace(3) %b) {
  %high = load i16, ptr addrspace(3) %a
  %first = insertelement <2 x i16> <i16 4660, i16 0>, i16 %high, i32 1
  %first.word = bitcast <2 x i16> %first to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %first.word, ptr addrspace(8) %resource, i32 0, i32 0, i32 0)
  %low = load i16, ptr addrspace(3) %b
  %second = insertelement <2 x i16> <i16 0, i16 22136>, i16 %low, i32 0
  %second.word = bitcast <2 x i16> %second to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %second.word, ptr addrspace(8) %resource, i32 4, i32 0, i32 0)
  ret void
}
