; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0 < %s
; EXPECT: nothing
;
; From LLVM 23, at -O0, a signed product of flags by `true` never overflows. But `true` is -1 there, and -1 * -1
; does not fit.

define i32 @f(i1 %x, i1 %y) {
  %p = call {i1, i1} @llvm.smul.with.overflow.i1(i1 %x, i1 true)
  %v = extractvalue {i1, i1} %p, 0
  %o = extractvalue {i1, i1} %p, 1
  %s = select i1 %o, i1 %y, i1 %v
  %r = zext i1 %s to i32
  ret i32 %r
}
