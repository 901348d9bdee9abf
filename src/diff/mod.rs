//! Aligns our version of a function with LLVM's.

pub mod buffer;
mod exact;
pub mod virtual_registers;

pub use exact::compare_exactly;
