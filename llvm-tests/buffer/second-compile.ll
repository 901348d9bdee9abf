; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s | FileCheck %s
; Generic MIR for SelectionDAG jobs: IR that GlobalISel refuses as it stands, and calls that only
; IR passes make.
; EXPECT: nothing
; COUNTS: buffer 3 match

; CHECK-LABEL: {{^}}brain_floats:
; CHECK: buffer_atomic_pk_add_bf16
define void @brain_floats(ptr addrspace(8) inreg %buffer, <2 x bfloat> %pair, i32 %offset) {
  %dot = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> %pair, <2 x bfloat> <bfloat 0xR3F80, bfloat 0xR4000>, float 0.0, i1 false)
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %dot, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %old = call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2bf16(<2 x bfloat> %pair, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}

; CHECK-LABEL: {{^}}preloaded:
; CHECK: .amdhsa_user_sgpr_kernarg_preload_length {{[1-9]}}
define amdgpu_kernel void @preloaded(ptr addrspace(8) inreg %buffer, i32 inreg %offset) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %groups, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}

; CHECK-LABEL: {{^}}fat_pointer:
; CHECK: buffer_load_dword
define i32 @fat_pointer(ptr addrspace(7) inreg %pointer) {
  %value = load i32, ptr addrspace(7) %pointer
  ret i32 %value
}

define void @no_buffers() {
  ret void
}
