; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx600 -global-isel < %s
; EXPECT: error wrong-value in f on gfx600
;
; GlobalISel judges the overflow of a uniform 48-bit sum by a register that it never wrote.

define amdgpu_cs i48 @f(i48 inreg %a, i48 inreg %b) {
  %r = call i48 @llvm.sadd.sat.i48(i48 %a, i48 %b)
  ret i48 %r
}
