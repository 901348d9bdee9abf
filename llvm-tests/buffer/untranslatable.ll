; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; GlobalISel gives up halfway through this function, and what it leaves must not pass for all of it.
; EXPECT: warning unchecked in narrow on gfx900
; COUNTS: buffer 1 unchecked

define void @narrow(ptr addrspace(8) inreg %buffer, float %wide) strictfp {
  %value = call half @llvm.experimental.constrained.fptrunc.f16.f32(float %wide, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  call void @llvm.amdgcn.raw.ptr.buffer.store.f16(half %value, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0) strictfp
  ret void
}
