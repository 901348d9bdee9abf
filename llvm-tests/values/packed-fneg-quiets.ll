; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: error wrong-value in f on gfx942
;
; `fneg` of two floats becomes `v_pk_add_f32`, which changes a signalling NaN.

define amdgpu_kernel void @f(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own.in = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %lane
  %pair = load <2 x float>, ptr addrspace(1) %own.in, align 8
  %r = fneg <2 x float> %pair
  store <2 x float> %r, ptr addrspace(1) %out, align 8
  ret void
}
