//! A second opinion on LLVM's AMDGPU back end, with no GPU.
//!
//! The product is the `wavediff` command and its JSON reports. This crate exposes only the
//! command's entry point; `docs/architecture.md` describes what is behind it.

mod asm;
mod check;
mod cli;
mod corpus;
mod diff;
mod finding;
mod fuzz;
mod generate;
mod ir;
mod llvm;
mod mir;
mod passes;
mod reduce;
mod report;
mod target;
mod triage;
mod verify;

pub use cli::main;
