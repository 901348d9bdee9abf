; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; The loop counter is read by a VALU, rewritten by a SALU and read again, which needs sa_sdst(0) (LLVM 100067, 118750).
; EXPECT: nothing
define amdgpu_kernel void @sgpr_reuse(ptr addrspace(1) %p, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %id, %entry ], [ %y, %loop ]
  %m = mul i32 %x, %x
  %y = xor i32 %m, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %y, ptr addrspace(1) %p
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
