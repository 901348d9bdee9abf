; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; An unsigned field of a constant is folded as a signed one.

define i32 @f() {
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 3)
  ret i32 %r
}
