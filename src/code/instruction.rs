//! One instruction, with its operands by role.

use smallvec::SmallVec;

use super::{Control, Field, Modifiers, Operand, Role, Value};
use crate::gpu::{Counter, Generation, Gpu, Span, Subtarget, Wait};
use crate::isa::{Class, Opcode, Operation};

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

    /// The registers that it writes, those of its partner included.
    pub fn writes(&self) -> impl Iterator<Item = Span> {
        let operands = self.halves().flat_map(|half| &half.operands);
        operands
            .filter(|operand| operand.is_written())
            .filter_map(Operand::span)
    }

    /// What it waits for on the counters, before it does anything else.
    pub fn wait(&self) -> Wait {
        const NO_WAIT_ON_EXPORTS: u16 = 7;
        if self.opcode.operation != Operation::InterpolateInRegisters {
            return self.control.wait();
        }
        match self.modifiers.field(Field::WaitExp) {
            count @ 0..NO_WAIT_ON_EXPORTS => Wait::on(Counter::Exp, count as u8),
            _ => Wait::NONE,
        }
    }

    /// Whether it turns expert scheduling on or off, on a GPU that has that.
    pub fn sets_scheduling_mode(&self) -> bool {
        const SCHEDULING_MODE: u8 = 26;
        self.opcode.operation == Operation::SetRegister
            && matches!(
                self.control,
                Control::HardwareRegister {
                    id: SCHEDULING_MODE,
                    offset: 0,
                    ..
                }
            )
    }

    /// Itself and its partner, if it has one.
    pub fn halves(&self) -> impl Iterator<Item = &Instruction> {
        std::iter::once(self).chain(self.partner.as_deref())
    }
}
