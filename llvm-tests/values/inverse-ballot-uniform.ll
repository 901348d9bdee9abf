; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1100
;
; GlobalISel takes a phi behind a branch on `inverse.ballot` for uniform.

define amdgpu_cs float @f(i32 inreg %x, i32 inreg %mask) {
entry:
  %is_chosen = call i1 @llvm.amdgcn.inverse.ballot.i32(i32 %mask)
  br i1 %is_chosen, label %join, label %other
other:
  %more = mul i32 %x, 5
  br label %join
join:
  %joined = phi i32 [ %x, %entry ], [ %more, %other ]
  %r = bitcast i32 %joined to float
  ret float %r
}
