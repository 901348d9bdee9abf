; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; Message 3, GS_DONE before gfx11, is MSG_DEALLOC_VGPRS here. LLVM pads only the one that it sends itself.
; Right: s_nop 0 directly before s_sendmsg.
; EXPECT: warning missing-nop in release on gfx1100 from sendmsg-dealloc-nop
define amdgpu_cs void @release(ptr addrspace(1) %out, i32 %v) {
  store i32 %v, ptr addrspace(1) %out
  call void @llvm.amdgcn.s.sendmsg(i32 3, i32 0)
  ret void
}
