; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: nothing
;
; In LLVM 24, the extension of four flags to bytes masks the first three with 1 and the last with 0xff, which
; lets junk through.

define void @f(ptr addrspace(1) %out, i32 %i, i8 %x, <4 x i1> %w) {
  %b = trunc i8 %x to i1
  %j = and i32 %i, 3
  %v = insertelement <4 x i1> zeroinitializer, i1 %b, i32 %j
  %r = zext <4 x i1> %v to <4 x i8>
  store <4 x i8> %r, ptr addrspace(1) %out
  %s = zext <4 x i1> %w to <4 x i8>
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <4 x i8> %s, ptr addrspace(1) %next
  ret void
}
