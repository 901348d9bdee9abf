; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1200
;
; A DPP move is folded into a subtraction whose operands are swapped, and then moves the other one.

define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 0, i32 0, i32 1, i32 1, i1 false)
  %r = call i32 @llvm.usub.sat.i32(i32 %lane, i32 %moved)
  %cell = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %cell
  ret void
}
