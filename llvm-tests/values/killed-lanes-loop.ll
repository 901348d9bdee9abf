; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; A loop that only a kill can end goes on with no lanes, if the wave has live lanes elsewhere.

define amdgpu_ps float @f(i32 %x) {
entry:
  %stays = icmp ult i32 %x, 100
  br i1 %stays, label %end, label %again

again:
  call void @llvm.amdgcn.kill(i1 false)
  br label %again

end:
  ret float 1.0
}
