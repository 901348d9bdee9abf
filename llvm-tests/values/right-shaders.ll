; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx803 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel < %s
; EXPECT: nothing
; COUNTS: values 21 passed
;
; Right shaders. Only one is a pixel shader, as PAL's metadata describes the inputs of one.

; LLVM drops the use of %unused, and gives it no register. A demoted lane goes on as a helper.
define amdgpu_ps void @pixel(i32 inreg %primitive, i32 %unused, <2 x float> %place, float %alpha) {
  %zero = and i32 %unused, 0
  %i = extractelement <2 x float> %place, i32 0
  %j = extractelement <2 x float> %place, i32 1
  %part = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 2, i32 %primitive)
  %smooth = call float @llvm.amdgcn.interp.p2(float %part, float %j, i32 1, i32 2, i32 %primitive)
  %flat = call float @llvm.amdgcn.interp.mov(i32 2, i32 0, i32 3, i32 %primitive)
  %is_seen = fcmp ogt float %alpha, 0.0
  call void @llvm.amdgcn.wqm.demote(i1 %is_seen)
  %bits = bitcast float %alpha to i32
  %beside = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 85, i32 15, i32 15, i1 true)
  %whole = call i32 @llvm.amdgcn.wqm.i32(i32 %beside)
  %neighbour = bitcast i32 %whole to float
  call void @llvm.amdgcn.exp.f32(i32 0, i32 7, float %smooth, float %flat, float %neighbour, float poison, i1 true, i1 true)
  ret void
}

define amdgpu_vs float @table_beside_code(i32 inreg %global, i32 inreg %low) {
  %pc = call i64 @llvm.amdgcn.s.getpc()
  %high = and i64 %pc, -4294967296
  %wide = zext i32 %low to i64
  %address = or i64 %high, %wide
  %table = inttoptr i64 %address to ptr addrspace(4)
  %r = load float, ptr addrspace(4) %table
  ret float %r
}

; LLVM takes the address for the same in all lanes.
define amdgpu_vs float @short_pointer(ptr addrspace(6) inreg %table, i32 %index) "amdgpu-32bit-address-high-bits"="0xffff8000" {
  %entry = getelementptr inbounds float, ptr addrspace(6) %table, i32 %index
  %r = load float, ptr addrspace(6) %entry
  ret float %r
}

define amdgpu_gs void @chooses_lanes(i32 inreg %counts, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)
  store i32 7, ptr addrspace(1) %out
  ret void
}

define amdgpu_cs void @writes_image(<8 x i32> inreg %image, i32 %x, <2 x float> %colour) {
  call void @llvm.amdgcn.image.store.1d.v2f32.i32(<2 x float> %colour, i32 5, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}

define amdgpu_cs float @swaps_in_image(<8 x i32> inreg %image, i32 %x, i32 %new, i32 %expected) {
  %old = call i32 @llvm.amdgcn.image.atomic.cmpswap.1d.i32.i32(i32 %new, i32 %expected, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %r = bitcast i32 %old to float
  ret float %r
}

define amdgpu_cs void @reads_halves(<8 x i32> inreg %image, i32 %x, ptr addrspace(1) %out) {
  %r = call <4 x half> @llvm.amdgcn.image.load.1d.v4f16.i32(i32 15, i32 %x, <8 x i32> %image, i32 0, i32 0)
  store <4 x half> %r, ptr addrspace(1) %out
  ret void
}
