//! What a run of machine code leaves for the world to see, or why it stopped short.

use std::collections::BTreeSet;

use super::launch::Values;
use super::memory::{Memory, Space};

/// An instruction's line in the assembly, from 1.
pub type Line = u32;

#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The last value of each byte that was written in global memory, in lent LDS and in lent
    /// scratch. The machine interpreter's own addresses are left out.
    pub written: Memory,
    /// For each of those pages, one bit for each byte that no longer holds what it first did.
    pub changed: Vec<(Space, u64, u64)>,
    /// Some byte of global memory was written more than once.
    pub has_rewritten: bool,
    /// The function's result, gathered from where its convention puts it.
    pub returned: Option<Values>,
    /// The lanes whose result lacks the extension that the function promises.
    pub badly_extended: u64,
    /// In the order in which they ran.
    pub exports: Vec<Export>,
    /// The calls of missing callees, in the order in which they ran.
    pub calls: Vec<Call>,
    /// The instructions that a call or another computed jump went to.
    pub jumped_to: BTreeSet<Line>,
    /// Whether an approximate instruction gave an inexact result.
    pub approximated: bool,
    /// The instructions run, over all waves, and those of them that do something in each lane.
    pub steps: u64,
    pub vector_steps: u64,
}

/// An `exp` instruction. Only one wave runs in a shader, so a lane is a work-item.
#[derive(Clone, Debug)]
pub struct Export {
    /// As the instruction encodes it: 0 is `mrt0`, 12 is `pos0` and 32 is `param0`.
    pub target: u32,
    pub lanes: u64,
    /// Each enabled source register, by lane. A compressed export has only the first two.
    pub channels: [Option<Vec<u32>>; 4],
}

#[derive(Clone, Debug)]
pub struct Call {
    /// A position in `Launch::missing_callees`.
    pub callee: usize,
    pub wave: u32,
    pub lanes: u64,
    /// One for each parameter. These are indexed by lane, not by work-item.
    pub arguments: Vec<Values>,
}

/// What `Stop::Trapped` says of an instruction whose very job it is to stop the wave.
pub const TRAPS: &str = "traps";

/// Why the code did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The interpreter does not model something, so the run says nothing about the code.
    /// `what` is a short noun phrase, the same for each case of its kind: "`image_sample`".
    Unsupported { what: String },
    /// The step budget ran out.
    Endless { line: Line },
    /// The wave ended as no IR does. `what` is what the code did: "runs past its end".
    Trapped { line: Line, what: &'static str },
    /// The code broke a rule that holds whatever the IR computes. `what` is a clause for the
    /// user: "v40 is not restored in lane 3".
    Broke {
        line: Line,
        rule: Contract,
        what: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contract {
    /// A saved register, EXEC, the stack pointer, the return address or an extension is wrong.
    CallingConvention,
    /// A register, LDS or scratch is used beyond what the descriptor declares.
    Descriptor,
    /// The GPU lacks the instruction, or cannot encode its operands.
    InstructionSet,
}

/// One result of one instruction in one lane. A traced run lists these, for the lane asked for, so
/// that a finding can name the instruction that first goes astray.
#[derive(Clone, Debug, Default)]
pub struct TraceStep {
    pub line: Line,
    /// The registers written, each of 32 bits, from the lowest. A lane mask gives the lane's bit.
    pub results: Vec<u32>,
    /// The registers that a store or an export sends.
    pub stored: Vec<u32>,
    /// The positions in the trace of the steps that made this one's sources.
    pub sources: Vec<usize>,
    /// The names of the source registers that no step had written.
    pub inputs: Vec<String>,
    pub touches: Vec<Touch>,
    pub is_export: bool,
    /// It stands for a call or a return, and its sources made the registers that are passed.
    pub hands_over: bool,
}

/// An access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    pub space: Space,
    pub address: u64,
    pub size: u64,
    pub is_write: bool,
}

impl Touch {
    pub fn bytes(self) -> impl Iterator<Item = (Space, u64)> {
        (0..self.size).map(move |offset| (self.space, self.address.wrapping_add(offset)))
    }
}
