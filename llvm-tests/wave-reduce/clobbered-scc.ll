; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s | FileCheck %s
; LLVM puts the reduction between the compare and the select. The compare is then dead, and goes.
; EXPECT: error clobbered-scc in select_after_add on gfx1030 from reduce-clobbers-scc
; COUNTS: wave-reduce 2 match

; CHECK-LABEL: select_after_add:
; CHECK-NOT: s_cmp
; CHECK: s_bcnt1_i32_b32
; CHECK-NOT: s_cmp
; CHECK: s_cselect_b32
define amdgpu_kernel void @select_after_add(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %x) {
  %less = icmp ult i32 %a, %b
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %x, i32 0)
  %chosen = select i1 %less, i32 %sum, i32 %b
  store i32 %chosen, ptr addrspace(1) %out
  ret void
}

; A uniform minimum is only a copy, which leaves SCC alone.
; CHECK-LABEL: select_after_min:
; CHECK: s_cmp_lt_u32
define amdgpu_kernel void @select_after_min(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %x) {
  %less = icmp ult i32 %a, %b
  %least = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %x, i32 0)
  %chosen = select i1 %less, i32 %least, i32 %b
  store i32 %chosen, ptr addrspace(1) %out
  ret void
}
