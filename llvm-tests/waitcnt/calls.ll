; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s | FileCheck %s --check-prefixes=CHECK,PACKED
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s | FileCheck %s --check-prefixes=CHECK,SPLIT
; A callee drains the counters on entry and before it returns, and so does a shader before its
; epilog. A caller waits only for the callee's address.
; EXPECT: nothing
; COUNTS: waitcnt 6 match

; CHECK-LABEL: callee:
; PACKED: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; SPLIT: s_wait_loadcnt_dscnt 0x0
; SPLIT: s_wait_kmcnt 0x0
; CHECK: global_load
; CHECK-NEXT: {{s_waitcnt vmcnt\(0\)|s_wait_loadcnt 0x0}}
; CHECK-NEXT: s_setpc_b64
define amdgpu_gfx i32 @callee(ptr addrspace(1) %from) {
  %value = load i32, ptr addrspace(1) %from
  ret i32 %value
}

; CHECK-LABEL: caller:
; CHECK: {{s_waitcnt lgkmcnt\(0\)|s_wait_kmcnt 0x0}}
; CHECK: s_swappc_b64
define amdgpu_cs void @caller(ptr addrspace(4) inreg %table) {
  %target = load ptr, ptr addrspace(4) %table
  call amdgpu_gfx void %target()
  ret void
}

; CHECK-LABEL: shader:
; CHECK: global_load
; CHECK-NEXT: {{s_waitcnt vmcnt\(0\)|s_wait_loadcnt 0x0}}
; CHECK-NEXT: return to shader part epilog
define amdgpu_cs float @shader(ptr addrspace(1) %from) {
  %value = load float, ptr addrspace(1) %from
  ret float %value
}
