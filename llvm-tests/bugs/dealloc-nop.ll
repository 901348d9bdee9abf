; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; gfx11 needs one idle instruction directly ahead of the VGPR release message.
; Right: s_nop 0 between the store and s_sendmsg sendmsg(MSG_DEALLOC_VGPRS).
; EXPECT: nothing
define amdgpu_cs void @finish(ptr addrspace(1) %out, i32 %v) {
  call void asm sideeffect "", "~{v200}"()
  store i32 %v, ptr addrspace(1) %out
  ret void
}
