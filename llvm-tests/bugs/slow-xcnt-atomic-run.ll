; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s
; In an unbroken run of atomics only the first needs xcnt drained.
; Right: no s_wait_xcnt between the two atomics.
; EXPECT: note needless-wait in tally on gfx1250
define amdgpu_cs void @tally(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %v) {
  %x = atomicrmw add ptr addrspace(1) %a, i32 %v syncscope("agent") monotonic
  %y = atomicrmw add ptr addrspace(1) %b, i32 %v syncscope("agent") monotonic
  ret void
}
