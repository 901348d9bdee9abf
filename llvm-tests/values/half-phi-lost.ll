; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: nothing
;
; In LLVM 24, a uniform load of a half is deleted if it reaches its use through a phi.

define amdgpu_kernel void @f(ptr addrspace(1) %out, ptr addrspace(4) %t, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = load half, ptr addrspace(4) %t, align 1
  br label %join
join:
  %y = phi half [ %x, %then ], [ 0.0, %entry ]
  %z = fpext half %y to double
  store double %z, ptr addrspace(1) %out
  ret void
}
