; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 < %s
; LLVM 23 sends lane 31's sum to lane 63 with ds_permute_b32. By the RDNA ISA guides, a wave64 permutes
; as two waves of 32, so lane 63 gets its own sum instead. LLVM 22 loops over the lanes, and is right.
; EXPECT: nothing

define i32 @sum(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %x, i32 2)
  ret i32 %r
}
