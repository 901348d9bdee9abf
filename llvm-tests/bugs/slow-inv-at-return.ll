; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; global_inv counts on loadcnt but writes no register, so a return need not wait for it.
; Right: no s_wait_loadcnt between global_inv and s_setpc_b64.
; EXPECT: nothing
define i32 @peek(ptr addrspace(1) %flag) {
  %f = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  ret i32 %f
}
