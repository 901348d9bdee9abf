//! Our own versions of five of LLVM's passes, MIR to MIR, each with its comparison against LLVM's.
//! A pass itself never sees LLVM's answer.

pub mod buffer;
mod change;
pub mod compare;
pub mod memory_model;
pub mod three_op;
pub mod waitcnt;
pub mod wave_reduce;

use serde::{Deserialize, Serialize};

use change::Change;
use compare::{Comparison, SecondOpinion, late_pass};

use crate::finding::{Quirks, Rule};
use crate::llvm::Compilation;
use crate::syntax::mir::{Function, Snapshot};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Pass {
    /// Wait insertion (si-insert-waitcnts)
    Waitcnt,
    /// Fences, atomics and volatile accesses (si-memory-legalizer)
    MemoryModel,
    /// Buffer intrinsics to MUBUF and MTBUF instructions
    Buffer,
    /// Fusion into three-operand integer instructions
    ThreeOp,
    /// Expansion of wave reductions (finalize-isel)
    WaveReduce,
}

/// The kinds of finding that each comparison makes.
pub const RULES: &[&[Rule]] = &[
    late_pass::RULES,
    memory_model::compare::RULES,
    buffer::compare::RULES,
    three_op::compare::RULES,
    wave_reduce::compare::RULES,
];

/// Why a pass cannot handle a function, as a phrase: "unknown opcode X".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

impl Pass {
    pub const ALL: [Pass; 5] = [
        Pass::Waitcnt,
        Pass::MemoryModel,
        Pass::Buffer,
        Pass::ThreeOp,
        Pass::WaveReduce,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Pass::Waitcnt => "waitcnt",
            Pass::MemoryModel => "memory-model",
            Pass::Buffer => "buffer",
            Pass::ThreeOp => "three-op",
            Pass::WaveReduce => "wave-reduce",
        }
    }

    /// Holds this pass against LLVM's for the length of one compile.
    pub fn comparison<'a>(
        self,
        compilation: Compilation<'a>,
        second_opinion: SecondOpinion,
    ) -> Box<dyn Comparison + 'a> {
        match self {
            Pass::Waitcnt => Box::new(late_pass::waitcnt(second_opinion)),
            Pass::MemoryModel => memory_model::compare::comparison(compilation, second_opinion),
            Pass::Buffer => buffer::compare::comparison(compilation),
            Pass::ThreeOp => three_op::compare::comparison(compilation),
            Pass::WaveReduce => wave_reduce::compare::comparison(),
        }
    }

    /// What the compiler that made `input` will make of it, going by its version.
    pub fn predict(self, input: &Snapshot) -> Result<Function, Unsupported> {
        self.run(input, Quirks::of_version(input.facts.options.llvm_major))
    }

    /// Instructions that survive keep their `id`; new ones have none.
    pub fn run(self, input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
        let run = match self {
            Pass::Waitcnt => waitcnt::run,
            Pass::MemoryModel => memory_model::run,
            Pass::Buffer => buffer::run,
            Pass::ThreeOp => three_op::run,
            Pass::WaveReduce => wave_reduce::run,
        };
        run(input, quirks)
    }
}
