; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; MSG_DEALLOC_VGPRS also gives up the wave's scratch, so it must not follow an unfinished scratch store.
; Right: no s_sendmsg before s_endpgm (or s_waitcnt_vscnt null, 0 ahead of it).
; EXPECT: nothing
define amdgpu_cs void @park(ptr addrspace(5) %slot, i32 %v) {
  call void asm sideeffect "", "~{v200}"()
  store i32 %v, ptr addrspace(5) %slot
  ret void
}
