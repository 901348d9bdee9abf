; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 < %s
; LLVM 23 adds the lanes of each row, but joins the two rows with v_sub_f32 and then negates that.
; The result is the first row's sum less the second's. LLVM 22 loops over the lanes, and is right.
; EXPECT: nothing

define float @negated_sum(float %x) {
  %r = call float @llvm.amdgcn.wave.reduce.fsub.f32(float %x, i32 2)
  ret float %r
}
