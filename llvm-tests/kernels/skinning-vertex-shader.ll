; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx600 < %s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx803 < %s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1030 < %s
; EXPECT: nothing

; Hardware VS: formatted vertex fetch, a bone loop with divergent s.buffer.load offsets, stream-out, exports.
define amdgpu_vs void @vs_skinning(ptr addrspace(6) inreg %vbs, <4 x i32> inreg %bones, <4 x i32> inreg %xfb, i32 inreg %base, i32 inreg %nbones, i32 %vertex) #0 {
main_body:
  %index = add i32 %vertex, %base
  %vb0 = load <4 x i32>, ptr addrspace(6) %vbs, align 16, !invariant.load !0
  %vb1.p = getelementptr inbounds <4 x i32>, ptr addrspace(6) %vbs, i32 1
  %vb1 = load <4 x i32>, ptr addrspace(6) %vb1.p, align 16, !invariant.load !0
  %vb2.p = getelementptr inbounds <4 x i32>, ptr addrspace(6) %vbs, i32 2
  %vb2 = load <4 x i32>, ptr addrspace(6) %vb2.p, align 16, !invariant.load !0
  %pos = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %vb0, i32 %index, i32 0, i32 0, i32 0)
  %uv = call <2 x float> @llvm.amdgcn.struct.buffer.load.format.v2f32(<4 x i32> %vb1, i32 %index, i32 0, i32 0, i32 0)
  %ids = call i32 @llvm.amdgcn.struct.buffer.load.i32(<4 x i32> %vb2, i32 %index, i32 0, i32 0, i32 0)
  %weights = call <4 x float> @llvm.amdgcn.struct.buffer.load.v4f32(<4 x i32> %vb2, i32 %index, i32 4, i32 0, i32 0)
  br label %bone

bone:
  %k = phi i32 [ 0, %main_body ], [ %k1, %bone ]
  %sum = phi <4 x float> [ zeroinitializer, %main_body ], [ %sum1, %bone ]
  %shift = shl i32 %k, 3
  %id = call i32 @llvm.amdgcn.ubfe.i32(i32 %ids, i32 %shift, i32 8)
  %off = shl i32 %id, 5
  %off1 = or i32 %off, 16
  %scale = call <4 x float> @llvm.amdgcn.s.buffer.load.v4f32(<4 x i32> %bones, i32 %off, i32 0)
  %move = call <4 x float> @llvm.amdgcn.s.buffer.load.v4f32(<4 x i32> %bones, i32 %off1, i32 0)
  %moved = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %pos, <4 x float> %scale, <4 x float> %move)
  %w = extractelement <4 x float> %weights, i32 %k
  %w1 = insertelement <4 x float> poison, float %w, i64 0
  %w4 = shufflevector <4 x float> %w1, <4 x float> poison, <4 x i32> zeroinitializer
  %sum1 = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %moved, <4 x float> %w4, <4 x float> %sum)
  %k1 = add nuw i32 %k, 1
  %more = icmp ult i32 %k1, %nbones
  br i1 %more, label %bone, label %out

out:
  call void @llvm.amdgcn.struct.buffer.store.v4f32(<4 x float> %sum1, <4 x i32> %xfb, i32 %vertex, i32 0, i32 0, i32 3)
  %x = extractelement <4 x float> %sum1, i64 0
  %y = extractelement <4 x float> %sum1, i64 1
  %z = extractelement <4 x float> %sum1, i64 2
  %pw = extractelement <4 x float> %sum1, i64 3
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %y, float %z, float %pw, i1 true, i1 false)
  %density = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %bones, i32 8192, i32 0)
  %depth = fmul float %z, %density
  %fog = call float @llvm.exp2.f32(float %depth)
  %u = extractelement <2 x float> %uv, i64 0
  %v = extractelement <2 x float> %uv, i64 1
  call void @llvm.amdgcn.exp.f32(i32 32, i32 7, float %u, float %v, float %fog, float poison, i1 false, i1 false)
  ret void
}

attributes #0 = { nounwind "amdgpu-32bit-address-high-bits"="0xffff8000" "denormal-fp-math-f32"="preserve-sign" }
!0 = !{}

declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
declare float @llvm.amdgcn.s.buffer.load.f32(<4 x i32>, i32, i32)
declare <4 x float> @llvm.amdgcn.s.buffer.load.v4f32(<4 x i32>, i32, i32)
declare <2 x float> @llvm.amdgcn.struct.buffer.load.format.v2f32(<4 x i32>, i32, i32, i32, i32)
declare <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32>, i32, i32, i32, i32)
declare i32 @llvm.amdgcn.struct.buffer.load.i32(<4 x i32>, i32, i32, i32, i32)
declare <4 x float> @llvm.amdgcn.struct.buffer.load.v4f32(<4 x i32>, i32, i32, i32, i32)
declare void @llvm.amdgcn.struct.buffer.store.v4f32(<4 x float>, <4 x i32>, i32, i32, i32, i32)
declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
declare float @llvm.exp2.f32(float)
declare <4 x float> @llvm.fmuladd.v4f32(<4 x float>, <4 x float>, <4 x float>)
