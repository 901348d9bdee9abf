//! The pairs of operations that one instruction can do.

use crate::passes::compare::selected::base_name;
use crate::syntax::mir::Instr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simple {
    Add,
    Shl,
    And,
    Or,
    Xor,
}

pub const TRUTH_TABLE: &str = "V_BITOP3_B32";

/// Each opcode with its outer and its inner operation.
const PAIRS: &[(&str, Simple, Simple)] = &[
    ("V_ADD3_U32", Simple::Add, Simple::Add),
    ("V_LSHL_ADD_U32", Simple::Add, Simple::Shl),
    ("V_XAD_U32", Simple::Add, Simple::Xor),
    ("V_ADD_LSHL_U32", Simple::Shl, Simple::Add),
    ("V_LSHL_OR_B32", Simple::Or, Simple::Shl),
    ("V_AND_OR_B32", Simple::Or, Simple::And),
    ("V_OR3_B32", Simple::Or, Simple::Or),
    ("V_XOR3_B32", Simple::Xor, Simple::Xor),
];

impl Simple {
    pub fn is_bitwise(self) -> bool {
        matches!(self, Simple::And | Simple::Or | Simple::Xor)
    }
}

/// The opcodes that can do both operations, the more specific first.
pub fn opcodes_for(outer: Simple, inner: Simple) -> impl Iterator<Item = &'static str> {
    let fixed = PAIRS
        .iter()
        .filter(move |row| (row.1, row.2) == (outer, inner))
        .map(|row| row.0);
    fixed.chain((outer.is_bitwise() && inner.is_bitwise()).then_some(TRUTH_TABLE))
}

pub fn is_fused(instr: &Instr) -> bool {
    let name = base_name(instr.opcode);
    !instr.opcode.ends_with("_dpp")
        && (name == TRUTH_TABLE || PAIRS.iter().any(|row| row.0 == name))
}
