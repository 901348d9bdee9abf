; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in k on gfx1100
;
; An `or` with -1 in one element of a vector is folded to the other operand, not to -1.
; Input (one work-item): %a = 0x120000003400
; Right: lane 0 stores 0xffffffff00003407
; Wrong: lane 0 stores 0x120000003407 (LLVM 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i64, ptr addrspace(1) %a.at
  %v = bitcast i64 %a to <2 x i32>
  %both = or <2 x i32> %v, <i32 7, i32 -1>
  %r = bitcast <2 x i32> %both to i64
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
