; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx950 -global-isel < %s
; EXPECT: error wrong-value in f on gfx950
;
; GlobalISel keeps a phi of two constants in an SGPR, behind a branch on a flag that each lane has its own of.

define amdgpu_cs void @f(ptr addrspace(1) %out, i1 %flag) {
entry:
  br i1 %flag, label %then, label %end

then:
  br label %end

end:
  %r = phi i32 [ 0, %entry ], [ 1, %then ]
  store i32 %r, ptr addrspace(1) %out
  ret void
}
