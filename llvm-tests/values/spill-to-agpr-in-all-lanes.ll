; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s
; EXPECT: error broken-convention in f on gfx942
;
; At -O0, a VGPR that holds spilled SGPRs is copied to an AGPR in all lanes, whose inactive lanes were not saved.

define i32 @f(i32 %x, i32 %y) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %then, label %end

then:
  %product = mul i32 %y, %y
  br label %end

end:
  %r = phi i32 [ %x, %entry ], [ %product, %then ]
  ret i32 %r
}
