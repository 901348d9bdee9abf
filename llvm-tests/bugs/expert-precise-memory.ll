; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -mattr=+precise-memory -amdgpu-expert-scheduling-mode < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1201 -amdgpu-expert-scheduling-mode < %s | FileCheck --check-prefix=CONTROL %s
; precise-memory drains every counter after an access, va_vdst too. LLVM records that as done, then
; finds the instruction needless and erases it, so the second store reads its data unguarded.
; EXPECT: warning missing-wait in two_stores on gfx1200 from expert-precise-memory
; COUNTS: waitcnt 2 match

; CHECK: s_wait_alu depctr_va_vdst(1)
; CHECK-NOT: va_vdst
; CHECK: s_endpgm
; CONTROL: s_wait_alu depctr_va_vdst(1)
; CONTROL: s_wait_alu depctr_va_vdst(0)
define amdgpu_cs void @two_stores(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %x, i32 %y) {
  %first = add i32 %x, 1
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %second = add i32 %y, 2
  call void @llvm.amdgcn.sched.barrier(i32 0)
  store i32 %first, ptr addrspace(1) %a
  store i32 %second, ptr addrspace(1) %b
  ret void
}
