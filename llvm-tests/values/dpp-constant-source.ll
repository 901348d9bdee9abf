; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error illegal-instruction in k on gfx1100
;
; LLVM 22 gives v_add_f32_e64_dpp a constant second source, which its own assembler refuses for gfx1100.
; LLVM 23 does not. For gfx1200 the instruction is legal and right: with %a = -0.75 in lane 0 and -0.5 in lane 1,
; lane 0 stores 0.5.

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load float, ptr addrspace(1) %a.at
  %bits = bitcast float %a to i32
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %next = bitcast i32 %moved to float
  %p = fadd float %next, 1.0
  %r = call float @llvm.amdgcn.fmed3.f32(float %p, float 0.0, float 1.0)
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare float @llvm.amdgcn.fmed3.f32(float, float, float)
