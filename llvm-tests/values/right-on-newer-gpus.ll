; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; EXPECT: nothing
; COUNTS: values 8 passed
;
; Right code that only gfx11 and later have, or that they start in a way of their own.

define amdgpu_ps float @interpolates(i32 inreg %primitive, float %i, float %j) {
  %coefficients = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %primitive)
  %part = call float @llvm.amdgcn.interp.inreg.p10(float %coefficients, float %i, float %coefficients)
  %r = call float @llvm.amdgcn.interp.inreg.p2(float %coefficients, float %j, float %part)
  ret float %r
}

; On gfx12 the id in y shares a register with the one in z, which is zero unless it is asked for.
define amdgpu_kernel void @row_of_group(ptr addrspace(1) %out) "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-z" {
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; The sign of a zero depends on where the reduction starts.
define float @subtracts_zeros() {
  %r = call float @llvm.amdgcn.wave.reduce.fsub.f32(float 0.0, i32 1)
  ret float %r
}

; Out of bounds an atomic gives zero, to which LLVM adds the values of earlier lanes.
define amdgpu_kernel void @takes_tickets(ptr addrspace(8) %counter, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ticket = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %id, ptr addrspace(8) %counter, i32 0, i32 0, i32 0)
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %ticket, ptr addrspace(1) %own
  ret void
}
