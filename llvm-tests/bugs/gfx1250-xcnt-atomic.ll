; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s
; A retry of the first store would replay the atomic behind it, which may only happen once.
; Right: s_wait_xcnt 0 between the plain store and the atomic.
; EXPECT: nothing
define amdgpu_cs void @count(ptr addrspace(1) %data, ptr addrspace(1) %hits, i32 %v) {
  store i32 %v, ptr addrspace(1) %data
  %o = atomicrmw add ptr addrspace(1) %hits, i32 %v syncscope("agent") monotonic
  ret void
}
