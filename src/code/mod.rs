//! The one model of machine code, lifted from assembly or from MIR.
//!
//! Both forms of an instruction lift to the same thing. What is not understood is an `Unreadable`,
//! never a default.

mod banks;
mod control;
mod from_asm;
mod from_mir;
mod implicit;
mod instruction;
mod modifiers;
mod operand;
#[cfg(test)]
mod tests;

pub use banks::Banks;
pub use control::Control;
pub use instruction::{Instruction, Target, Unreadable};
pub use modifiers::{CachePolicy, Field, Flags, Modifiers, Scope};
pub use operand::{Access, Operand, Role, Value};
