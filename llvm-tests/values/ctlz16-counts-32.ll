; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: error wrong-value in f on gfx908
;
; A 16-bit `ctlz` that gives -1 for 0 counts the zeros of a whole word.

define i16 @f(i16 %x) {
  %is_zero = icmp eq i16 %x, 0
  %count = call i16 @llvm.ctlz.i16(i16 %x, i1 false)
  %r = select i1 %is_zero, i16 -1, i16 %count
  ret i16 %r
}
