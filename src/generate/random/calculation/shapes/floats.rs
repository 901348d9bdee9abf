//! Shapes for floats.

use super::Gives::*;
use super::{Shape, shape};
use crate::generate::random::target::On;
use crate::gpu::Generation::*;

#[rustfmt::skip]
pub const COMMON: &[Shape] = &[
    shape(Floats, "{fadd|fsub|fmul} {fast} {T} {a}, {ak}"),
    shape(Floats, "fsub {fast} {T} {k}, {a}"),
    shape(Floats, "fneg {T} {a}"),
    shape(Floats, "call {T} @llvm.fabs({T} {a})"),
    shape(Floats, "fpext {N} {a:N} to {T}"),
    shape(Floats, "fptrunc {W} {a:W} to {T}"),
    shape(Floats, "{sitofp|uitofp} {I} {a:I} to {T}"),
];

#[rustfmt::skip]
pub const SPECIAL: &[Shape] = &[
    shape(Floats, "call {fast} {T} @llvm.{fma|fmuladd}({T} {a}, {T} {ak}, {T} {ak2})"),
    shape(Floats, "fmul {fast} {T} {a}, {ak}; {fadd|fsub} {fast} {T} $1, {ak2}"),
    shape(Floats, "fadd {fast} {T} {a}, {k}; fmul {fast} {T} $1, {ak}"),
    shape(Floats, "fdiv {fast} {T} {ak}, {ak2}"),
    shape(Floats, "call {fast} {T} @llvm.{sqrt|canonicalize}({T} {a})"),
    shape(Floats, "call {fast} {T} @llvm.{floor|ceil|trunc|rint|nearbyint|round|roundeven}({T} {a})"),
    shape(Floats, "call {T} @llvm.floor({T} {a}); fsub {fast} {T} {a}, $1"),
    shape(Floats, "call {T} @llvm.copysign({T} {ak}, {T} {ak2})"),
    shape(Floats, "call {T} @llvm.ldexp({T} {ak}, {X} {ak:X})"),
    // A negation that LLVM tries to fold into what comes before it.
    shape(Floats, "{fadd|fsub|fmul} {fast} {T} {a}, {ak}; fneg {T} $1"),
    shape(Floats, "fneg {T} {a}; call {T} @llvm.fabs({T} {b}); select {B} {c:B}, {T} $1, {T} {$2|$1}"),
    shape(Floats, "fneg {T} {a}; select {B} {c:B}, {T} $1, {T} {k}; {fmul|fadd} {fast} {T} $2, {b}"),
    // The least, the greatest, the median and the clamp.
    shape(Floats, "call {fast} {T} @llvm.{min|max}{num|imum|imumnum}({T} {a}, {T} {ak})"),
    shape(Floats, "call {fast} {T} @llvm.max{num|imum|imumnum}({T} {a}, {T} {k}); call {fast} {T} @llvm.min{num|imum|imumnum}({T} $1, {T} {k2})"),
    shape(Floats, "call {fast} {T} @llvm.max{num|imum}({T} {a}, {T} {0}); call {fast} {T} @llvm.min{num|imum}({T} $1, {T} {1})"),
    shape(Floats, "call {fast} {T} @llvm.{min|max}{num|imum}({T} {a}, {T} {b}); call {fast} {T} @llvm.{max|min}{num|imum}({T} $1, {T} {ak})"),
    shape(Floats, "fcmp {fast} {fcmp} {T} {a}, {ak}; select {fast} {B} $1, {T} {a}, {T} {ak}"),
    shape(Floats, "fcmp {fast} {fcmp} {T} {a}, {k}; select {B} $1, {T} {b}, {T} {k}"),
    shape(Floats, "fcmp {fast} {fcmp} {T} {a}, {k}; select {B} $1, {T} {k}, {T} {b}"),
    shape(Floats, "select {B} {a:B}, {T} {k}, {T} {k2}; fmul {fast} {T} {b}, $1"),
    // Mixed precision.
    shape(Floats, "fpext {N} {a:N} to {T}; fpext {N} {b:N} to {T}; call {T} @llvm.{fma|fmuladd}({T} $1, {T} $2, {T} {ak})"),
    shape(Floats, "fpext {T} {a} to {W}; {fmul|fadd|fsub} {fast} {W} $1, {ak:W}; fptrunc {W} $2 to {T}"),
    shape(Floats, "call {W} @llvm.fma({W} {a:W}, {W} {ak:W}, {W} {ak2:W}); fptrunc {W} $1 to {T}"),
    // Between floats and integers.
    shape(Floats, "bitcast {T} {a} to {S}; {and|or|xor} {S} $1, {sign:S}; bitcast {S} $2 to {T}"),
    shape(Floats, "lshr {I} {a:I}, {shift:I}; and {I} $1, {mask:I}; {sitofp|uitofp} {I} $2 to {T}"),
    shape(Integers, "call {T} @llvm.fpto{s|u}i.sat({F} {a:F})"),
    shape(Integers, "fpto{s|u}i {F} {a:F} to {T}").may_be_poison(),
    shape(Words, "call {F} @llvm.{floor|rint|trunc}({F} {a:F}); fpto{s|u}i {F} $1 to {T}").may_be_poison(),
    shape(Flags, "call {T} @llvm.is.fpclass({F} {a:F}, i32 {3|516|519|504|96|144|240|264|60|960|32|64|783|927})"),
    shape(Flags, "call {F} @llvm.fabs({F} {a:F}); fcmp {fcmp} {F} $1, {k:F}; fcmp {ord|uno} {F} {a:F}, {ak:F}; {and|or} {T} $2, $3"),
    shape(Only("float"), "call float @llvm.amdgcn.fmed3(float {a}, float {ak}, float {ak2})"),
    shape(Only("float"), "call float @llvm.amdgcn.fmul.legacy(float {a}, float {ak})").on(On::until(Gfx12)),
    shape(Only("float, double"), "call {T} @llvm.amdgcn.{fract|frexp.mant}({T} {ak})").on(On::since(Gfx7)),
];

/// Operations through which LLVM moves a sign, a conversion or a constant.
#[rustfmt::skip]
pub const IDIOMS: &[Shape] = &[
    shape(Floats, "call {T} @llvm.{min|max}{num|imum|imumnum}({T} {a}, {T} {ak}); fneg {T} $1; {fmul|fadd} {T} $2, {b}"),
    shape(Floats, "fneg {T} {a}; fneg {T} {b}; call {fast} {T} @llvm.{fma|fmuladd}({T} $1, {T} {ak}, {T} $2); fneg {T} $3"),
    shape(Floats, "call {T} @llvm.{floor|ceil|trunc|rint|round|canonicalize}({T} {a}); fneg {T} $1; {fmul|fadd} {T} $2, {ak}"),
    shape(Floats, "fneg {N} {a:N}; call {N} @llvm.fabs({N} {a:N}); fpext {N} {$1|$2} to {T}; call {T} @llvm.fabs({T} $3); fneg {T} {$3|$4}; \
                   call {T} @llvm.fma({T} $5, {T} {ak}, {T} {ak2})"),
    shape(Floats, "fneg {W} {a:W}; call {W} @llvm.fabs({W} {a:W}); fptrunc {W} {$1|$2} to {T}; fneg {T} $3"),
    shape(Floats, "fpext {N} {a:N} to {T}; call {T} @llvm.copysign({T} {ak}, {T} $1)"),
    shape(Floats, "fptrunc {W} {a:W} to {T}; call {T} @llvm.copysign({T} {ak}, {T} $1)"),
    shape(Floats, "fcmp {fcmp} {T} {a}, {ak}; fneg {T} {a}; fneg {T} {ak}; select {B} $1, {T} $2, {T} $3"),
    shape(Floats, "fcmp {fcmp} {T} {a}, {0}; fneg {T} {a}; select {fast} {B} $1, {T} $2, {T} {a}"),
    shape(Floats, "fcmp {fcmp} {T} {a}, {k}; select {B} $1, {T} {a}, {T} {k}; fcmp {fcmp2} {T} $2, {k2}; select {B} $3, {T} $2, {T} {k2}"),
    shape(Floats, "call {T} @llvm.min{num|imum|imumnum}({T} {a}, {T} {k}); call {T} @llvm.max{num|imum|imumnum}({T} $1, {T} {k2})"),
    shape(Floats, "fpext {T} {a} to {W}; fpext {T} {ak} to {W}; call {W} @llvm.{minnum|maxnum|minimum|maximum|copysign}({W} $1, {W} $2); fptrunc {W} $3 to {T}"),
    shape(Floats, "fadd {fast} {T} {a}, {a}; {fadd|fsub} {fast} {T} {ak}, $1"),
    shape(Floats, "fsub {fast} {T} {1}, {a}; fmul {fast} {T} $1, {b}; fadd {fast} {T} $2, {ak}"),
    shape(Floats, "call {T} @llvm.ldexp({T} {a}, {X} {k:X}); call {T} @llvm.ldexp({T} $1, {X} {ak:X})"),
    shape(Floats, "call {pair:X} @llvm.frexp({T} {a}); extractvalue {pair:X} $1, 0; extractvalue {pair:X} $1, 1; sitofp {X} $3 to {T}; fadd {T} $2, $4"),
    shape(Floats, "and {I} {x:I}, {amounts:I}; shl {I} {1:I}, $1; {uitofp|sitofp} {I} $2 to {T}; {fmul|fdiv} {T} {k}, $3"),
    shape(Floats, "fpto{s|u}i {T} {a} to {I}; {sitofp|uitofp} {I} $1 to {T}").may_be_poison(),
    shape(Integers, "{sitofp|uitofp} {I} {a:I} to {F}; call {T} @llvm.fpto{s|u}i.sat({F} $1)"),
    shape(Floats, "{sitofp|uitofp} {I} {a:I} to {W}; fptrunc {W} $1 to {T}"),
    shape(Floats, "fptrunc {T} {a} to {N}; fpext {N} $1 to {T}; {fadd|fmul} {T} $2, {ak}"),
    shape(Floats, "select {B} {a:B}, {T} {b}, {T} {k}; call {T} @llvm.{fabs|canonicalize}({T} $1); fneg {T} $2"),
    shape(Flags, "call {F} @llvm.fabs({F} {a:F}); fneg {F} {a:F}; call {T} @llvm.is.fpclass({F} {$1|$2}, i32 {1|2|4|8|16|28|128|256|448|512|1020})"),
    shape(Flags, "fcmp {fcmp} {F} {a:F}, {ak:F}; fcmp {fcmp2} {F} {b:F}, {ak:F}; {and|or|xor} {T} $1, $2"),
    shape(Flags, "{sitofp|uitofp} {I} {a:I} to {F}; fcmp {fcmp} {F} $1, {k:F}"),
    shape(Only("half, float, double"), "call {T} @llvm.vector.reduce.f{min|max|minimum|maximum}({V} {a:V})"),
    shape(Only("float"), "fneg float {a}; call float @llvm.amdgcn.fmed3(float $1, float {ak}, float {k}); fneg float $2"),
];
