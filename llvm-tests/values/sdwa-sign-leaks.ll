; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: error wrong-value in k on gfx90a
;
; A 16-bit ashr by 8 becomes an SDWA sign-extended byte, which fills 32 bits, not 16.
; Input (one work-item): %a = 0x8000, %b = 0x0
; Right: lane 0 stores 0xff80
; Wrong: lane 0 stores 0xffffff80 (LLVM 16, 19, 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i32, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %half = trunc i32 %a to i16
  %top = ashr i16 %half, 8
  %wide = zext i16 %top to i32
  %r = add i32 %wide, %b
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
