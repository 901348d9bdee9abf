; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16 < %s
; A 16-bit load may write its whole VGPR, so loads of two kinds into one need a wait between them.
; LLVM 22 has that wait. Pull request 194477 meant to drop it only for loads of one kind.
; EXPECT: nothing

define amdgpu_ps float @f(ptr addrspace(1) inreg noalias %far) {
entry:
  %at = getelementptr inbounds i8, ptr addrspace(1) %far, i32 32
  %low = load i16, ptr addrspace(1) %at, align 16
  %one = insertelement <2 x i16> zeroinitializer, i16 %low, i32 0
  %high = load i16, ptr addrspace(3) null, align 16
  %both = insertelement <2 x i16> %one, i16 %high, i32 1
  %word = bitcast <2 x i16> %both to i32
  call void @llvm.amdgcn.sched.barrier(i32 0)
  br label %next
next:
  %r = bitcast i32 %word to float
  ret float %r
}
