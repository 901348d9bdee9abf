; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 < %s
; LLVM sees through the memory and folds the offset into the immediate. That is no error.
; EXPECT: warning unchecked in folded on gfx1010

define i32 @folded(ptr addrspace(8) inreg %buffer, ptr addrspace(5) %cell) {
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %cell, i8 4, i32 4, i1 false)
  %word = load i32, ptr addrspace(5) %cell
  %offset = and i32 %word, 4
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret i32 %r
}
