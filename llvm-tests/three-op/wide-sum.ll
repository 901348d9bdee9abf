; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O3 < %s
; On the first trip the sum equals the loaded word, and LLVM goes through an i128.
; EXPECT: nothing
define i32 @twins(ptr addrspace(4) %table, i1 %0) {
entry:
  br label %loop
loop:
  %1 = phi i32 [ 0, %entry ], [ %10, %rest ]
  %2 = phi i32 [ 0, %entry ], [ %13, %rest ]
  br i1 %0, label %rest, label %after
rest:
  %3 = load <4 x i32>, ptr addrspace(4) %table, align 16
  %4 = extractelement <4 x i32> %3, i32 0
  %5 = add i32 %1, %4
  %6 = add i32 %5, 1
  %7 = load i64, ptr addrspace(4) %table, align 16
  %8 = bitcast i64 %7 to <2 x i32>
  %9 = extractelement <2 x i32> %8, i32 0
  %10 = add i32 %6, %9
  %11 = trunc i32 %1 to i16
  %12 = insertelement <2 x i16> zeroinitializer, i16 %11, i32 0
  %13 = bitcast <2 x i16> %12 to i32
  br label %loop
after:
  %14 = freeze i32 %2
  ret i32 %14
}
