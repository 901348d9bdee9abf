; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 < %s
; EXPECT: error illegal-instruction in f on gfx600
;
; On gfx6 and gfx7, a scalar load from a buffer is printed with `glc`, for which it has no bit.

define amdgpu_cs i32 @f(<4 x i32> inreg %buffer) {
  %r = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 1)
  ret i32 %r
}
