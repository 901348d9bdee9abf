; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=+wavefrontsize64 -global-isel < %s | FileCheck %s
; After wait insertion, LLVM spaces v_cmpx from a permlane with a move of a register to itself.
; The store reads the same value before and after it.
; EXPECT: nothing

; CHECK: ds_store_b32 v1, v1
; CHECK-NOT: depctr_vm_vsrc
; CHECK: v_mov_b32_e32 v1, v1
define i32 @spaced(i32 %x, i1 %swap) "amdgpu-expert-scheduling-mode"="true" {
entry:
  store i32 0, ptr addrspace(3) null, align 16
  br i1 %swap, label %swapped, label %plain
swapped:
  %other = call i32 @llvm.amdgcn.permlanex16.i32(i32 %x, i32 0, i32 0, i32 0, i1 false, i1 false)
  ret i32 %other
plain:
  ret i32 %x
}
