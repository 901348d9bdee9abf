//! What the rules ask of one item of a function, worked out once.

use std::ops::Range;

use bitflags::bitflags;

use super::hardware::Hardware;
use crate::code::{
    Context, Control, ExportTarget, FATAL_TRAP, Instruction, Item, Message, Origin, Role, Scope,
};
use crate::gpu::{Span, Wait};
use crate::isa::{Action, Class, Effects, Operation, Unit};
use crate::syntax::mir::RegFlags;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        // These come from the opcode.
        const ALWAYS_GDS = 1 << 0;
        const POINT_SAMPLE = 1 << 1;
        const READS_VCCZ = 1 << 2;
        /// SCC arrives later, on kmcnt.
        const LATE_SCC = 1 << 3;
        const AWAITS_BARRIER = 1 << 4;
        /// It reaches registers that its operands do not name.
        const INDEXED = 1 << 5;
        /// It is a copy between memory and LDS that counts on asynccnt.
        const ASYNC_COPY = 1 << 6;
        const ON_HARDWARE_REGISTER = 1 << 7;

        // These come from the operands.
        const RETURNS = 1 << 8;
        /// It has the cache bits that atomic and volatile accesses get.
        const COHERENT = 1 << 9;
        const AGENT_SCOPE = 1 << 10;
        const SYSTEM_SCOPE = 1 << 11;
        const DEALLOCATES = 1 << 12;
        const GS_DONE = 1 << 13;
        const POSITION = 1 << 14;
        const PARAMETER = 1 << 15;
        /// It turns expert scheduling on or off.
        const SWITCHES_MODE = 1 << 16;

        // These come from the surroundings.
        const INLINE = 1 << 24;
        /// A wait that the source asks for.
        const OWN = 1 << 25;
        const FENCED = 1 << 26;
        /// An epilog that only the end of the code suggests.
        const GUESSED = 1 << 27;
        /// A wait that may serve code which the checker does not see beside it.
        const NO_ADVICE = 1 << 28;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    /// A read of what a store or an atomic sends to memory.
    Data,
    Write,
}

#[derive(Clone, Debug)]
pub struct Op {
    pub class: Class,
    pub traits: Traits,
    /// It takes effect before the operation.
    pub wait: Wait,
    /// Which barrier a split barrier means, if the operand is a constant.
    pub barrier: Option<i8>,
    /// Its part of `Program::registers`.
    pub(super) registers: Range<u32>,
    /// Its position in `Program::memory`.
    pub(super) memory: Option<u32>,
}

impl Op {
    /// Adds the registers that the item uses to `registers`.
    pub(super) fn new(item: &Item, hardware: &Hardware, registers: &mut Vec<(Span, Use)>) -> Op {
        let start = registers.len();
        let (mut traits, mut barrier) = (Traits::empty(), None);
        if let Some(instruction) = &item.instruction {
            traits = traits_of(instruction, hardware);
            add_registers(instruction, hardware, registers);
            if item.class == Class::SplitBarrier {
                barrier = instruction.constant().map(|id| id as i8);
            }
        }
        if traits.contains(Traits::READS_VCCZ) && has_undefined_condition(item) {
            traits -= Traits::READS_VCCZ;
        }
        let has_result = registers[start..].iter().any(|(_, how)| *how == Use::Write);
        traits.set(Traits::RETURNS, has_result);
        traits.set(Traits::INLINE, item.context.contains(Context::INLINE));
        traits.set(Traits::GUESSED, item.context.contains(Context::GUESSED));
        traits.set(Traits::NO_ADVICE, item.context.contains(Context::SHARED));
        Op {
            class: item.class,
            traits,
            wait: item.wait(),
            barrier,
            registers: start as u32..registers.len() as u32,
            memory: None,
        }
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Passes after the memory legalizer neither add, remove nor move these, so they line up two
    /// forms of a function.
    pub fn is_landmark(&self) -> bool {
        match self.class {
            Class::Memory(_, action) => action != Action::Untracked,
            Class::Barrier | Class::SplitBarrier | Class::Call => true,
            Class::Message => !self.is(Traits::DEALLOCATES),
            _ => false,
        }
    }

    /// The action of an access through the vector memory path.
    pub fn vector_action(&self) -> Option<Action> {
        match self.class {
            Class::Memory(Unit::Scalar | Unit::Lds | Unit::Gds, _)
            | Class::Memory(_, Action::Untracked) => None,
            Class::Memory(_, action) => Some(action),
            _ => None,
        }
    }
}

fn traits_of(instruction: &Instruction, hardware: &Hardware) -> Traits {
    let opcode = instruction.opcode;
    let mut traits = match instruction.control {
        Control::Message(Message::GsDone(_)) => Traits::GS_DONE,
        Control::Message(Message::DeallocateVgprs) => Traits::DEALLOCATES,
        Control::Export(ExportTarget::Position(_)) => Traits::POSITION,
        Control::Export(ExportTarget::Parameter(_)) => Traits::PARAMETER,
        _ => Traits::empty(),
    };
    let cache = instruction.modifiers.cache;
    let has_coherent_bit = cache.glc || cache.dlc || cache.scc;
    traits.set(
        Traits::COHERENT,
        has_coherent_bit || cache.scope > Scope::ComputeUnit,
    );
    traits.set(Traits::AGENT_SCOPE, cache.scope >= Scope::Device);
    traits.set(Traits::SYSTEM_SCOPE, cache.scope == Scope::System);
    traits.set(
        Traits::ALWAYS_GDS,
        matches!(opcode.class, Class::Memory(Unit::Gds, _)),
    );
    traits.set(Traits::POINT_SAMPLE, opcode.has(Effects::POINT_SAMPLE));
    traits.set(Traits::LATE_SCC, opcode.has(Effects::LATE_SCC));
    traits.set(Traits::INDEXED, opcode.has(Effects::INDEXED));
    traits.set(
        Traits::ON_HARDWARE_REGISTER,
        matches!(
            opcode.operation,
            Operation::GetRegister | Operation::SetRegister
        ),
    );
    match opcode.operation {
        Operation::BranchIfVcc | Operation::BranchIfNoVcc => traits | Traits::READS_VCCZ,
        Operation::WaitBarrier => traits | Traits::AWAITS_BARRIER,
        Operation::CopyToLds(_) | Operation::CopyFromLds(_) => traits | Traits::ASYNC_COPY,
        _ if hardware.has_split_counters && instruction.sets_scheduling_mode() => {
            traits | Traits::SWITCHES_MODE
        }
        _ => traits,
    }
}

/// Such a branch may go either way, so a wrong vccz does no harm.
fn has_undefined_condition(item: &Item) -> bool {
    let Origin::Mir(instr) = item.origin else {
        return false;
    };
    instr
        .uses()
        .any(|condition| condition.flags.contains(RegFlags::UNDEF))
}

fn add_registers(instruction: &Instruction, hardware: &Hardware, registers: &mut Vec<(Span, Use)>) {
    let changes_nothing = is_move_to_itself(instruction);
    for half in instruction.halves() {
        for operand in &half.operands {
            let Some(span) = operand.span() else {
                continue;
            };
            if operand.is_written() && !changes_nothing {
                registers.push((span, Use::Write));
            }
            // No result arrives late in EXEC, and the streams that hold it add it themselves.
            let is_lane_mask = operand.role == Role::Implicit && span.overlaps(Span::EXEC);
            if matches!(operand.role, Role::Data(_)) {
                registers.push((span, Use::Data));
            } else if operand.is_read() && !is_lane_mask {
                registers.push((span, Use::Read));
            }
        }
    }
    if instruction.class == Class::Trap
        && hardware.traps_take_queue
        && instruction.constant() == Some(FATAL_TRAP)
    {
        registers.push((Span::QUEUE_POINTER, Use::Read));
    }
}

/// LLVM spaces instructions with such a move, which changes the value that no other reader sees.
fn is_move_to_itself(instruction: &Instruction) -> bool {
    let [result, source, ..] = instruction.operands[..] else {
        return false;
    };
    instruction.opcode.operation == Operation::Move
        && result.value == source.value
        && result.span().is_some_and(Span::is_vector)
        && !(source.neg || source.abs)
        && instruction.modifiers == Default::default()
        && instruction.partner.is_none()
}
