//! Instructions and their operands.

use std::rc::Rc;
use std::sync::Arc;

use bitflags::bitflags;

use super::MemOperand;
use crate::gpu::{Generation, Register, Wait, WaitOpcode};

/// An instruction's position in its function as parsed, counting through blocks and bundles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstrId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bundling {
    #[default]
    Alone,
    /// Followed by `{`.
    Head,
    Member,
}

#[derive(Clone, Debug, Default)]
pub struct Instr {
    pub opcode: &'static str,
    /// Such as `frame-setup` or `nuw`.
    pub flags: Vec<&'static str>,
    /// All operands in LLVM's order: results, explicit sources, implicit ones.
    /// Shared, like `memory`, since a pass copies most instructions as they are.
    pub operands: Rc<[Operand]>,
    /// How many of `operands` stand before the `=`.
    pub result_count: usize,
    /// What follows the operands, by keyword: `("debug-location", "!12")`, `("mmra", "!3")`.
    pub annotations: Vec<(&'static str, Box<str>)>,
    /// Mostly empty, and an empty `Arc` needs no allocation.
    pub memory: Arc<[MemOperand]>,
    pub bundling: Bundling,
    /// `None` for an instruction that a pass made.
    pub id: Option<InstrId>,
    /// The line in the parsed text, from 1.
    pub line: Option<u32>,
}

/// Where an instruction came from is no part of what it is.
impl PartialEq for Instr {
    fn eq(&self, other: &Self) -> bool {
        self.opcode == other.opcode
            && self.operands == other.operands
            && self.flags == other.flags
            && self.annotations == other.annotations
            && self.memory == other.memory
            && self.bundling == other.bundling
    }
}

impl Instr {
    /// Leading explicit register definitions become the results.
    pub fn new(opcode: &'static str, operands: impl Into<Rc<[Operand]>>) -> Instr {
        let operands = operands.into();
        let is_result = |operand: &&Operand| {
            operand
                .reg()
                .is_some_and(|reg| reg.is_def() && !reg.is_implicit())
        };
        let result_count = operands.iter().take_while(is_result).count();
        Instr {
            opcode,
            operands,
            result_count,
            ..Instr::default()
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Operand] {
        Rc::make_mut(&mut self.operands)
    }

    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(Operand::reg)
    }

    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|reg| reg.is_def())
    }

    pub fn uses(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|reg| !reg.is_def())
    }

    pub fn immediates(&self) -> impl DoubleEndedIterator<Item = i64> {
        self.operands.iter().filter_map(Operand::imm)
    }

    pub fn annotation(&self, keyword: &str) -> Option<&str> {
        self.annotations
            .iter()
            .find(|(key, _)| *key == keyword)
            .map(|(_, value)| &**value)
    }

    pub fn is_debug(&self) -> bool {
        self.opcode.starts_with("DBG_")
    }

    /// Whether it only heads a bundle, and sums up the operands of the members.
    pub fn is_bundle_header(&self) -> bool {
        self.opcode == "BUNDLE"
    }

    /// Whether it is one of GlobalISel's, which selection has yet to replace.
    pub fn is_generic(&self) -> bool {
        self.opcode.starts_with("G_")
    }

    pub fn is_inline_asm(&self) -> bool {
        self.opcode.starts_with("INLINEASM")
    }

    /// The kind and immediate of a wait instruction, soft or not.
    pub fn as_wait(&self) -> Option<(WaitOpcode, i64)> {
        Some((
            WaitOpcode::from_mir_name(self.opcode)?,
            self.immediates().next()?,
        ))
    }

    pub fn waits_for(&self, generation: Generation) -> Option<Wait> {
        self.as_wait()
            .map(|(opcode, immediate)| opcode.decode(generation, immediate))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Reg(RegOperand),
    Imm(i64),
    /// Inline assembly's flag words: `1 /* sideeffect attdialect */`.
    CommentedImm(i64, Box<str>),
    /// The same from LLVM 23 on, which prints only the words: `sideeffect attdialect`.
    NamedImm(i64, Box<str>),
    /// `%bb.3`, by the block's number.
    Block(u32),
    /// A constant of generic MIR: `i32 -1`.
    TypedInt {
        bits: u32,
        value: i128,
    },
    /// `intrinsic(@llvm.amdgcn.s.barrier)`, without the `@`.
    Intrinsic(&'static str),
    /// An operand that the passes only carry along, as it was printed.
    Text(TextKind, Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// `@name`, perhaps with target flags and an offset.
    Global,
    /// `&name`, or inline assembly's `&"text"`.
    ExternalSymbol,
    /// `%stack.0`, `%fixed-stack.1`
    FrameIndex,
    /// `%subreg.sub0`
    SubRegIndex,
    /// `csr_amdgpu`, `CustomRegMask(...)`
    RegMask,
    /// `float 1.0`, or an integer too wide for `TypedInt`.
    Constant,
    /// `intpred(eq)`, `floatpred(olt)`
    Predicate,
    Metadata,
    /// The directive of a `CFI_INSTRUCTION`.
    Cfi,
    /// Block addresses, MC symbols, jump tables, shuffle masks, target-formatted immediates.
    /// A named wait is one too, until `Function::number_waits`.
    Other,
}

impl Operand {
    pub fn reg(&self) -> Option<&RegOperand> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn imm(&self) -> Option<i64> {
        match self {
            Operand::Imm(value) | Operand::CommentedImm(value, _) | Operand::NamedImm(value, _) => {
                Some(*value)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reg {
    /// `$noreg`
    None,
    Physical(Register),
    Virtual(u32),
    Named(&'static str),
}

impl Reg {
    pub const fn special(name: &'static str) -> Reg {
        Reg::Physical(Register::Special(name))
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u16 {
        const DEF = 1 << 0;
        const IMPLICIT = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG_USE = 1 << 8;
    }
}

impl RegFlags {
    /// In the order LLVM prints them, after `implicit`, `implicit-def` or `def`.
    pub(super) const KEYWORDS: [(RegFlags, &str); 7] = [
        (RegFlags::INTERNAL, "internal"),
        (RegFlags::DEAD, "dead"),
        (RegFlags::KILLED, "killed"),
        (RegFlags::UNDEF, "undef"),
        (RegFlags::EARLY_CLOBBER, "early-clobber"),
        (RegFlags::RENAMABLE, "renamable"),
        (RegFlags::DEBUG_USE, "debug-use"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegOperand {
    pub reg: Reg,
    pub flags: RegFlags,
    /// Such as `sub0_sub1`.
    pub sub: Option<&'static str>,
    /// The class or bank after the colon; `_` for neither.
    pub class: Option<&'static str>,
    pub tied_def: Option<u16>,
    /// A generic register's type, without its parentheses: `s32`, `<2 x s16>`.
    pub ty: Option<&'static str>,
}

impl RegOperand {
    pub const fn new(reg: Reg, flags: RegFlags) -> RegOperand {
        RegOperand {
            reg,
            flags,
            sub: None,
            class: None,
            tied_def: None,
            ty: None,
        }
    }

    pub fn is_def(&self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegFlags::IMPLICIT)
    }

    pub fn physical(&self) -> Option<Register> {
        match self.reg {
            Reg::Physical(register) => Some(register),
            _ => None,
        }
    }
}
