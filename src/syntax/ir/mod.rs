//! LLVM's textual IR as plain data, for LLVM 16 to 24.
//!
//! [`Module::new`] only finds where each entity starts and ends, which cannot fail. A function or
//! a variable is parsed when it is asked for, so syntax that is not understood costs only the
//! entity that has it. Nothing is verified: LLVM has accepted the text before anyone runs it.

mod attributes;
mod function;
pub mod lexer;
mod module;
mod parse_entity;
mod parse_instruction;
mod parse_value;
mod parser;
#[cfg(test)]
mod tests;
pub mod text;
mod types;

pub use attributes::Attributes;
pub use function::*;
pub use lexer::unescape;
pub use module::{Module, Symbol, SymbolKind};
pub use types::{Primitive, Type};
