; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s | FileCheck %s
; LLVM 16 sends the dealloc message from both kernels, without its s_nop. LLVM 19 has the s_nop.
; LLVM 22 sends it only where registers limit occupancy.
; EXPECT: nothing

; CHECK-LABEL: light:
; CHECK-NOT: MSG_DEALLOC_VGPRS
define amdgpu_kernel void @light(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: heavy:
; CHECK: s_nop 0
; CHECK-NEXT: MSG_DEALLOC_VGPRS
define amdgpu_kernel void @heavy(ptr addrspace(1) %out) {
  call void asm sideeffect "", "~{v200}"()
  store i32 1, ptr addrspace(1) %out
  ret void
}
