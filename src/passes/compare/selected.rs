//! The names and the sources of selected instructions.

use crate::syntax::mir::{Instr, Operand};

/// The opcode without the suffix that names its encoding.
pub fn base_name(opcode: &str) -> &str {
    ["_e32", "_e64", "_dpp"]
        .iter()
        .find_map(|suffix| opcode.strip_suffix(suffix))
        .unwrap_or(opcode)
}

/// The operands after the results and before the implicit registers.
pub fn explicit_sources(instr: &Instr) -> &[Operand] {
    let sources = &instr.operands[instr.result_count..];
    let is_explicit = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.is_implicit());
    &sources[..sources.iter().take_while(is_explicit).count()]
}
