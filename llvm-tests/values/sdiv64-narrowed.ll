; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in k on gfx1100
;
; A 64-bit division of sign-extended words is done in 32 bits, where the quotient 2^31 does not fit.
; Input (one work-item): %a = 0x80000000, %b = 0xffffffff
; Right: lane 0 stores 0x80000000
; Wrong: lane 0 stores 0xffffffff80000000 (LLVM 16, 19, 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i32, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %n = sext i32 %a to i64
  %den = sext i32 %b to i64
  %r = sdiv i64 %n, %den
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
