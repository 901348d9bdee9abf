//! GPUs as data: processors, features, counters, registers and opcode classes.

mod feature;
mod gpu;
mod later_opcodes;
mod opcode;
mod register;
mod span;
mod subtarget;
mod target;
mod wait;

pub use feature::Feature;
pub use gpu::{Generation, Gpu, InstructionSet};
pub use opcode::{Encoding, OpcodeInfo, OpcodeTable, Traits};
pub use register::{Half, RegFile, RegRange, Register};
pub use span::Span;
pub use subtarget::Subtarget;
pub use target::{TargetId, Triple};
pub use wait::{Counter, Wait, WaitOpcode};
