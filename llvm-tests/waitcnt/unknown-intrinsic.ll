; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck %s
; LLVM compiles a call of an intrinsic that it does not know to a call of an external function.
; EXPECT: warning unknown-intrinsic in outdated on gfx900

; CHECK: llvm.amdgcn.retired.long.ago@gotpcrel32
define amdgpu_kernel void @outdated() {
  call void @llvm.amdgcn.retired.long.ago()
  ret void
}

declare void @llvm.amdgcn.retired.long.ago()
