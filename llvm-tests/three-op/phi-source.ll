; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; A run judges a fusion whose source is a phi of some other instruction.
; EXPECT: nothing
define amdgpu_kernel void @guessed(i32 %m, ptr addrspace(1) %out, i1 %flag, i16 %half) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bit = and i32 %m, 1
  %mixed = xor i32 %m, %id
  switch i32 %m, label %other [
    i32 0, label %zero
    i32 1, label %leave
  ]
zero:
  br label %end
leave:
  ret void
other:
  br i1 %flag, label %fenced, label %packed
fenced:
  fence syncscope("agent") release
  br label %end
packed:
  %pair = insertelement <2 x i16> zeroinitializer, i16 %half, i32 0
  %word = bitcast <2 x i16> %pair to i32
  br label %end
end:
  %a = phi i32 [ %bit, %zero ], [ %bit, %fenced ], [ %word, %packed ]
  %b = phi i32 [ %mixed, %zero ], [ %mixed, %fenced ], [ 0, %packed ]
  %x0 = xor i32 1, %a
  %x1 = xor i32 %x0, %b
  %x2 = xor i32 %x1, 1
  %x3 = xor i32 %x2, %m
  %x4 = xor i32 %x3, %mixed
  %x5 = xor i32 %x4, 1
  store i32 %x5, ptr addrspace(1) %out
  ret void
}
