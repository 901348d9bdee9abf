; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; Under SelectionDAG a fused instruction is tied to the IR by its value, wherever its sources come from.
; EXPECT: nothing

@tile = internal addrspace(3) global [1024 x i32] poison

; CHECK-LABEL: from_memory_and_ids:
; CHECK: v_lshl_add_u32
define amdgpu_kernel void @from_memory_and_ids(ptr addrspace(1) %data, i32 %amount) {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %loaded = load i32, ptr addrspace(1) %place
  %inner = shl i32 %loaded, %amount
  %outer = add i32 %inner, %id
  store i32 %outer, ptr addrspace(1) %place
  ret void
}

; The values of these sources are not modelled.
; CHECK-LABEL: from_floats:
; CHECK: v_xad_u32
define i32 @from_floats(float %x, float %y, i32 %c) {
  %a = fptoui float %x to i32
  %b = fptosi float %y to i32
  %inner = xor i32 %a, %b
  %outer = add i32 %inner, %c
  ret i32 %outer
}

; CHECK-LABEL: from_phis:
; CHECK: v_and_or_b32
define i32 @from_phis(i32 %a, i32 %b, i32 %turns) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ %a, %entry ], [ %outer, %loop ]
  %inner = and i32 %total, %b
  %outer = or i32 %inner, %turn
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %outer
}

; The constant moves into the offset of the read, so no register holds the sum.
; CHECK-LABEL: into_an_address:
; CHECK: v_add_lshl_u32
; CHECK: ds_read_b32 {{.*}} offset:
define amdgpu_kernel void @into_an_address(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %inner = add i32 %x, %y
  %index = add i32 %inner, 5
  %place = getelementptr i32, ptr addrspace(3) @tile, i32 %index
  %loaded = load volatile i32, ptr addrspace(3) %place
  store i32 %loaded, ptr addrspace(1) %out
  ret void
}

; The constants join, so the first instruction computes nothing that the IR names.
; CHECK-LABEL: regrouped:
; CHECK: v_add3_u32
define i32 @regrouped(i32 %a, i32 %b, i32 %c, i32 %d) {
entry:
  %0 = add i32 %a, 5
  %1 = add i32 %0, %b
  %2 = add i32 %1, 7
  %3 = add i32 %2, %c
  %4 = add i32 %3, %d
  ret i32 %4
}
