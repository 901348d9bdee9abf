//! An operand: what it is for, and what it names.

use half::{bf16, f16};

use super::unreadable::{Lifted, Unreadable};
use crate::gpu::{Register, Span};
use crate::isa::{Element, Place, Slot, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub role: Role,
    pub access: Access,
    pub value: Value,
    /// The low or the only element is negated, after `abs`.
    pub neg: bool,
    pub abs: bool,
    /// The part that SDWA picks is sign-extended.
    pub sext: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Result,
    /// A carry out, or the other register of a swap.
    SecondResult,
    /// Counted in the order of assembly.
    Source(u8),
    /// What a store, an atomic or an export sends.
    Data(u8),
    /// Each lane's address. An image instruction may have several.
    Address,
    LdsAddress,
    /// The scalar part of an address.
    Base,
    /// A scalar offset.
    Offset,
    Resource,
    Sampler,
    Label,
    /// A register that the instruction uses without naming it.
    Implicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadAndWrite,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// On gfx1250 a VGPR's number includes its bank.
    Register(Span),
    /// The bits, at the width of the operand's type.
    Constant(u64),
    /// Reads as 0, and drops what is written to it.
    Null,
    Builtin(Builtin),
    /// A label, or an expression for the linker: the operand with this index in the syntax.
    Symbol(u8),
}

/// A source that the hardware computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    FlatScratchBaseLow,
    FlatScratchBaseHigh,
    ExitingWave,
    VccIsZero,
    ExecIsZero,
    LdsDirect,
}

/// By the start of their names in MIR, which has more names for their halves.
const BUILTINS: [(&str, Builtin); 10] = [
    ("src_shared_base", Builtin::SharedBase),
    ("src_shared_limit", Builtin::SharedLimit),
    ("src_private_base", Builtin::PrivateBase),
    ("src_private_limit", Builtin::PrivateLimit),
    ("src_flat_scratch_base_hi", Builtin::FlatScratchBaseHigh),
    ("src_flat_scratch_base", Builtin::FlatScratchBaseLow),
    ("src_pops_exiting_wave_id", Builtin::ExitingWave),
    ("src_vccz", Builtin::VccIsZero),
    ("src_execz", Builtin::ExecIsZero),
    ("lds_direct", Builtin::LdsDirect),
];

/// The integers that an instruction's encoding holds without a literal.
const INLINE_INTEGERS: std::ops::RangeInclusive<i64> = -16..=64;

impl Operand {
    pub(super) fn new(role: Role, access: Access, value: Value) -> Operand {
        Operand {
            role,
            access,
            value,
            neg: false,
            abs: false,
            sext: false,
        }
    }

    pub fn span(&self) -> Option<Span> {
        match self.value {
            Value::Register(span) => Some(span),
            _ => None,
        }
    }

    pub fn is_read(&self) -> bool {
        self.access != Access::Write
    }

    pub fn is_written(&self) -> bool {
        self.access != Access::Read
    }
}

impl Value {
    pub(super) fn of_register(register: Register) -> Lifted<Value> {
        if let Some(span) = Span::new(register) {
            return Ok(Value::Register(span));
        }
        let Register::Special(name) = register else {
            unreachable!("every numbered register has a span");
        };
        match name {
            "sgpr_null" | "sgpr_null64" => Ok(Value::Null),
            "src_scc" => Ok(Value::Register(Span::SCC)),
            _ => BUILTINS
                .iter()
                .find(|(start, _)| name.starts_with(start))
                .map(|(_, builtin)| Value::Builtin(*builtin))
                .ok_or_else(|| Unreadable::UnknownOperand(name.to_owned())),
        }
    }

    /// An integer in MIR, or in assembly one that `of_literal` does not concern.
    pub(super) fn of_integer(value: i64, ty: Type) -> Value {
        let width = match ty.total_bits() {
            0..=16 => 16,
            17..=32 => 32,
            // A wide operand of narrow elements repeats a 32-bit constant.
            _ if ty.bits < 64 => 32,
            _ => 64,
        };
        Value::Constant(value as u64 & u64::MAX >> (64 - width))
    }

    /// In assembly, a 32-bit literal for a double gives its high half.
    pub(super) fn of_literal(value: i64, ty: Type) -> Value {
        let is_short = u32::try_from(value).is_ok() || i32::try_from(value).is_ok();
        if ty.is_float() && ty.bits == 64 && is_short && !INLINE_INTEGERS.contains(&value) {
            return Value::Constant((value as u64) << 32);
        }
        Value::of_integer(value, ty)
    }

    pub(super) fn of_real(value: f64, ty: Type) -> Value {
        Value::Constant(match (ty.element, ty.bits) {
            (Element::Float, 16) => f16::from_f64(value).to_bits().into(),
            (Element::BrainFloat, 16) => bf16::from_f64(value).to_bits().into(),
            // The one inline constant that assembly prints with too few digits for a double.
            (_, 64) if value == 0.15915494 => 0x3fc4_5f30_6dc9_c882,
            (_, 64) => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        })
    }
}

/// Gives each slot of a layout its role, in turn.
#[derive(Default)]
pub(super) struct Roles {
    results: u8,
    sources: u8,
    data: u8,
}

impl Roles {
    /// `None` for a slot that holds a `Control`.
    pub fn next(&mut self, slot: &Slot) -> Option<(Role, Access)> {
        let count = |counter: &mut u8| std::mem::replace(counter, *counter + 1);
        let role = match slot.place {
            Place::Result | Place::Updated if count(&mut self.results) == 0 => Role::Result,
            Place::Result | Place::Updated => Role::SecondResult,
            Place::Source | Place::Parameter => Role::Source(count(&mut self.sources)),
            Place::Data => Role::Data(count(&mut self.data)),
            Place::Address => Role::Address,
            Place::LdsAddress => Role::LdsAddress,
            Place::Base => Role::Base,
            Place::Offset => Role::Offset,
            Place::Resource => Role::Resource,
            Place::Sampler => Role::Sampler,
            Place::Label => Role::Label,
            _ => return None,
        };
        let access = match slot.place {
            Place::Result => Access::Write,
            Place::Updated => Access::ReadAndWrite,
            _ => Access::Read,
        };
        Some((role, access))
    }
}
