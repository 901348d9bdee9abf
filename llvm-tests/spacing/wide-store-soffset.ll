; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; A 16-byte buffer store with an SGPR offset, whose data is overwritten at once. It needs 1 wait state (LLVM 197267).
; EXPECT: warning missing-wait-state in store_sgpr_offset on gfx950 from wide-store-soffset
define amdgpu_kernel void @store_sgpr_offset(<4 x i32> %buffer, i32 %first, i32 %second) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = shl i32 %id, 4
  %x = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %buffer, i32 %at, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> %x, <4 x i32> %buffer, i32 %at, i32 %first, i32 0)
  %y = fmul <4 x float> %x, %x
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> %y, <4 x i32> %buffer, i32 %at, i32 %second, i32 0)
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32>, i32, i32, i32)
declare void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float>, <4 x i32>, i32, i32, i32)
