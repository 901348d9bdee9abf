; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; EXPECT: warning doubtful-instruction in f on gfx900
;
; A store of one channel is printed with all four registers of its data, which the assembler refuses.

define amdgpu_cs void @f(<8 x i32> inreg %image, <4 x float> %colour, i32 %x) {
  call void @llvm.amdgcn.image.store.1d.v4f32.i32(<4 x float> %colour, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}
