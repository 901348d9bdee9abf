; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s | FileCheck %s
; One function for each thing that the triage tests tamper with.
; EXPECT: nothing

; CHECK-LABEL: scale:
; CHECK: s_waitcnt vmcnt(0)
define amdgpu_kernel void @scale(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %data, i32 %id
  %x = load float, ptr addrspace(1) %at
  %y = fmul float %x, 3.0
  store float %y, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: publish:
; CHECK: ds_write_b32
; CHECK: s_barrier
define amdgpu_kernel void @publish(ptr addrspace(3) %slots) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(3) %slots, i32 %id
  store i32 %id, ptr addrspace(3) %at
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  store i32 0, ptr addrspace(3) %slots
  ret void
}

; CHECK-LABEL: sum3:
; CHECK: v_add3_u32
define i32 @sum3(i32 %a, i32 %b, i32 %c) {
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
