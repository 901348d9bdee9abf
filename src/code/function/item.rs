//! One line of a function: an instruction or a label, and where it came from.

use bitflags::bitflags;

use crate::code::Instruction;
use crate::gpu::Wait;
use crate::isa::{Class, Operation};
use crate::syntax::asm::Statement;
use crate::syntax::mir::Instr;

/// A position in `Function::items`.
pub type ItemId = u32;

/// The operand of `s_trap` for `llvm.trap`, after which the wave does not go on.
pub const FATAL_TRAP: u64 = 2;

/// Why a function cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub reason: String,
    pub line: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Item<'a> {
    /// That of its instruction, except that an indirect jump has become what it is used for.
    pub class: Class,
    /// `None` for what emits no code, and for the padding behind a function's end.
    pub instruction: Option<Instruction>,
    pub context: Context,
    pub origin: Origin<'a>,
}

bitflags! {
    /// What the surroundings say about an item.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Context: u8 {
        /// It is part of inline assembly.
        const INLINE = 1 << 0;
        /// It is an epilog that only the end of the code suggests.
        const GUESSED = 1 << 1;
        /// It may also run after code that is not beside it: it is in a subroutine, or it opens
        /// what may be a callee.
        const SHARED = 1 << 2;
    }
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

impl<'a> Item<'a> {
    pub(super) fn marker(class: Class, context: Context, origin: Origin<'a>) -> Item<'a> {
        Item {
            class,
            instruction: None,
            context,
            origin,
        }
    }

    /// Whether it only marks a place, and emits no code.
    pub fn is_marker(&self) -> bool {
        matches!(self.class, Class::Label | Class::InlineAssembly)
    }

    pub fn operation(&self) -> Option<Operation> {
        Some(self.instruction.as_ref()?.opcode.operation)
    }

    /// As `Opcode::family`, with what its modifiers change.
    pub fn family(&self) -> String {
        match &self.instruction {
            _ if self.class == Class::InlineAssembly => "inlineasm".to_owned(),
            Some(instruction) if self.class != Class::Epilog => {
                instruction.opcode.family(instruction.class)
            }
            _ => "return".to_owned(),
        }
    }

    /// What it waits for on the counters, before it does anything else.
    pub fn wait(&self) -> Wait {
        self.instruction
            .as_ref()
            .map_or(Wait::NONE, Instruction::wait)
    }
}

impl Origin<'_> {
    /// Its line in the text that was parsed.
    pub fn line(&self) -> Option<u32> {
        match self {
            Origin::Assembly(statement) => Some(statement.line),
            Origin::Mir(instr) | Origin::Inline(instr, _) => instr.line,
            Origin::End(line) => Some(*line),
            Origin::Block(_) => None,
        }
    }

    /// `problem` completes a sentence about what stands here.
    pub fn gap(&self, problem: impl std::fmt::Display) -> Gap {
        const MAX_QUOTED: usize = 80;
        let quoted = |text: &str| format!("`{text:.MAX_QUOTED$}`");
        let subject = match self {
            Origin::Assembly(statement) => quoted(statement.shown()),
            Origin::Mir(instr) => quoted(instr.opcode),
            Origin::Inline(_, text) => format!("in inline assembly, {}", quoted(text)),
            Origin::Block(_) | Origin::End(_) => "it".to_owned(),
        };
        Gap {
            reason: format!("{subject} {problem}"),
            line: self.line(),
        }
    }
}
