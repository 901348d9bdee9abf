//! Our own versions of five of LLVM's passes, MIR to MIR. None sees LLVM's answer.

pub mod buffer;
mod change;
pub mod memory_model;
pub mod three_op;
pub mod waitcnt;
pub mod wave_reduce;

use serde::{Deserialize, Serialize};

use change::Change;

use crate::finding::Quirks;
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
