; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1100
;
; GlobalISel takes the second 16-bit element of a uniform pair from the lower half of its SGPR.

define amdgpu_cs <2 x i32> @f(<2 x i16> inreg %pair) {
  %low = and <2 x i16> %pair, splat (i16 255)
  %wide = zext <2 x i16> %low to <2 x i32>
  %r = shl <2 x i32> %wide, splat (i32 3)
  ret <2 x i32> %r
}
