; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -O0 < %s
; Selection leaves other numbers of buffer instructions than there are calls.
; EXPECT: nothing
; COUNTS: buffer 0 unchecked

; CHECK-LABEL: {{^}}one_load_extended_twice:
; CHECK-DAG: buffer_load_ubyte
; CHECK-DAG: buffer_load_sbyte
define amdgpu_ps void @one_load_extended_twice(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %signed = sext i8 %byte to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %signed, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %unsigned = zext i8 %byte to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %unsigned, ptr addrspace(8) %buffer, i32 4, i32 0, i32 0)
  ret void
}

; The scalar load becomes a buffer instruction too, and is none of this pass's business.
; CHECK-LABEL: {{^}}beside_a_scalar_load:
; CHECK-COUNT-2: buffer_load_dword
define amdgpu_ps float @beside_a_scalar_load(<4 x i32> inreg %buffer, i32 %offset) {
  %scalar = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 %offset, i32 0)
  %value = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %scalar, i32 0, i32 0)
  ret float %value
}

; CHECK-LABEL: {{^}}in_a_waterfall_loop:
; CHECK: v_readfirstlane_b32
; CHECK: buffer_load_dword {{.*}} idxen offen offset:12
; CHECK: s_cbranch_execnz
define amdgpu_ps float @in_a_waterfall_loop(<4 x i32> %buffer, i32 %index, i32 %base) {
  %offset = add i32 %base, 12
  %value = call float @llvm.amdgcn.struct.buffer.load.f32(<4 x i32> %buffer, i32 %index, i32 %offset, i32 0, i32 0)
  ret float %value
}
