//! Inputs built through inkwell.

mod buffer;
mod builder;
mod memory_model;
pub mod random;
mod three_op;
mod wave_reduce;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Every buffer intrinsic, with offsets at each boundary
    Buffer,
    /// Fences, atomics and volatile accesses at every ordering, scope and address space
    MemoryModel,
    /// Pairs of integer operations that may fuse
    ThreeOp,
    /// Every reduction, strategy and kind of input
    WaveReduce,
}

/// An `.ll` file with its RUN lines.
pub struct File {
    pub name: String,
    pub text: String,
}

impl Family {
    pub fn files(self) -> anyhow::Result<Vec<File>> {
        match self {
            Family::Buffer => buffer::files(),
            Family::MemoryModel => memory_model::files(),
            Family::ThreeOp => three_op::files(),
            Family::WaveReduce => wave_reduce::files(),
        }
    }
}
