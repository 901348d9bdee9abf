; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: error wrong-value in f on gfx942
;
; A `writelane` in one arm of a branch overwrites what a lane of the other arm has in the same register.

define i64 @f(i1 %is_taken) {
entry:
  br i1 %is_taken, label %arm, label %join
arm:
  %written = call i64 @llvm.amdgcn.writelane.i64(i64 1, i32 0, i64 0)
  br label %join
join:
  %r = phi i64 [ %written, %arm ], [ 0, %entry ]
  ret i64 %r
}
