; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s
; A direct load is not ordered after the wave's own earlier LDS read, so even a wavefront fence needs a wait.
; Right: s_waitcnt lgkmcnt(0) between the ds_read and the direct load that replaces the same tile.
; EXPECT: warning unproved-wait in recycle on gfx942 from lds-dma-war-wavefront
define amdgpu_cs float @recycle(<4 x i32> inreg %buf, ptr addrspace(3) inreg %tile, i32 %off) {
  %p = getelementptr i8, ptr addrspace(3) %tile, i32 %off
  %x = load float, ptr addrspace(3) %p
  fence syncscope("wavefront") acq_rel
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) %tile, i32 4, i32 %off, i32 0, i32 0, i32 0)
  ret float %x
}
declare void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32>, ptr addrspace(3), i32, i32, i32, i32, i32)
