; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: error wrong-value in f on gfx908
;
; A 24-bit factor goes into `v_mad_u64_u32` with the junk of its upper byte.

define i64 @f(i24 %x) {
  %wide = zext i24 %x to i64
  %product = mul i64 %wide, 1048575
  %r = add i64 %product, 1
  ret i64 %r
}
