//! GPUs as data: processors, features, counters and registers.

mod feature;
mod processor;
mod register;
mod span;
mod subtarget;
mod target;
mod wait;

pub use feature::Feature;

pub use processor::{Generation, Gpu, InstructionSet};
pub use register::{Half, RegFile, RegRange, Register};
pub use span::Span;
pub use subtarget::Subtarget;
pub use target::{TargetId, Triple};
pub use wait::{Counter, Wait, WaitOpcode};
