; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; EXPECT: nothing

; Alpha-tested, normal-mapped surface with a shadow lookup after the kill.
define amdgpu_ps void @ps_foliage(i32 inreg %global, i32 inreg %table.lo, i32 inreg %prim, <2 x float> %ij) #0 {
entry:
  %pc = call i64 @llvm.amdgcn.s.getpc()
  %hi = and i64 %pc, -4294967296
  %lo = zext i32 %table.lo to i64
  %addr = or i64 %hi, %lo
  %table = inttoptr i64 %addr to ptr addrspace(4)
  %i = extractelement <2 x float> %ij, i64 0
  %j = extractelement <2 x float> %ij, i64 1
  %u.p = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %prim)
  %u.a = call float @llvm.amdgcn.interp.inreg.p10(float %u.p, float %i, float %u.p)
  %u = call float @llvm.amdgcn.interp.inreg.p2(float %u.p, float %j, float %u.a)
  %v.p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 0, i32 %prim)
  %v.a = call float @llvm.amdgcn.interp.inreg.p10(float %v.p, float %i, float %v.p)
  %v = call float @llvm.amdgcn.interp.inreg.p2(float %v.p, float %j, float %v.a)
  %albedo.d = load <8 x i32>, ptr addrspace(4) %table, align 32, !invariant.load !0
  %normal.p = getelementptr i8, ptr addrspace(4) %table, i64 32
  %normal.d = load <8 x i32>, ptr addrspace(4) %normal.p, align 32, !invariant.load !0
  %samp.p = getelementptr i8, ptr addrspace(4) %table, i64 96
  %samp = load <4 x i32>, ptr addrspace(4) %samp.p, align 16, !invariant.load !0
  %cb.p = getelementptr i8, ptr addrspace(4) %table, i64 112
  %cb = load <4 x i32>, ptr addrspace(4) %cb.p, align 16, !invariant.load !0
  %albedo = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %albedo.d, <4 x i32> %samp, i1 false, i32 0, i32 0)
  %n = call <2 x float> @llvm.amdgcn.image.sample.b.2d.v2f32.f32.f32(i32 3, float -0.5, float %u, float %v, <8 x i32> %normal.d, <4 x i32> %samp, i1 false, i32 0, i32 0)
  %cutoff = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %cb, i32 0, i32 0)
  %alpha = extractelement <4 x float> %albedo, i64 3
  %keep = fcmp oge float %alpha, %cutoff
  call void @llvm.amdgcn.kill(i1 %keep)
  %light = call <2 x float> @llvm.amdgcn.s.buffer.load.v2f32(<4 x i32> %cb, i32 16, i32 0)
  %nl = fmul reassoc nsz arcp contract afn <2 x float> %n, %light
  %nl.x = extractelement <2 x float> %nl, i64 0
  %nl.y = extractelement <2 x float> %nl, i64 1
  %ndotl = fadd reassoc nsz arcp contract afn float %nl.x, %nl.y
  %facing = fcmp ogt float %ndotl, 0.0
  br i1 %facing, label %shadow, label %shade

shadow:
  %su.p = call float @llvm.amdgcn.lds.param.load(i32 0, i32 1, i32 %prim)
  %su.a = call float @llvm.amdgcn.interp.inreg.p10(float %su.p, float %i, float %su.p)
  %su = call float @llvm.amdgcn.interp.inreg.p2(float %su.p, float %j, float %su.a)
  %sv.p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 1, i32 %prim)
  %sv.a = call float @llvm.amdgcn.interp.inreg.p10(float %sv.p, float %i, float %sv.p)
  %sv = call float @llvm.amdgcn.interp.inreg.p2(float %sv.p, float %j, float %sv.a)
  %sz.p = call float @llvm.amdgcn.lds.param.load(i32 2, i32 1, i32 %prim)
  %sz.a = call float @llvm.amdgcn.interp.inreg.p10(float %sz.p, float %i, float %sz.p)
  %sz = call float @llvm.amdgcn.interp.inreg.p2(float %sz.p, float %j, float %sz.a)
  %shadow.p = getelementptr i8, ptr addrspace(4) %table, i64 64
  %shadow.d = load <8 x i32>, ptr addrspace(4) %shadow.p, align 32, !invariant.load !0
  %vis = call float @llvm.amdgcn.image.sample.c.lz.2d.f32.f32(i32 1, float %sz, float %su, float %sv, <8 x i32> %shadow.d, <4 x i32> %samp, i1 false, i32 0, i32 0)
  %lit = call float @llvm.fmuladd.f32(float %vis, float %ndotl, float 0.125)
  br label %shade

shade:
  %k = phi float [ 0.125, %entry ], [ %lit, %shadow ]
  %r0 = extractelement <4 x float> %albedo, i64 0
  %g0 = extractelement <4 x float> %albedo, i64 1
  %b0 = extractelement <4 x float> %albedo, i64 2
  %r = fmul float %r0, %k
  %g = fmul float %g0, %k
  %b = fmul float %b0, %k
  %rg = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %r, float %g)
  %ba = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %b, float %alpha)
  %rg.f = bitcast <2 x half> %rg to float
  %ba.f = bitcast <2 x half> %ba to float
  call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %rg.f, float %ba.f, float poison, float poison, i1 true, i1 true)
  ret void
}

attributes #0 = { nounwind "InitialPSInputAddr"="2" "amdgpu-color-export"="1" "amdgpu-depth-export"="0" "denormal-fp-math-f32"="preserve-sign" }
!0 = !{}

declare <2 x half> @llvm.amdgcn.cvt.pkrtz(float, float)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare <2 x float> @llvm.amdgcn.image.sample.b.2d.v2f32.f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare float @llvm.amdgcn.image.sample.c.lz.2d.f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare float @llvm.amdgcn.interp.inreg.p10(float, float, float)
declare float @llvm.amdgcn.interp.inreg.p2(float, float, float)
declare void @llvm.amdgcn.kill(i1)
declare float @llvm.amdgcn.lds.param.load(i32, i32, i32)
declare float @llvm.amdgcn.s.buffer.load.f32(<4 x i32>, i32, i32)
declare <2 x float> @llvm.amdgcn.s.buffer.load.v2f32(<4 x i32>, i32, i32)
declare i64 @llvm.amdgcn.s.getpc()
declare float @llvm.fmuladd.f32(float, float, float)
