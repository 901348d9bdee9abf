//! The one model of machine code, lifted from assembly or from MIR.
//!
//! Both forms of an instruction lift to the same thing. What is not understood is an `Unreadable`,
//! never a default.

mod banks;
mod category;
mod control;
mod from_asm;
mod from_mir;
mod function;
mod implicit;
mod instruction;
mod modifiers;
mod operand;
#[cfg(test)]
mod tests;
mod unreadable;

pub use banks::Banks;
pub use category::Category;
pub use control::{Control, Dependency, ExportTarget, Message};
pub use function::{
    Callee, Context, Entry, FATAL_TRAP, Function, Gap, Item, ItemId, Origin, Outline, Paths,
    Splitter, Way,
};
pub use instruction::{Instruction, Target};
pub use modifiers::{
    CachePolicy, Dpp, Field, Flags, LanePattern, Modifiers, OutputScale, Part, Rest, Scope,
};
pub use operand::{Access, Builtin, Operand, Role, Value};
pub use unreadable::Unreadable;
