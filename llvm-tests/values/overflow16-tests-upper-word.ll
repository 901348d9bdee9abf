; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O0 < %s
; EXPECT: nothing
;
; From LLVM 23, at -O0, a 16-bit product is tested for overflow in bits 32 to 47, not in bits 16 to 31.

define i32 @f(i16 %x, i16 %y) {
  %p = call {i16, i1} @llvm.umul.with.overflow.i16(i16 %x, i16 1023)
  %v = extractvalue {i16, i1} %p, 0
  %o = extractvalue {i16, i1} %p, 1
  %s = select i1 %o, i16 %y, i16 %v
  %r = zext i16 %s to i32
  ret i32 %r
}
