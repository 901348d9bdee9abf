; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; After a page fault both loads start again, and by then the second may have overwritten the address.
; LLVM takes the empty assembly for an instruction that parts them.
; EXPECT: error missing-wait-state in two on gfx90a from replay-across-asm
define i32 @two(ptr addrspace(1) %p) {
  %first = load i32, ptr addrspace(1) %p
  call void asm sideeffect "", "~{memory}"()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 8
  %second = load i32, ptr addrspace(1) %at
  %sum = add i32 %first, %second
  ret i32 %sum
}
