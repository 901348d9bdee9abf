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

/// Accesses that lie side by side or overlap, which LLVM merges, splits and forwards.
#[rustfmt::skip]
pub const NEIGHBOURS: &[Shape] = &[
    shape(Stored, "getelementptr {T}, ptr addrspace(1) {cell}, i32 1; store {T} {ak}, ptr addrspace(1) $1; store {T} {ak2}, ptr addrspace(1) {cell}; \
                   getelementptr i8, ptr addrspace(1) {cell}, i32 1; load {|volatile} {T}, ptr addrspace(1) $4, align 1").with_memory(),
    shape(Stored, "store [4 x {T}] zeroinitializer, ptr addrspace(5) {stack}; getelementptr i8, ptr addrspace(5) {stack}, i32 {1|2|3}; \
                   store {T} {a}, ptr addrspace(5) $2, align 1; and i32 {x:i32}, 3; getelementptr i8, ptr addrspace(5) {stack}, i32 $4; \
                   load {T}, ptr addrspace(5) $5, align 1"),
    shape(Stored, "getelementptr {T}, ptr addrspace(5) {stack}, i32 1; store {T} {a}, ptr addrspace(5) {stack}; store {T} {ak}, ptr addrspace(5) $1; \
                   getelementptr i8, ptr addrspace(5) {stack}, i32 1; call void @llvm.memmove(ptr addrspace(5) $4, ptr addrspace(5) {stack}, i32 {bytes}, i1 false); \
                   and i32 {x:i32}, 1; getelementptr {T}, ptr addrspace(5) {stack}, i32 $6; load {T}, ptr addrspace(5) $7"),
    shape(Stored, "getelementptr {T}, ptr addrspace(5) {stack}, i32 3; or i32 {x:i32}, -2; getelementptr {T}, ptr addrspace(5) $1, i32 $2; \
                   getelementptr {T}, ptr addrspace(5) $3, i32 {-1|1}; store volatile {T} {a}, ptr addrspace(5) $4; load volatile {T}, ptr addrspace(5) $4"),
    shape(Only("<4 x i8>, <8 x i8>, <3 x i16>, <4 x half>, <3 x i32>, <4 x float>, <2 x i64>"), "store {T} {a}, ptr addrspace(5) {stack}; and i32 {x:i32}, {indices}; getelementptr {E}, ptr addrspace(5) {stack}, i32 $2; \
                   store {E} {ak:E}, ptr addrspace(5) $3, align 1; load {T}, ptr addrspace(5) {stack}"),
    shape(Words, "store {T} {a}, ptr addrspace(5) {stack}; load {|volatile} {H}, ptr addrspace(5) {stack}; {zext|sext} {H} $2 to {T}"),
    shape(Words, "trunc {T} {a} to {N}; store {|volatile} {N} $1, ptr addrspace(1) {cell}, align 1; load volatile {N}, ptr addrspace(1) {cell}, align 1; \
                  {zext|sext} {N} $3 to {T}").with_memory(),
    shape(Words, "store volatile {T} {x}, ptr addrspace(1) {cell}; fence syncscope(\"wavefront\") acq_rel; load {T}, ptr addrspace(1) {cell}; \
                  {and|or|xor} {T} $3, {mask}; store {T} $4, ptr addrspace(1) {cell}; {lshr|ashr} {T} $3, {shift}").with_memory(),
    shape(Stored, "getelementptr {T}, ptr addrspace(3) {tile}, i32 %lane; getelementptr {T}, ptr addrspace(3) {tile2}, i32 %lane; \
                   store {T} {a}, ptr addrspace(3) $1, align 1; store {T} {ak}, ptr addrspace(3) $2; \
                   select i1 {x:i1}, ptr addrspace(3) $1, ptr addrspace(3) $2; load {T}, ptr addrspace(3) $5, align 1").with_whole_group(),
    shape(Only("<2 x i16>, <2 x half>, <4 x i16>"), "getelementptr {T}, ptr addrspace(3) {tile}, i32 %lane; store volatile {T} {a}, ptr addrspace(3) $1; \
                   load {|volatile} {E}, ptr addrspace(3) $1; insertelement {T} {ak}, {E} $3, i32 {index}").with_whole_group(),
    shape(Stored, "and i32 {u:i32}, 240; getelementptr i8, ptr addrspace(4) %table, i32 $1; getelementptr i8, ptr addrspace(4) $2, i32 {1|2|4|1020|4096|1048576}; \
                   load {T}, ptr addrspace(4) $3, align 1").with_memory(),
    shape(Stored, "or i32 {x:i32}, -256; getelementptr i8, ptr addrspace(1) %in, i32 $1; getelementptr i8, ptr addrspace(1) $2, i32 {256|2048|4096|8388608}; \
                   load {T}, ptr addrspace(1) $3, align 1").with_memory(),
];

/// Each acts on a cell of the lane's own, and gives what the cell held.
#[rustfmt::skip]
pub const ATOMICS: &[Shape] = &[
    shape(Only("i8, i16, i32, i64"), "store {T} {x}, ptr addrspace(1) {cell}; cmpxchg ptr addrspace(1) {cell}, {T} {y}, {T} {ak} syncscope(\"agent\") monotonic monotonic; \
                   extractvalue {pair:B} $2, 0; extractvalue {pair:B} $2, 1; select i1 $4, {T} {k}, {T} $3").with_memory(),
    shape(Only("i8, i16, i32, i64"), "getelementptr {T}, ptr addrspace(3) {tile}, i32 %lane; store {T} {x}, ptr addrspace(3) $1; \
                   atomicrmw {add|sub|and|nand|or|min|umax|xchg|uinc_wrap|udec_wrap|usub_cond|usub_sat} ptr addrspace(3) $1, {T} {y} syncscope(\"workgroup\") monotonic; \
                   load {T}, ptr addrspace(3) $1; xor {T} $3, $4").with_whole_group(),
    shape(Only("i8, i16, i32, i64"), "store {T} {x}, ptr addrspace(5) {stack}; addrspacecast ptr addrspace(5) {stack} to ptr; addrspacecast ptr addrspace(1) {cell} to ptr; \
                   store {T} {x}, ptr $3; select i1 {x:i1}, ptr $2, ptr $3; atomicrmw {add|sub|min|umax|uinc_wrap|udec_wrap|usub_cond} ptr $5, {T} {y} monotonic; \
                   load {T}, ptr $5; xor {T} $6, $7").with_memory().on(On::since(Gfx9)),
    shape(Only("half, bfloat, float, double, <2 x half>, <2 x bfloat>"), "store {T} {x}, ptr addrspace(1) {cell}; \
                   atomicrmw {fadd|fsub|fmin|fmax|fminimum|fmaximum} ptr addrspace(1) {cell}, {T} {y} syncscope(\"agent\") monotonic").with_memory(),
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
