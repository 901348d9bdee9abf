; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; EXPECT: nothing
; COUNTS: values 1 passed
;
; The stack lies above the room in which the driver saves dynamic VGPRs, which the scratch size leaves out.

define amdgpu_cs float @f(float %x) "amdgpu-dynamic-vgpr-block-size"="32" {
  %stack = alloca float, addrspace(5)
  store volatile float %x, ptr addrspace(5) %stack
  %r = load volatile float, ptr addrspace(5) %stack
  ret float %r
}
