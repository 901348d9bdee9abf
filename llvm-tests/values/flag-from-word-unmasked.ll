; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel < %s
; EXPECT: nothing
;
; In LLVM 23, GlobalISel tests the whole of a uniform word that is truncated to a flag, not its lowest bit.

define amdgpu_cs float @f(i32 inreg %word, float %x, float %y) {
  %is_odd = trunc i32 %word to i1
  %r = select i1 %is_odd, float %x, float %y
  ret float %r
}
