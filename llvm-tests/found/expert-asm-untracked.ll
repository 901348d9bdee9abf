; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -amdgpu-expert-scheduling-mode < %s | FileCheck %s
; In expert mode a store must wait on va_vdst for its data. LLVM sees to that for its own VALU
; instructions, but not for a result of inline assembly.
; EXPECT: error missing-wait in publish on gfx1200 from expert-asm-untracked
; COUNTS: waitcnt 1 match

; CHECK: ASMEND
; CHECK-NEXT: global_store_b32
define amdgpu_cs void @publish(ptr addrspace(1) %out) {
  %seven = call i32 asm sideeffect "v_mov_b32 $0, 7", "=v"()
  store i32 %seven, ptr addrspace(1) %out
  ret void
}
