; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; EXPECT: warning doubtful-value in f on gfx600
;
; A select on `fcmp ole` becomes `v_min_legacy_f32`, which by the manual's `<` picks the other of two zeros.

define float @f(float %a, float %b) {
  %is_less = fcmp ole float %a, %b
  %r = select i1 %is_less, float %a, float %b
  ret float %r
}
