; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; The finding that names the instruction outlives the crash that it causes.
; EXPECT: error missing-instruction in divergent on gfx600 from reduce-wide-compare
; EXPECT: error llvm-crash on gfx600
; COUNTS: wave-reduce 1 match

define i32 @divergent(i32 %x) {
  %least = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %x, i32 2)
  ret i32 %least
}
