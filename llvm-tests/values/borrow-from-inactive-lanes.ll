; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: error wrong-value in f on gfx908
;
; A uniform flag is negated as a lane mask, and the SCC of that becomes a borrow. The bits of inactive lanes
; make it 1.

define i32 @f(half inreg %x, half inreg %y, i1 inreg %b, i32 inreg %u) {
  %c = fcmp uno half %x, %y
  %e = icmp eq i1 %c, %b
  %z = zext i1 %e to i32
  %s = sub i32 %u, %z
  ret i32 %s
}
