; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; EXPECT: nothing
;
; From LLVM 23, GlobalISel keeps a uniform vector in SGPRs although lanes leave its loop on different trips. So
; every lane gets the value of the last trip.

define <2 x i32> @f(i32 %n, <2 x i32> inreg %step) {
entry:
  %trips = and i32 %n, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <2 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %more = add <2 x i32> %sum, %step
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %trips
  br i1 %again, label %loop, label %end
end:
  %r = and <2 x i32> %more, splat (i32 65535)
  ret <2 x i32> %r
}
