//! Which part of the hardware runs an instruction, and what it does that its operands do not show.

use std::str::FromStr;

use bitflags::bitflags;
use strum::{EnumString, ParseError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    Salu,
    #[strum(disabled)]
    Valu(Pipe),
    #[strum(disabled)]
    Memory(Unit, Action),
    #[strum(disabled)]
    Cache(Cache),
    Export,
    /// An LDS direct or parameter load, which counts on expcnt.
    ParameterLoad,
    Message,
    Wait,
    Nop,
    /// Writes no register and counts on no counter, like `s_clause` or `s_setprio`.
    Hint,
    Barrier,
    /// Any part of a split barrier.
    SplitBarrier,
    Jump,
    Branch,
    /// Goes to an address in a register. That may be a return, a tail call or a long branch.
    IndirectJump,
    /// Branches by the stack of masks that GCN keeps in its SGPRs.
    Fork,
    Call,
    End,
    Trap,

    /// No instruction, but a place among them.
    Label,
    // Only MIR names the classes from here on.
    Return,
    TailCall,
    /// A shader part falls into the next.
    Epilog,
    Fence,
    /// The memory legalizer's request for a wait on direct loads to LDS.
    DirectLoadWait,
    InlineAssembly,
    /// Becomes no code, like `KILL`.
    Silent,
}

/// The VALU's pipelines, which finish out of order with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Pipe {
    Main,
    Double,
    Transcendental,
    Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Unit {
    Scalar,
    Lds,
    Gds,
    Buffer,
    Image,
    Sampler,
    Bvh,
    Global,
    Scratch,
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    Load,
    Store,
    Atomic,
    /// From memory straight to LDS, also known as LDS DMA.
    DirectLoad,
    /// Counts like a load and touches no memory, as a permute or a clock does.
    Query,
    /// Counts on no counter, or on one that is the programmer's to wait on. Prefetches and
    /// asynchronous copies are such.
    Untracked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Cache {
    WriteBack,
    Invalidate,
    /// The invalidates before gfx942 and gfx12, of which no source says how they count.
    OldInvalidate,
    ScalarWriteBack,
    ScalarOther,
}

impl Class {
    /// Reads a heading of the table, such as `salu` or `global load`.
    pub(super) fn of_heading(heading: &str) -> Result<Class, ParseError> {
        Ok(match heading.split_once(' ') {
            Some(("valu", pipe)) => Class::Valu(pipe.parse()?),
            Some(("cache", cache)) => Class::Cache(cache.parse()?),
            Some((unit, action)) => Class::Memory(unit.parse()?, action.parse()?),
            None => heading.parse()?,
        })
    }

    /// Whether control never goes on to the next instruction.
    pub fn ends_flow(self) -> bool {
        matches!(
            self,
            Class::Jump | Class::TailCall | Class::Return | Class::Epilog | Class::End
        )
    }

    /// Whether it works lane by lane, and so obeys EXEC.
    pub fn is_vector(self) -> bool {
        match self {
            Class::Memory(unit, _) => unit != Unit::Scalar,
            Class::Valu(_) | Class::Export | Class::ParameterLoad => true,
            _ => false,
        }
    }
}

bitflags! {
    /// The table spells these in kebab case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        const READS_SCC = 1 << 0;
        const WRITES_SCC = 1 << 1;
        /// SCC arrives later, on kmcnt.
        const LATE_SCC = 1 << 2;
        const READS_VCC = 1 << 3;
        /// For scalar instructions. Vector ones read EXEC unless they have `IGNORES_EXEC`.
        const READS_EXEC = 1 << 4;
        const IGNORES_EXEC = 1 << 5;
        const WRITES_EXEC = 1 << 6;
        const READS_M0 = 1 << 7;
        const WRITES_M0 = 1 << 8;
        /// Reaches registers that its operands do not name.
        const INDEXED = 1 << 9;
        /// The operation takes the first two sources, or both data operands, the other way round.
        const REVERSED = 1 << 10;
        /// Does its operation twice, on the parts of its sources that `op_sel` and `op_sel_hi` pick.
        const PACKED = 1 << 11;
        /// Writes only the low half of its result.
        const LOW_HALF = 1 << 12;
        /// Writes only the high half of its result, or takes only the high half of its data.
        const HIGH_HALF = 1 << 13;
        /// A 16-bit operation of gfx9 that clears the rest of its register, as those of gfx8 do.
        const CLEARS_HIGH_HALF = 1 << 14;
        /// Its two offsets count in steps of 64 elements.
        const WIDE_STRIDE = 1 << 15;
        /// A sample without bias, compare, gradients or offsets.
        const POINT_SAMPLE = 1 << 16;
        /// A ray test that also writes the ray's origin and direction, its third and fourth address.
        const REWRITES_RAY = 1 << 17;
        /// The two steps that interpolate a 32-bit attribute.
        const FIRST_STEP = 1 << 22;
        const SECOND_STEP = 1 << 23;
        /// It only spaces or groups other instructions.
        const PADDING = 1 << 24;
        /// A pseudo instruction that LLVM turns into more code after it has inserted waits.
        const EXPANDED_LATE = 1 << 25;
    }
}

impl FromStr for Effects {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Effects, ParseError> {
        let named = |word: &str| Effects::from_name(&word.to_ascii_uppercase().replace('-', "_"));
        text.split_whitespace()
            .map(|word| named(word).ok_or(ParseError::VariantNotFound))
            .collect()
    }
}
