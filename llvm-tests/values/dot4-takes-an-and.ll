; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in k on gfx1100
;
; The dot4 matcher walks through an `and` as if it were an add, so the mask becomes the accumulator.
; Input (one work-item): %a = 0x3, %b = 0x5
; Right: lane 0 stores 0x13
; Wrong: lane 0 stores 0x22 (LLVM 19, 22, 23)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i32, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %x = and i32 %a, 255
  %y = and i32 %b, 255
  %p = mul i32 %x, %y
  %bit = and i32 %p, 4
  %r = add i32 %bit, %p
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
