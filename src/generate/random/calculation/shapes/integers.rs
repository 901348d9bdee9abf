//! Shapes for integers, and for vectors of any kind.

use super::Gives::*;
use super::{Shape, shape};
use crate::generate::random::target::On;
use crate::gpu::Generation::*;

#[rustfmt::skip]
pub const COMMON: &[Shape] = &[
    shape(Integers, "{add|add|sub|mul} {wrap} {T} {a}, {ak}"),
    shape(Integers, "{and|or|xor} {T} {a}, {ak}"),
    shape(Integers, "and {T} {a}, {mask}"),
    shape(Integers, "{shl|lshr|ashr} {T} {a}, {shift}"),
    shape(Integers, "{zext|sext} {N} {a:N} to {T}"),
    shape(Integers, "trunc {W} {a:W} to {T}"),
    shape(Flags, "icmp {icmp} {I} {a:I}, {ak:I}"),
    shape(Flags, "fcmp {fast} {fcmp} {F} {a:F}, {ak:F}"),
    shape(Any, "select {B} {a:B}, {T} {ak}, {T} {ak2}"),
    shape(Any, "bitcast {R} {a:R} to {T}"),
];

#[rustfmt::skip]
pub const BITS: &[Shape] = &[
    shape(Integers, "and {T} {x}, {amounts}; {shl|lshr|ashr} {T} {ak}, $1"),
    shape(Integers, "{lshr|ashr} {T} {a}, {shift}; and {T} $1, {mask}"),
    shape(Integers, "and {T} {a}, {mask}; {shl|lshr|ashr} {T} $1, {shift}"),
    shape(Integers, "shl {T} {a}, {shift}; {ashr|lshr} {T} $1, {shift2}"),
    shape(Integers, "shl {T} {a}, {shift}; ashr {T} $1, {shift}"),
    shape(Integers, "and {T} {x}, {amounts}; shl {T} {1}, $1; add {T} $2, {-1}; lshr {T} {a}, {shift}; and {T} $4, $3"),
    shape(Integers, "trunc {T} {a} to {N}; {zext|sext} {N} $1 to {T}"),
    // A narrow operation whose result is widened and used, as SDWA and the 16-bit instructions do it.
    shape(Integers, "{shl|lshr|ashr} {H} {a:H}, {shift:H}; {zext|sext} {H} $1 to {T}; {add|or|and|xor|mul|sub} {T} $2, {b}"),
    shape(Integers, "{add|sub|mul|and} {N} {a:N}, {ak:N}; {zext|sext} {N} $1 to {T}; {add|or|xor} {T} $2, {b}"),
    shape(Integers, "zext {H} {a:H} to {T}; {zext|sext} {H} {ak:H} to {T}; shl {T} $2, {half}; {or|add|xor} {T} $1, $3"),
    shape(Integers, "{lshr|ashr} {W} {a:W}, {shift:W}; trunc {W} $1 to {T}"),
    // Bytes that change places, and the selection of bits.
    shape(Words, "{shl|lshr|ashr} {T} {a}, {shift}; and {T} $1, {mask}; {lshr|shl} {T} {b}, {shift2}; and {T} $3, {mask2}; or {T} $2, $4"),
    shape(Integers, "and {T} {a}, {ak}; xor {T} {ak}, {-1}; and {T} {b}, $2; {or|xor|add} {T} $1, $3"),
    shape(Integers, "xor {T} {a}, {b}; and {T} $1, {ak}; xor {T} $2, {b}"),
    shape(Integers, "xor {T} {a}, {-1}; {and|or|xor} {T} $1, {b}"),
    shape(Integers, "{and|or|xor} {T} {a}, {b}; {or|xor|and} {T} $1, {c}; {xor|and|or} {T} {$1|$2}, {a}; \
                     {and|xor|or} {T} $3, {$2|$1}"),
    shape(Integers, "{and|or|xor} {T} {a}, {b}; {or|xor|and} {T} $1, {c}; {xor|and|or} {T} $2, {c}; \
                     {and|xor|or} {T} $3, {$1|$2}; {or|and|xor} {T} $4, {$1|$2|$3}"),
    shape(Integers, "call {T} @llvm.{fshl|fshr}({T} {a}, {T} {ak}, {T} {ak2})"),
    shape(Integers, "call {T} @llvm.{fshl|fshr}({T} {a}, {T} {a}, {T} {shift})"),
    shape(Integers, "call {T} @llvm.{ctpop|bitreverse}({T} {a})"),
    shape(Only("i16, i32, i48, i64, <2 x i16>, <2 x i32>"), "call {T} @llvm.bswap({T} {a})"),
    shape(Integers, "call {T} @llvm.{ctlz|cttz|abs}({T} {a}, i1 false)"),
    shape(Integers, "call {T} @llvm.{ctlz|cttz}({T} {a}, i1 true); icmp eq {T} {a}, {0}; select {B} $2, {T} {k}, {T} $1"),
    shape(Flags, "and {I} {a:I}, {mask:I}; icmp {eq|ne} {I} $1, {0:I}"),
    shape(Flags, "icmp {icmp} {I} {a:I}, {ak:I}; icmp {icmp2} {I} {a:I}, {ak2:I}; {and|or|xor} {T} $1, $2"),
];

#[rustfmt::skip]
pub const ARITHMETIC: &[Shape] = &[
    shape(Integers, "call {T} @llvm.{smin|smax|umin|umax}({T} {a}, {T} {ak})"),
    shape(Integers, "call {T} @llvm.{s|u}max({T} {a}, {T} {k}); call {T} @llvm.{s|u}min({T} $1, {T} {k2})"),
    shape(Integers, "call {T} @llvm.{s|u}min({T} {a}, {T} {ak}); call {T} @llvm.{s|u}{max|min}({T} $1, {T} {ak2})"),
    shape(Integers, "call {W} @llvm.smax({W} {a:W}, {W} {k:W}); call {W} @llvm.smin({W} $1, {W} {k2:W}); trunc {W} $2 to {T}"),
    shape(Integers, "call {W} @llvm.smin({W} {a:W}, {W} {k:W}); call {W} @llvm.smax({W} $1, {W} {k2:W}); trunc {W} $2 to {T}"),
    shape(Integers, "icmp {icmp} {T} {a}, {ak}; select {B} $1, {T} {a}, {T} {ak}"),
    shape(Integers, "icmp {icmp} {T} {a}, {ak}; select {B} $1, {T} {ak}, {T} {b}"),
    shape(Integers, "call {T} @llvm.{s|u}max({T} {a}, {T} {b}); call {T} @llvm.{s|u}min({T} {a}, {T} {b}); sub {T} $1, $2; add {T} $3, {ak}"),
    shape(Integers, "call {T} @llvm.{s|u}{add|sub}.sat({T} {a}, {T} {ak})"),
    shape(Words, "call {T} @llvm.{s|u}cmp({I} {a:I}, {I} {ak:I})"),
    // Carries.
    shape(Words, "icmp {icmp} {I} {a:I}, {ak:I}; {zext|sext} {B} $1 to {T}; {add|sub} {T} {b}, $2; {sub|add|and} {T} $3, {ak2}"),
    shape(Words, "add {T} {a}, {ak}; icmp {ult|ugt|ule} {T} $1, {a}; zext {B} $2 to {T}; {add|sub} {T} $3, {$1|$3}"),
    // Products of narrow values, their high halves, and their sums.
    shape(Integers, "{zext|sext} {N} {a:N} to {T}; {sext|zext} {N} {ak:N} to {T}; mul {T} $1, $2; {add|sub} {T} $3, {ak2}"),
    shape(Integers, "and {T} {a}, {mask}; and {T} {b}, {mask}; mul {T} $1, $2; {and|or|xor|add} {T} $3, {ak}; add {T} $4, {$3|$1}"),
    shape(Words, "{zext|sext} {T} {a} to {D}; {zext|sext} {T} {ak} to {D}; mul {D} $1, $2; lshr {D} $3, {half:D}; trunc {D} $4 to {T}"),
    shape(Only("i32"), "{zext|sext} <4 x i8> {a:<4 x i8>} to <4 x i32>; {sext|zext} <4 x i8> {b:<4 x i8>} to <4 x i32>; mul <4 x i32> $1, $2; \
                        call i32 @llvm.vector.reduce.add(<4 x i32> $3); {add|add|and|sub} i32 $4, {ak}"),
    shape(Only("i32"), "and i32 {a}, 255; and i32 {b}, 255; mul i32 $1, $2; lshr i32 {a}, {8|16|24}; lshr i32 {b}, {24|16|8}; \
                        and i32 $4, 255; and i32 $5, 255; mul i32 $6, $7; {add|add|and|or|xor} i32 $8, {ak}; add i32 $9, $3"),
    shape(Integers, "shl {T} {a}, {shift}; {add|sub|or} {T} $1, {ak}"),
    // Divisions. The selects keep out zero, and the one signed quotient that does not fit.
    shape(Integers, "icmp eq {T} {y}, {0}; select {B} $1, {T} {1}, {T} {y}; u{div|rem} {T} {a}, $2"),
    shape(Integers, "and {T} {a}, {mask}; and {T} {y}, {mask}; or {T} $2, {1}; u{div|rem} {T} $1, $3"),
    shape(Words, "icmp eq {T} {y}, {0}; icmp eq {T} {x}, {sign}; or {B} $1, $2; select {B} $3, {T} {1}, {T} {y}; s{div|rem} {T} {x}, $4"),
    shape(Words, "or {N} {y:N}, {1:N}; {sext|zext} {N} $1 to {T}; {sext|zext} {N} {x:N} to {T}; s{div|rem} {T} $3, $2"),
    shape(Words, "or {T} {k}, {2}; and {T} $1, {-5}; {udiv|urem|sdiv|srem} {T} {a}, $2"),
];

/// Ways to spell an operation that the hardware has, or that LLVM has a node for.
#[rustfmt::skip]
pub const IDIOMS: &[Shape] = &[
    // Overflow.
    shape(Integers, "call {pair:B} @llvm.{s|u}{add|sub|mul}.with.overflow({T} {a}, {T} {ak}); extractvalue {pair:B} $1, 0; \
                     extractvalue {pair:B} $1, 1; select {B} $3, {T} {ak2}, {T} $2"),
    shape(Words, "call {pair:B} @llvm.u{add|sub}.with.overflow({T} {a}, {T} {ak}); extractvalue {pair:B} $1, 1; {zext|sext} {B} $2 to {T}; \
                  {add|sub} {T} {b}, {ak2}; {sub|add} {T} $4, $3"),
    shape(Integers, "icmp {ugt|uge|ult} {T} {a}, {ak}; sub {T} {a}, {ak}; select {B} $1, {T} $2, {T} {0}"),
    // Distances, averages and narrowing with saturation.
    shape(Integers, "icmp {ugt|sgt|ult|slt} {T} {a}, {b}; sub {T} {a}, {b}; sub {T} {b}, {a}; select {B} $1, {T} $2, {T} $3; add {T} $4, {ak}"),
    shape(Integers, "{zext|sext} {T} {a} to {W}; {zext|sext} {T} {ak} to {W}; sub {W} $1, $2; call {W} @llvm.abs({W} $3, i1 false); trunc {W} $4 to {T}"),
    shape(Integers, "{zext|sext} {T} {a} to {W}; {zext|sext} {T} {ak} to {W}; add {W} $1, $2; add {W} $3, {1:W}; {lshr|ashr} {W} {$3|$4}, {1:W}; trunc {W} $5 to {T}"),
    shape(Integers, "{zext|sext} {T} {-1} to {W}; call {W} @llvm.smax({W} {a:W}, {W} {0:W}); call {W} @llvm.{s|u}min({W} $2, {W} $1); trunc {W} $3 to {T}"),
    shape(Integers, "ashr {T} {a}, {top}; {xor|add} {T} {a}, $1; {sub|xor} {T} $2, $1"),
    // Tests of the sign and of single bits, and selects of constants.
    shape(Integers, "icmp {slt|sgt|eq|ne} {I} {a:I}, {0:I}; select {B} $1, {T} {k}, {T} {k2}; {add|sub|and|or|xor|mul} {T} {b}, $2"),
    shape(Integers, "select {B} {a:B}, {T} {0}, {T} {b}; {add|sub|or|xor} {T} {c}, $1"),
    shape(Integers, "and {T} {x}, {amounts}; shl {T} {1}, $1; xor {T} $2, {-1}; {and|or|xor} {T} {a}, {$2|$3}"),
    shape(Flags, "{lshr|ashr|shl} {I} {a:I}, {shift:I}; icmp {icmp} {I} $1, {k:I}"),
    shape(Flags, "{add|sub|xor|or} {I} {a:I}, {ak:I}; icmp {icmp} {I} $1, {a:I}"),
    shape(Integers, "{zext|sext} {N} {a:N} to {T}; {sext|zext} {N} {ak:N} to {T}; icmp {icmp} {T} $1, $2; select {B} $3, {T} $1, {T} {ak2}"),
    shape(Flags, "call {I} @llvm.{ctpop|bitreverse}({I} {a:I}); icmp {icmp} {I} $1, {1:I}"),
    // Shifts and rotations by a variable, and wide shifts of which a part is used.
    shape(Words, "and {T} {x}, {amounts}; sub {T} {0}, {x}; and {T} $2, {amounts}; shl {T} {a}, $1; lshr {T} {a}, $3; or {T} $4, $5"),
    shape(Words, "and {T} {x}, {amounts}; or {T} $1, {half}; {shl|lshr|ashr} {T} {ak}, $2"),
    shape(Integers, "and {W} {x:W}, {amounts:W}; {shl|lshr|ashr} {W} {ak:W}, $1; trunc {W} $2 to {T}"),
    shape(Integers, "{zext|sext} {N} {a:N} to {T}; {shl|lshr|ashr} {T} $1, {shift}; {and|or|add} {T} $2, {mask}"),
    shape(Integers, "{add|or|xor|mul} {T} {a}, {k}; {shl|lshr|ashr} {T} $1, {shift}; {add|or|sub} {T} $2, {ak}"),
    shape(Integers, "{zext|sext} {N} {a:N} to {T}; call {T} @llvm.{ctlz|cttz}({T} $1, i1 false); {xor|sub|lshr} {T} $2, {top}"),
    shape(Integers, "call {W} @llvm.{ctlz|cttz}({W} {a:W}, i1 false); call {W} @llvm.umin({W} $1, {W} {shift:W}); trunc {W} $2 to {T}"),
    // Products by constants, and wide products of which a part is used.
    shape(Integers, "mul {T} {a}, {k}; {add|sub} {T} {ak}, $1"),
    shape(Integers, "add {T} {a}, {1}; mul {T} $1, {b}; {lshr|ashr} {T} $2, {shift}"),
    shape(Integers, "{lshr|ashr} {T} {a}, {shift}; {ashr|lshr} {T} {b}, {shift2}; mul {T} $1, $2; {add|sub} {T} $3, {$1|$2}"),
    shape(Words, "and {T} {x}, {amounts}; shl {T} {1}, $1; u{div|rem} {T} {a}, $2"),
    shape(Words, "{lshr|ashr} {T} {x}, {shift}; {ashr|lshr} {T} {y}, {shift2}; and {T} $2, {-5}; or {T} $3, {1}; {udiv|urem|sdiv|srem} {T} $1, $4"),
];

#[rustfmt::skip]
pub const HARDWARE: &[Shape] = &[
    shape(Only("i32"), "call i32 @llvm.amdgcn.{u|s}bfe(i32 {ak}, i32 {shift}, i32 {shift2})"),
    shape(Only("i32"), "and i32 {b}, 15; and i32 {c}, 15; call i32 @llvm.amdgcn.{u|s}bfe(i32 {ak}, i32 $1, i32 $2)"),
    shape(Only("i32"), "call i32 @llvm.amdgcn.{mul|mulhi}.{u|i}24(i32 {a}, i32 {ak})"),
    shape(Only("i32"), "call i32 @llvm.amdgcn.{alignbyte|lerp|sad.u8|msad.u8|sad.u16}(i32 {ak}, i32 {ak2}, i32 {ak3})"),
    shape(Only("i32"), "and i32 {ak3}, {252645135|117901063}; call i32 @llvm.amdgcn.perm(i32 {ak}, i32 {ak2}, i32 $1)").on(On::since(Gfx8)),
    shape(Only("i32"), "call i32 @llvm.amdgcn.sffbh(i32 {ak})"),
    shape(Only("i32"), "call i32 @llvm.amdgcn.udot{4|8}(i32 {a}, i32 {ak}, i32 {ak2}, i1 {true|false})").on(On::between(Gfx90a, Gfx942)),
    shape(Only("i32"), "call i32 @llvm.amdgcn.sudot4(i1 {true|false}, i32 {a}, i1 {false|true}, i32 {ak}, i32 {ak2}, i1 false)").on(On::between(Gfx11, Gfx12)),
    shape(Only("i32"), "call i32 @llvm.amdgcn.sdot{4|8}(i32 {a}, i32 {ak}, i32 {ak2}, i1 {true|false})").on(On::between(Gfx90a, Gfx942)),
    shape(Only("i16, i32"), "call {T} @llvm.amdgcn.bitop3({T} {ak}, {T} {ak2}, {T} {ak3}, i32 {1|22|104|150|202|216|232|254})").on(On::only(Gfx1250)),
    shape(Only("i32, i64"), "call {T} @llvm.amdgcn.s.{wqm|quadmask}({T} {u}); icmp eq {T} {u2}, 0; select i1 $2, {T} $1, {T} {k}").with_memory(),
    shape(Only("<2 x i16>"), "call <2 x i16> @llvm.amdgcn.cvt.pk.{u|i}16(i32 {ak:i32}, i32 {ak2:i32})"),
    shape(Only("<2 x half>"), "call <2 x half> @llvm.amdgcn.cvt.pkrtz(float {ak:float}, float {ak2:float})"),
];

#[rustfmt::skip]
pub const VECTORS: &[Shape] = &[
    shape(Scalars, "extractelement {V} {a:V}, i32 {index:V}"),
    shape(Scalars, "and i32 {x:i32}, {indices:V}; extractelement {V} {ak:V}, i32 $1"),
    shape(Vectors, "insertelement {T} {ak}, {E} {a:E}, i32 {index}"),
    shape(Vectors, "and i32 {x:i32}, {indices}; insertelement {T} {ak}, {E} {ak:E}, i32 $1"),
    shape(Vectors, "shufflevector {V} {a:V}, {V} {ak:V}, {shuffle:V}"),
    shape(Vectors, "select i1 {a:i1}, {T} {b}, {T} {ak}"),
    shape(Only("i8, i16, i32, i64"), "call {T} @llvm.vector.reduce.{add|mul|and|or|xor|smin|umax}({V} {a:V})"),
    shape(Vectors, "insertelement {T} poison, {E} {a:E}, i32 0; shufflevector {T} $1, {T} {ak}, {shuffle}; select {B} {b:B}, {T} $2, {T} {ak2}"),
    shape(Vectors, "extractelement {T} {a}, i32 {index}; insertelement {T} {ak}, {E} $1, i32 {index2}; insertelement {T} $2, {E} {ak:E}, i32 {index3}"),
    shape(Scalars, "and i32 {x:i32}, {indices:V}; and i32 {y:i32}, {indices:V}; insertelement {V} {ak:V}, {T} {ak}, i32 $1; extractelement {V} $3, i32 $2"),
    shape(Only("<2 x half>, <4 x half>, <2 x bfloat>, <2 x float>"), "fneg {T} {a}; shufflevector {T} $1, {T} {b}, {shuffle}; {fadd|fmul} {T} $2, {ak}"),
    shape(Only("<2 x i16>, <4 x i16>, <2 x i32>"), "shufflevector {T} {a}, {T} {ak}, {shuffle}; {add|sub|mul} {T} $1, {ak2}"),
    shape(Only("<2 x i16>, <2 x i32>, <4 x i8>, <4 x i16>"), "{and|or|xor|add|sub|mul} {T} {a}, {k}"),
];
