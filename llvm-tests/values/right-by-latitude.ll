; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < %s
; EXPECT: nothing
; COUNTS: values 4 passed
;
; Right code that a stricter reading of the IR, or of how a shader starts, would take for wrong.

; The first sum may overflow, where the fused multiply-add does not.
define half @doubles_and_adds(half %a, half %b) {
  %twice = fadd contract half %a, %a
  %r = fadd contract half %twice, %b
  ret half %r
}

; Its wave's offset in scratch is in s5.
define amdgpu_hs float @hull_with_scratch(float %x) {
  %slot = alloca float, addrspace(5)
  store volatile float %x, ptr addrspace(5) %slot
  %r = load volatile float, ptr addrspace(5) %slot
  ret float %r
}
