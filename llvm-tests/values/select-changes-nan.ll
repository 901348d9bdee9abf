; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1201
;
; GlobalISel turns a select into v_maximum_f32, which gives another NaN than the one that was selected.

define i32 @f(i32 %bits) {
  %x = bitcast i32 %bits to float
  %c = fcmp ugt float %x, 1.0
  %r = select i1 %c, float %x, float 1.0
  %o = bitcast float %r to i32
  ret i32 %o
}
