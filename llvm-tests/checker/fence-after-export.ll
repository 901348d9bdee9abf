; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1150 -global-isel < %s
; The export's workaround adds a wait on expcnt after wait insertion. It does not mark the place of
; the fence, which the other path skips.
; EXPECT: nothing
; COUNTS: waitcnt 1 match
define amdgpu_ps ptr addrspace(1) @skipped_fence(ptr addrspace(1) %b, i1 %0, ptr addrspace(1) %1) {
entry:
  store atomic i64 0, ptr addrspace(1) %b release, align 16
  call void @llvm.amdgcn.exp.f32(i32 0, i32 0, float 0.000000e+00, float 0.000000e+00, float 0.000000e+00, float 0.000000e+00, i1 false, i1 false)
  br i1 %0, label %end, label %arm1
arm1:
  fence acquire
  br label %end
end:
  %2 = getelementptr i8, ptr addrspace(1) %b, i32 16
  ret ptr addrspace(1) %2
}
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
