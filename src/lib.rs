//! A second opinion on LLVM's AMDGPU back end, with no GPU.
//!
//! The product is the `wavediff` command and its JSON reports. This crate exposes only the
//! command's entry point; `docs/architecture.md` describes what is behind it.

mod checks;
mod cli;
mod code;
mod driver;
mod finding;
mod fuzz;
mod generate;
mod gpu;
mod graph;
mod ir;
mod isa;
mod llvm;
mod passes;
mod reduce;
mod report;
mod rng;
mod run;
mod syntax;
mod triage;

pub use cli::main;
