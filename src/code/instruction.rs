//! One instruction, with its operands by role.

use smallvec::SmallVec;

use super::{Control, Modifiers, Operand, Role, Value};
use crate::gpu::{Generation, Gpu, Subtarget};
use crate::isa::{Class, Opcode};

/// What the meaning of an instruction's text depends on.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub gpu: &'static Gpu,
    pub is_wave32: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The opcode's class, unless a modifier changes it, as `lds` and `gds` do.
    pub class: Class,
    /// In the order of assembly, and then the implicit ones. One that is `off` is left out.
    pub operands: SmallVec<[Operand; 5]>,
    pub modifiers: Modifiers,
    pub control: Control,
    /// The second half of a dual instruction. Both halves read before either writes.
    pub partner: Option<Box<Instruction>>,
    /// Only other GPUs have this instruction. That is never said of MIR.
    pub is_foreign: bool,
}

/// Why an instruction could not be lifted. Each message completes a sentence about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is an unknown instruction")]
    UnknownOpcode,
    #[error("has too few operands")]
    TooFewOperands,
    #[error("has too many operands")]
    TooManyOperands,
    #[error("has `{0}` where it needs a register")]
    NoRegister(String),
    #[error("has `{0}` where it needs a scalar register")]
    NotScalar(String),
    #[error("has `{0}`, which is no operand or modifier that wavediff knows")]
    UnknownOperand(String),
    #[error("has `{0}`, whose value cannot be worked out")]
    UnknownValue(String),
    #[error("has virtual registers, and waits come after register allocation")]
    VirtualRegister,
}

pub(super) type Lifted<T> = Result<T, Unreadable>;

impl Target {
    pub fn of(subtarget: &Subtarget) -> Target {
        Target {
            gpu: subtarget.gpu,
            is_wave32: subtarget.wave_size() == 32,
        }
    }

    pub fn generation(self) -> Generation {
        self.gpu.generation
    }
}

impl Instruction {
    pub(super) fn new(opcode: Opcode) -> Instruction {
        Instruction {
            opcode,
            class: opcode.class,
            operands: SmallVec::new(),
            modifiers: Modifiers::default(),
            control: Control::None,
            partner: None,
            is_foreign: false,
        }
    }

    /// The first operand with this role.
    pub fn operand(&self, role: Role) -> Option<&Operand> {
        self.operands.iter().find(|operand| operand.role == role)
    }

    /// The first source, if it is a number. `s_trap` and the split barriers have such a one.
    pub fn constant(&self) -> Option<u64> {
        match self.operand(Role::Source(0))?.value {
            Value::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Itself and its partner, if it has one.
    pub fn halves(&self) -> impl Iterator<Item = &Instruction> {
        std::iter::once(self).chain(self.partner.as_deref())
    }
}
