; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -O0 < %s
; EXPECT: error wrong-value in k on gfx1100
;
; smin(smax(x, 90), 7), which is always 7, becomes a median of the three.
; Input (one work-item): %a = 0x14, %b = 0x0
; Right: lane 0 stores 0x7
; Wrong: lane 0 stores 0x14 (LLVM 16, 19, 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i64, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load i64, ptr addrspace(1) %b.at
  %atleast = call i64 @llvm.smax.i64(i64 %a, i64 90)
  %atmost = call i64 @llvm.smin.i64(i64 %atleast, i64 7)
  %short = trunc i64 %atmost to i16
  %r = sext i16 %short to i32
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
