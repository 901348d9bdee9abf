; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in k on gfx1100
;
; A select on `fcmp one x, K` returns x in place of K, though the compare is also false for a NaN.
; Input (one work-item): %a = 0x7fc00000, %b = 0x3f800000
; Right: lane 0 stores 0x447a0000
; Wrong: lane 0 stores 0x7fc00000 (LLVM 22, 23)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load float, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load float, ptr addrspace(1) %b.at
  %differs = fcmp one float %a, 1000.0
  %r = select i1 %differs, float %b, float 1000.0
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
