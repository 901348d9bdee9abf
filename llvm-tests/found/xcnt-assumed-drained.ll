; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s | FileCheck %s
; An atomic needs xcnt drained. LLVM drops that wait when the atomic's result happens to overwrite the
; address of the earlier store, and keeps it in the control, where it does not. LLVM's source
; says that the hardware then waits by itself; no public document does.
; EXPECT: warning unproved-wait in overwrites on gfx1250
; COUNTS: waitcnt 2 match

; CHECK-LABEL: overwrites:
; CHECK: global_store_b32 v[0:1]
; CHECK-NEXT: global_atomic_max_u32 v0,
define amdgpu_ps float @overwrites(ptr addrspace(1) %out, ptr addrspace(1) %counter, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  %old = atomicrmw umax ptr addrspace(1) %counter, i32 %x syncscope("wavefront") monotonic
  %result = bitcast i32 %old to float
  ret float %result
}

; CHECK-LABEL: control:
; CHECK: global_store_b32
; CHECK-NEXT: s_wait_xcnt 0x0
; CHECK-NEXT: global_atomic_max_u32 v0,
define amdgpu_ps float @control(ptr addrspace(1) %counter, ptr addrspace(1) %out, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  %old = atomicrmw umax ptr addrspace(1) %counter, i32 %x syncscope("wavefront") monotonic
  %result = bitcast i32 %old to float
  ret float %result
}
