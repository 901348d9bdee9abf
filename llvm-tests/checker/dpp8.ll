; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 < %s
; EXPECT: nothing
; MIR names a DPP8 move by its real opcode, whose operands differ from those of other DPP.
define i32 @shuffle(ptr addrspace(1) %in) {
  %x = load i32, ptr addrspace(1) %in
  %y = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %x, i32 342391)
  ret i32 %y
}
