//! Shapes in which the lanes of a wave work together. What they read from a lane that is not
//! active is not defined.

use super::Gives::*;
use super::{Shape, shape};
use crate::generate::random::target::On;
use crate::gpu::Generation::*;

#[rustfmt::skip]
pub const CROSS_LANE: &[Shape] = &[
    shape(Only("i16, i32, i64, half, float, double, <2 x i16>, <3 x i32>"), "call {T} @llvm.amdgcn.readfirstlane({T} {x})"),
    shape(Only("i32, i64, float"), "and i32 {u:i32}, 31; call {T} @llvm.amdgcn.readlane({T} {a}, i32 $1)").with_memory().may_be_poison(),
    shape(Only("i32, i64"), "and i32 {u:i32}, 31; call {T} @llvm.amdgcn.writelane({T} {u2}, i32 $1, {T} {a})").with_memory(),
    shape(Only("i32"), "call {wave} @llvm.amdgcn.ballot(i1 {x:i1}); call {wave} @llvm.{ctpop|bitreverse}({wave} $1); zext {wave} $2 to i128; trunc i128 $3 to i32"),
    shape(Only("i1"), "call {wave} @llvm.amdgcn.ballot(i1 {x:i1}); icmp {eq|ne} {wave} $1, 0"),
    shape(Only("i32"), "call i32 @llvm.amdgcn.mbcnt.{lo|hi}(i32 {ak}, i32 {ak2})"),
    shape(Only("i32, i64"), "call {T} @llvm.amdgcn.wave.reduce.{add|sub|min|max|umin|umax|and|or|xor}({T} {x}, i32 {0|1|2})").on(On::since(Gfx9)),
    shape(Only("i32"), "call i32 @llvm.amdgcn.ds.bpermute(i32 {x}, i32 {a})").on(On::since(Gfx8)).may_be_poison(),
    shape(Only("i32"), "call i32 @llvm.amdgcn.ds.swizzle(i32 {a}, i32 {1055|32945|16415})").may_be_poison(),
    // DPP, which LLVM folds into the instruction that uses it.
    shape(Only("i32, i64"), "call {T} @llvm.amdgcn.update.dpp({T} {ak}, {T} {a}, i32 {177|27|257|273|290|320}, i32 {15|15|5}, i32 {15|15|15|3}, i1 {true|false}); \
                             {add|sub|and|or|xor|mul} {T} $1, {ak2}").on(On::since(Gfx8)).may_be_poison(),
    shape(Only("i32"), "call i32 @llvm.amdgcn.update.dpp(i32 {k}, i32 {a}, i32 {177|257|273}, i32 {15|5}, i32 15, i1 {true|false}); \
                        call i32 @llvm.{smin|smax|umin|umax|uadd.sat|usub.sat}(i32 {b}, i32 $1)").on(On::since(Gfx8)).may_be_poison(),
    shape(Only("float"), "call float @llvm.amdgcn.update.dpp(float {k}, float {a}, i32 {177|257|273}, i32 15, i32 15, i1 {true|false}); \
                          {fadd|fsub|fmul} float $1, {ak}; call float @llvm.amdgcn.fmed3(float $2, float 0.0, float {1.0|2.0})").on(On::since(Gfx8)).may_be_poison(),
    shape(Only("i32"), "call i32 @llvm.amdgcn.permlane{|x}16(i32 {a}, i32 {b}, i32 {k}, i32 {k2}, i1 false, i1 {true|false})").on(On::since(Gfx10)).may_be_poison(),
    shape(Only("i32, i64, float"), "call {T} @llvm.amdgcn.mov.dpp8({T} {a}, i32 {1|342391|16434824})").on(On::since(Gfx10)).may_be_poison(),
    shape(Any, "trunc i64 {u:i64} to i63; zext i63 $1 to i128; trunc i128 $2 to {wave}; call i1 @llvm.amdgcn.inverse.ballot({wave} $3); \
                select i1 $4, {T} {a}, {T} {ak}").with_memory(),
    shape(Only("i32"), "call i32 @llvm.amdgcn.set.inactive(i32 {x}, i32 {k}); {lshr|ashr|shl} i32 $1, {shift}; \
                        call i32 @llvm.amdgcn.update.dpp(i32 0, i32 $2, i32 {177|27|273}, i32 15, i32 15, i1 false); {add|or|xor} i32 $3, $2; \
                        call i32 @llvm.amdgcn.strict.wwm(i32 $4)").on(On::since(Gfx8)),
];

const CDNA: On = On::between(Gfx90a, Gfx942);

/// The second operand of each last step may hold a branch, which then lies between a product and its use.
#[rustfmt::skip]
pub const MATRICES: &[Shape] = &[
    shape(Only("<4 x float>"), "call {T} @llvm.amdgcn.mfma.f32.{4x4x1|16x16x4}f32(float {a:float}, float {b:float}, {T} {ak}, i32 0, i32 0, i32 0)").on(CDNA).with_whole_group(),
    shape(Only("float"), "call <4 x float> @llvm.amdgcn.mfma.f32.{4x4x4|16x16x16}f16(<4 x half> {a:<4 x half>}, <4 x half> {b:<4 x half>}, <4 x float> {ak:<4 x float>}, i32 0, i32 0, i32 0); \
                          extractelement <4 x float> $1, i32 {0|3}; {fadd|fmul} float $2, {c}").on(CDNA).with_whole_group(),
    shape(Only("float"), "call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float {a}, float {b}, <16 x float> zeroinitializer, i32 0, i32 0, i32 0); \
                          extractelement <16 x float> $1, i32 {0|15}; {fadd|fmul} float $2, {c}").on(CDNA).with_whole_group(),
    shape(Only("<4 x double>"), "call {T} @llvm.amdgcn.mfma.f64.16x16x4f64(double {a:double}, double {b:double}, {T} {ak}, i32 0, i32 0, i32 0)").on(CDNA).with_whole_group(),
    shape(Only("<8 x float>"), "call {T} @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> {a:<8 x half>}, <8 x half> {b:<8 x half>}, {T} {ak}); \
                                {fadd|fmul} {T} $1, {c}").on(On::only(Gfx12)).wave32().with_whole_group(),
    shape(Only("<8 x float>"), "call {T} @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 false, <16 x half> {a:<16 x half>}, i1 false, <16 x half> {b:<16 x half>}, i16 0, {T} {ak}, i1 false, i1 false); \
                                {fadd|fmul} {T} $1, {c}").on(On::only(Gfx1250)).with_whole_group(),
    shape(Only("float"), "call <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32(i1 false, <2 x float> {a:<2 x float>}, i1 false, <2 x float> {b:<2 x float>}, i16 0, <8 x float> {ak:<8 x float>}, i1 false, i1 false); \
                          extractelement <8 x float> $1, i32 {0|7}; call float @llvm.amdgcn.{rcp|sqrt|fract}(float $2); fadd float $3, {c}").on(On::only(Gfx1250)).with_whole_group(),
];
