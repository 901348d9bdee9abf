//! Text and bytes to syntax, and back. Nothing here knows what an instruction means.

pub mod asm;
pub mod ir;
pub mod mir;
