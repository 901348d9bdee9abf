; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: nothing
;
; From LLVM 23, a function that is no kernel forgets a store that comes by a back edge. On gfx9 the barrier
; needs vmcnt(0) for it, and a return loses its wait in the same way.

define void @f(ptr addrspace(1) %p, i32 inreg %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.s.barrier()
  %old = load i32, ptr addrspace(1) %p
  %new = add i32 %old, %i
  store i32 %new, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}
