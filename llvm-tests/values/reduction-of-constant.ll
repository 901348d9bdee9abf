; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: error wrong-value in f on gfx1100
;
; The sum of a constant over a wave is folded to that constant, whatever the number of lanes.

define i32 @f() {
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 3, i32 0)
  ret i32 %sum
}
