//! Shapes that take a value through memory.

use super::Gives::*;
use super::{Shape, shape};
use crate::generate::random::target::On;
use crate::gpu::Generation::*;

#[rustfmt::skip]
pub const ROUND_TRIPS: &[Shape] = &[
    // An array on the stack, which LLVM may turn into a vector.
    shape(Stored, "getelementptr {T}, ptr addrspace(5) {stack}, i32 1; getelementptr {T}, ptr addrspace(5) {stack}, i32 2; \
                   getelementptr {T}, ptr addrspace(5) {stack}, i32 3; store {T} {a}, ptr addrspace(5) {stack}; \
                   store {T} {ak}, ptr addrspace(5) $1; store {T} {k}, ptr addrspace(5) $2; store {T} {a}, ptr addrspace(5) $3; \
                   and i32 {x:i32}, 3; getelementptr {T}, ptr addrspace(5) {stack}, i32 $8; load {|||volatile} {T}, ptr addrspace(5) $9"),
    shape(Stored, "store [4 x {T}] zeroinitializer, ptr addrspace(5) {stack}; and i32 {x:i32}, 3; getelementptr {T}, ptr addrspace(5) {stack}, i32 $2; \
                   store {T} {a}, ptr addrspace(5) $3; getelementptr {T}, ptr addrspace(5) {stack}, i32 {0|1|3}; load {T}, ptr addrspace(5) $5"),
    shape(Stored, "store {T} {a}, ptr addrspace(5) {stack}; store i8 {ak:i8}, ptr addrspace(5) {stack}; load {T}, ptr addrspace(5) {stack}"),
    shape(Stored, "call void @llvm.memset(ptr addrspace(5) {stack}, i8 {ak:i8}, i32 {bytes}, i1 false); load {T}, ptr addrspace(5) {stack}"),
    shape(Stored, "store {T} {a}, ptr addrspace(5) {stack}; call void @llvm.memcpy(ptr addrspace(1) {cell}, ptr addrspace(5) {stack}, i32 {bytes}, i1 false); \
                   load {T}, ptr addrspace(1) {cell}").with_memory(),
    shape(Stored, "addrspacecast ptr addrspace(5) {stack} to ptr; addrspacecast ptr addrspace(1) {cell} to ptr; select i1 {x:i1}, ptr $1, ptr $2; \
                   store {T} {a}, ptr $3; load volatile {T}, ptr $3").with_memory().on(On::since(Gfx9)),
    shape(Only("i8, i16, i32, i64"), "store {T} {x}, ptr addrspace(1) {cell}; atomicrmw {add|sub|and|nand|or|xor|max|umin|xchg|uinc_wrap|udec_wrap|usub_sat} \
                   ptr addrspace(1) {cell}, {T} {ak} syncscope(\"agent\") monotonic").with_memory(),
    // Buffers, also through fat pointers, whose aggregates LLVM splits by itself.
    shape(Stored, "addrspacecast ptr addrspace(8) {buffer} to ptr addrspace(7); getelementptr [2 x {T}], ptr addrspace(7) $1, i32 %lane; \
                   load [2 x {T}], ptr addrspace(7) $2; extractvalue [2 x {T}] $3, {0|1|1}").with_memory(),
    shape(Only("i8, i16, i32, half, <2 x half>, <2 x i32>, <4 x float>"), "and i32 {x:i32}, 1008; add i32 $1, {0|16|4096|65536}; \
                   call {T} @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) {buffer}, i32 $2, i32 {0|0|64}, i32 0)").with_memory(),
    // Empty inline assembly, which makes LLVM move or spill what is alive.
    shape(Only("i32, float, i64, <4 x i32>"), "call {T} asm sideeffect \"\", \"=v,0\"({T} {a})"),
    shape(Integers, "add {T} {a}, {ak}; call void asm sideeffect \"\", \"{clobbers}\"(); xor {T} $1, {a}"),
];

const ASYNC_MARKS: &str = "declare void @llvm.amdgcn.asyncmark()\ndeclare void @llvm.amdgcn.wait.asyncmark(i16)\n\
    declare void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)\n";

/// Each ends with a barrier or uses only the wave's own part of its tiles, so that it may stand in a loop.
#[rustfmt::skip]
pub const PIPELINES: &[Shape] = &[
    shape(Stored, "getelementptr {T}, ptr addrspace(3) {tile}, i32 %lane; store {T} {a}, ptr addrspace(3) $1; \
                   fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire; \
                   lshr i32 %lane, {1|2|6}; getelementptr {T}, ptr addrspace(3) {tile}, i32 $6; load {T}, ptr addrspace(3) $7; \
                   fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire").with_whole_group(),
    shape(Only("i32, float"), "call i32 @llvm.amdgcn.readfirstlane(i32 %lane); getelementptr i32, ptr addrspace(3) {tile}, i32 $1; shl i32 %lane, 2; \
                   call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) {buffer}, ptr addrspace(3) $2, i32 4, i32 $3, i32 {0|64}, i32 0, i32 0); \
                   fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire; \
                   lshr i32 %lane, 1; getelementptr i32, ptr addrspace(3) {tile}, i32 $8; load {T}, ptr addrspace(3) $9; \
                   fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire")
        .with_whole_group().on(On::between(Gfx9, Gfx10)),
    shape(Only("i32"), "call i32 @llvm.amdgcn.readfirstlane(i32 %lane); getelementptr i32, ptr addrspace(3) {tile}, i32 $1; \
                   getelementptr i32, ptr addrspace(3) {tile2}, i32 $1; getelementptr i32, ptr addrspace(1) %in, i32 %lane; \
                   call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) $4, ptr addrspace(3) $2, i32 4, i32 0, i32 0); \
                   call void @llvm.amdgcn.asyncmark(); call void @llvm.{donothing|amdgcn.asyncmark}(); \
                   call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) $4, ptr addrspace(3) $3, i32 4, i32 0, i32 0); \
                   call void @llvm.amdgcn.asyncmark(); xor i32 {a}, {k}; call void @llvm.amdgcn.wait.asyncmark(i16 1); \
                   getelementptr i32, ptr addrspace(3) {tile}, i32 %lane; load i32, ptr addrspace(3) $12; call void @llvm.amdgcn.wait.asyncmark(i16 0); \
                   getelementptr i32, ptr addrspace(3) {tile2}, i32 %lane; load i32, ptr addrspace(3) $15; mul i32 $13, $16; add i32 $17, $10; \
                   fence syncscope(\"workgroup\") acq_rel")
        .with_whole_group().on(On::between(Gfx9, Gfx10)).since(23, ASYNC_MARKS),
];
