; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; EXPECT: nothing
;
; From LLVM 23, on gfx6 and gfx7, a bfloat that is only moved passes through a multiplication, which changes a signalling NaN.

define void @f(i32 %unused, ptr addrspace(1) %out, <4 x bfloat> %value) {
entry:
  br label %next
next:
  %bits = bitcast <4 x bfloat> %value to <4 x half>
  store <4 x half> %bits, ptr addrspace(1) %out
  ret void
}
