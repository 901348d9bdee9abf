//! A function as the checker sees it, whether it came from assembly or from MIR.

use std::borrow::Cow;
use std::ops::Range;

use super::flow::Flow;
use super::hardware::Hardware;
use super::intent::{Fence, Memory};
use super::mir_text::as_assembly;
use super::opcode::{Action, Kind, Traits, Unit};
use super::span::Span;
use crate::gpu::Wait;
use crate::syntax::asm::Statement;
use crate::syntax::mir::{AliasAnswers, Instr};

/// A position in `Program::ops`.
pub type OpId = u32;

/// Why a function cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub reason: String,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The hardware starts it, with nothing in flight.
    Kernel,
    /// As `Kernel`, and it may fall into another part of the shader.
    Shader,
    Callee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    /// A read of what a store or an atomic sends to memory.
    Data,
    Write,
}

#[derive(Clone, Debug)]
pub enum Origin<'a> {
    Assembly(&'a Statement<'a>),
    Mir(&'a Instr),
    /// A line of the inline assembly of this instruction.
    Inline(&'a Instr, Box<str>),
    Block(u32),
    /// The place after the last instruction, and its line.
    End(u32),
}

#[derive(Clone, Debug)]
pub struct Op<'a> {
    pub kind: Kind,
    pub traits: Traits,
    /// Takes effect before the operation.
    pub wait: Wait,
    /// Which barrier a split barrier means, if the operand is a constant.
    pub barrier: Option<i8>,
    pub(super) registers: Range<u32>,
    /// In `Program::memory`.
    pub(super) memory: Option<u32>,
    pub origin: Origin<'a>,
}

#[derive(Debug)]
pub struct Program<'a> {
    pub hardware: Hardware,
    pub role: Role,
    /// In layout order.
    pub ops: Vec<Op<'a>>,
    /// The source's fences, orderings and addresses are known, as they are not in plain assembly.
    pub knows_intent: bool,
    /// Some operations are copies of a subroutine, one for each call.
    pub(super) has_copies: bool,
    pub(super) registers: Vec<(Span, Use)>,
    pub(super) memory: Vec<Memory>,
    /// In the order of their operations.
    pub(super) fences: Vec<Fence>,
    pub(super) alias_answers: AliasAnswers,
    pub(super) flow: Flow,
}

impl<'a> Op<'a> {
    pub(super) fn new(kind: Kind, traits: Traits, origin: Origin<'a>) -> Op<'a> {
        Op {
            kind,
            traits,
            wait: Wait::NONE,
            barrier: None,
            registers: 0..0,
            memory: None,
            origin,
        }
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Emits no code.
    pub fn is_marker(&self) -> bool {
        matches!(self.kind, Kind::Label | Kind::InlineAssembly)
    }

    /// Passes after the memory legalizer neither add, remove nor move these, so they line up two
    /// forms of a function.
    pub fn is_landmark(&self) -> bool {
        match self.kind {
            Kind::Memory(_, action) => action != Action::Untracked,
            Kind::Barrier | Kind::SplitBarrier | Kind::Call => true,
            Kind::Message => !self.is(Traits::DEALLOCATES),
            _ => false,
        }
    }

    /// The action of an access through the vector memory path.
    pub fn vector_action(&self) -> Option<Action> {
        match self.kind {
            Kind::Memory(Unit::Scalar | Unit::Lds | Unit::Gds, _)
            | Kind::Memory(_, Action::Untracked) => None,
            Kind::Memory(_, action) => Some(action),
            _ => None,
        }
    }
}

impl<'a> Program<'a> {
    pub fn op(&self, id: OpId) -> &Op<'a> {
        &self.ops[id as usize]
    }

    pub(super) fn registers_of(&self, op: &Op) -> &[(Span, Use)] {
        &self.registers[op.registers.start as usize..op.registers.end as usize]
    }

    pub(super) fn memory_of(&self, op: &Op) -> Option<&Memory> {
        op.memory.map(|index| &self.memory[index as usize])
    }

    /// The operation as assembly spells it; a label without its colon.
    pub fn text(&self, id: OpId) -> Cow<'_, str> {
        let op = self.op(id);
        match &op.origin {
            Origin::Assembly(statement) => Cow::Borrowed(&statement.text),
            Origin::Inline(_, text) => Cow::Borrowed(text),
            Origin::Mir(instr) => as_assembly(instr, op.kind, self.hardware.generation).into(),
            Origin::Block(number) => format!("bb.{number}").into(),
            Origin::End(_) if op.kind == Kind::Label => "; end".into(),
            Origin::End(_) => "; return to shader part epilog".into(),
        }
    }

    /// In the text that was parsed.
    pub fn line(&self, id: OpId) -> Option<u32> {
        match &self.op(id).origin {
            Origin::Assembly(statement) => Some(statement.line),
            Origin::Mir(instr) | Origin::Inline(instr, _) => instr.line,
            Origin::End(line) => Some(*line),
            Origin::Block(_) => None,
        }
    }

    /// The first instruction after `id` in layout.
    pub fn next_instruction(&self, id: OpId) -> Option<OpId> {
        (id + 1..self.ops.len() as OpId).find(|next| !self.op(*next).is_marker())
    }
}
