//! The IR interpreter, which says what results a function is allowed to have.
//!
//! A function is first lowered to steps on slots of at most 64 bits ([`routine`]), so that names,
//! types and layouts are resolved once. A [`trial`] then runs one work-group, wave by wave, with
//! each step applied to all lanes of a wave together.
//!
//! The interpreter may know less than LLVM's rules would let it, but never more. Each value in each
//! lane has a [`registers::Certainty`]. Poison, `undef`, a frozen poison, a racy read and a float
//! that fast-math flags leave open are all just unknown, element by element: whatever depends on
//! them is not compared, and a trial that branches on them or uses them as an address is dropped,
//! as is one with undefined behaviour.

mod addresses;
pub mod buffer;
mod call;
mod dispatch;
mod float;
pub mod format;
mod integer;
mod lanes;
mod layout;
mod lower;
mod matrix;
pub mod memory;
mod order;
mod ordinary_floats;
mod pointers;
pub mod program;
mod races;
pub mod registers;
pub mod routine;
mod signature;
mod statics;
pub mod target;
pub mod trial;

pub use addresses::{CONSTANT_32_BIT, FLAT, LDS, SCRATCH};
