//! Which instruction does a call, and how its data lies in registers.

use super::call::{Action, Call, Conversion};
use super::registers::{Registers, Shape};
use crate::gpu::{Feature, Generation};
use crate::passes::Unsupported;
use crate::syntax::mir::{Facts, intern};

/// The integer atomics, each also in a 64-bit form that ends in `_X2`.
const INTEGER_ATOMICS: [&str; 13] = [
    "swap", "cmpswap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor", "inc",
    "dec",
];

/// The others, by the intrinsic's name and the bits of an element.
const OTHER_ATOMICS: [(&str, u32, &str); 9] = [
    ("fadd", 16, "PK_ADD_F16"),
    ("fadd", 32, "ADD_F32"),
    ("fadd", 64, "ADD_F64"),
    ("fmin", 32, "FMIN"),
    ("fmin", 64, "MIN_F64"),
    ("fmax", 32, "FMAX"),
    ("fmax", 64, "MAX_F64"),
    ("sub.clamp.u32", 32, "CSUB"),
    ("cond.sub.u32", 32, "COND_SUB_U32"),
];

pub struct Choice {
    pub opcode: &'static str,
    /// Registers for one value, without a comparand or a status.
    pub dwords: u32,
    /// Each 16-bit component has a register to itself.
    pub is_unpacked: bool,
    pub returns: bool,
}

pub fn choose(
    call: &Call,
    has_offset: bool,
    registers: &Registers,
    facts: &Facts,
) -> Result<Choice, Unsupported> {
    let (shape, subtarget) = (call.shape, &facts.subtarget);
    let has_format =
        matches!(call.action, Action::Load(how) | Action::Store(how) if how != Conversion::None);
    let is_unpacked = has_format && shape.element_bits == 16 && subtarget.has(Feature::UnpackedD16);
    // gfx6 cannot move three dwords, but a load may as well take four.
    let widens = call.action == Action::Load(Conversion::None)
        && shape.bits() == 96
        && subtarget.generation() == Generation::Gfx6;
    let bits = if widens { 128 } else { shape.bits() };
    let is_signed = call
        .result
        .is_some_and(|result| registers.is_only_sign_extended(result));
    let mut returns = call.result.is_some();
    let stem = match call.action {
        Action::Load(Conversion::None) => plain_load(bits, is_signed && call.status.is_none()),
        Action::LoadToLds => plain_load(bits, false).map(|stem| stem + "_LDS"),
        Action::Store(Conversion::None) => width(bits).map(|width| format!("BUFFER_STORE_{width}")),
        Action::Load(conversion) => formatted("LOAD", conversion, shape, is_unpacked),
        Action::Store(conversion) => formatted("STORE", conversion, shape, is_unpacked),
        Action::Atomic(operation) => {
            let must_return =
                operation.contains("sub.") && !subtarget.has(Feature::AtomicCsubNoReturn);
            returns = must_return || call.result.is_some_and(|result| registers.is_used(result));
            atomic(operation, call).map(|name| format!("BUFFER_ATOMIC_{name}"))
        }
    };
    let mode = match (call.index.is_some(), has_offset) {
        (false, false) => "_OFFSET",
        (false, true) => "_OFFEN",
        (true, false) => "_IDXEN",
        (true, true) => "_BOTHEN",
    };
    let ending = match call.action {
        Action::Atomic(_) if returns => "_RTN",
        // A pixel shader's helper lanes must not store.
        Action::Store(_) => "_exact",
        _ => "",
    };
    let status = if call.status.is_some() { "_TFE" } else { "" };
    let encoding = if subtarget.generation() >= Generation::Gfx12 {
        "_VBUFFER"
    } else {
        ""
    };
    let name = stem.map(|stem| [&stem, status, encoding, mode, ending].concat());
    let Some(name) = name.filter(|name| facts.opcodes.get(name).is_some()) else {
        return Err(Unsupported(format!(
            "no instruction does {} on {} bits",
            call.name,
            shape.bits()
        )));
    };
    let dwords = if is_unpacked {
        shape.lanes
    } else {
        bits.div_ceil(32)
    };
    Ok(Choice {
        opcode: intern(&name),
        dwords,
        is_unpacked,
        returns,
    })
}

fn width(bits: u32) -> Option<&'static str> {
    let widths = [
        (8, "BYTE"),
        (16, "SHORT"),
        (32, "DWORD"),
        (64, "DWORDX2"),
        (96, "DWORDX3"),
        (128, "DWORDX4"),
    ];
    widths
        .iter()
        .find(|(known, _)| *known == bits)
        .map(|(_, name)| *name)
}

fn plain_load(bits: u32, is_signed: bool) -> Option<String> {
    let extension = match (bits < 32, is_signed) {
        (false, _) => "",
        (true, false) => "U",
        (true, true) => "S",
    };
    Some(format!("BUFFER_LOAD_{extension}{}", width(bits)?))
}

fn formatted(
    direction: &str,
    conversion: Conversion,
    shape: Shape,
    is_unpacked: bool,
) -> Option<String> {
    let (precision, components) = if shape.element_bits == 16 {
        ("D16_", shape.lanes)
    } else {
        ("", shape.bits().div_ceil(32))
    };
    let typed = if conversion == Conversion::Typed {
        "T"
    } else {
        ""
    };
    let layout = if is_unpacked { "_gfx80" } else { "" };
    Some(format!(
        "{typed}BUFFER_{direction}_FORMAT_{precision}{}{layout}",
        "XYZW".get(..components as usize)?
    ))
}

fn atomic(operation: &str, call: &Call) -> Option<String> {
    let bits = Some(call.shape.bits()).filter(|bits| matches!(bits, 32 | 64))?;
    if INTEGER_ATOMICS.contains(&operation) {
        return Some(operation.to_ascii_uppercase() + if bits == 64 { "_X2" } else { "" });
    }
    if operation == "fadd"
        && call.memory.as_ref().and_then(|memory| memory.ty) == Some("<2 x bf16>")
    {
        return Some("PK_ADD_BF16".to_owned());
    }
    let row = OTHER_ATOMICS
        .iter()
        .find(|row| (row.0, row.1) == (operation, call.shape.element_bits))?;
    Some(row.2.to_owned())
}
