; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -stop-before=finalize-isel < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -O0 < %s
; Selection leaves other numbers of buffer instructions than there are calls.
; EXPECT: nothing
; COUNTS: buffer 0 unchecked

; CHECK-LABEL: name: one_load_extended_twice
; CHECK-DAG: BUFFER_LOAD_UBYTE
; CHECK-DAG: BUFFER_LOAD_SBYTE
define amdgpu_ps void @one_load_extended_twice(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %signed = sext i8 %byte to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %signed, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret void
}

; The scalar load becomes a buffer instruction too, and is none of this pass's business.
; CHECK-LABEL: name: beside_a_scalar_load
; CHECK-COUNT-2: BUFFER_LOAD_DWORD
define amdgpu_ps float @beside_a_scalar_load(<4 x i32> inreg %buffer, i32 %offset) {
  %scalar = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 %offset, i32 0)
  %value = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %scalar, i32 0, i32 0)
  ret float %value
}

; CHECK-LABEL: name: in_a_waterfall_loop
; CHECK: V_READFIRSTLANE_B32
; CHECK: BUFFER_LOAD_DWORD_BOTHEN {{.*}}, 12, 0, 0
; CHECK: SI_WATERFALL_LOOP
define amdgpu_ps float @in_a_waterfall_loop(<4 x i32> %buffer, i32 %index, i32 %base) {
  %offset = add i32 %base, 12
  %value = call float @llvm.amdgcn.struct.buffer.load.f32(<4 x i32> %buffer, i32 %index, i32 %offset, i32 0, i32 0)
  ret float %value
}
