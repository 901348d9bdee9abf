; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; On gfx1200 a system-scope store may not be issued while earlier memory accesses are in flight.
; Right: s_wait_storecnt 0 between the plain store and the scope:SCOPE_SYS one.
; EXPECT: nothing
define amdgpu_cs void @doorbell(ptr addrspace(1) %data, ptr addrspace(1) %bell, i32 %v) {
  store i32 %v, ptr addrspace(1) %data
  store volatile i32 %v, ptr addrspace(1) %bell
  ret void
}
