; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; `lds_param_load` runs in whole quads, so it also writes lanes that did not take the branch. The phi
; keeps their value in that very register.
; EXPECT: error wrong-value in pick on gfx1100

define amdgpu_ps float @pick(float %x, i32 %choice) {
entry:
  %own = fmul float %x, %x
  %takes = icmp ne i32 %choice, 0
  br i1 %takes, label %arm, label %join
arm:
  %loaded = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 0)
  br label %join
join:
  %result = phi float [ %own, %entry ], [ %loaded, %arm ]
  ret float %result
}
