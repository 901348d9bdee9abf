//! Aligns our version of a function with LLVM's.

pub mod buffer;
mod exact;
mod unjudged;
pub mod virtual_registers;

pub use exact::{compare_exactly, same_code};
pub use unjudged::unjudged_change;
