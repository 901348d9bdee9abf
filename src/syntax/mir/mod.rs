//! Machine IR as LLVM prints it: the model, its parser and its printer.
//!
//! Printing what was parsed gives LLVM's text back, byte for byte. Hand-written MIR comes back in
//! LLVM's spacing, without its comments.

mod classes;
mod cursor;
mod dump;
mod facts;
mod function;
mod instr;
mod intern;
mod ir_facts;
mod memory;
mod named;
mod opcodes;
mod parse;
mod parse_instr;
mod parse_memory;
mod print;
mod readable;
#[cfg(test)]
mod tests;
mod waits;

pub use classes::{Classes, listed_register};
pub use cursor::ParseError;
pub use dump::parse_dump;
pub use facts::{
    Access, AliasAnswers, AliasScope, Attributes, BackendOptions, Facts, Snapshot, SourceLocation,
    switch_value,
};
pub use function::{Block, Function, Module, Successor};
pub use instr::{Bundling, Instr, InstrId, Operand, Reg, RegFlags, RegOperand, TextKind};
pub use intern::intern;
pub use ir_facts::{IrFacts, definition_lines};
pub use memory::{MemFlags, MemOperand, Ordering, Pointer};
pub use opcodes::{Encoding, OpcodeInfo, OpcodeTable, Traits};
pub use parse::{Documents, UnreadableFunction, parse_documents, parse_function, parse_module};
