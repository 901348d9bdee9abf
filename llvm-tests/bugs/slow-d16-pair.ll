; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16 < %s
; Two 16-bit loads of the same kind into the two halves of one VGPR return in order.
; Right: no wait between the two LDS loads.
; EXPECT: note needless-wait in halves on gfx1100
define amdgpu_ps half @halves(ptr addrspace(3) %a, ptr addrspace(3) %b) {
  %x = load half, ptr addrspace(3) %a
  %y = load half, ptr addrspace(3) %b
  %s = fmul half %x, %y
  ret half %s
}
