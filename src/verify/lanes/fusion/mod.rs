//! Checks the values of three-operand instructions.
//!
//! These instructions keep to their own lane, so each is run on a fixed set of samples, one a lane.
//! Two values count as the same if all their samples are.

mod binding;
mod entry;
pub mod generic;
pub mod ir;
mod request;
mod roots;
mod selected;
pub mod unfused;
mod words;

pub use roots::may_fuse;

use super::decode::base_name;
use crate::syntax::mir::Instr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Add,
    Shl,
    And,
    Or,
    Xor,
}

const TRUTH_TABLE: &str = "V_BITOP3_B32";

/// Each opcode with its outer and its inner operation.
const PAIRS: &[(&str, Kind, Kind)] = &[
    ("V_ADD3_U32", Kind::Add, Kind::Add),
    ("V_LSHL_ADD_U32", Kind::Add, Kind::Shl),
    ("V_XAD_U32", Kind::Add, Kind::Xor),
    ("V_ADD_LSHL_U32", Kind::Shl, Kind::Add),
    ("V_LSHL_OR_B32", Kind::Or, Kind::Shl),
    ("V_AND_OR_B32", Kind::Or, Kind::And),
    ("V_OR3_B32", Kind::Or, Kind::Or),
    ("V_XOR3_B32", Kind::Xor, Kind::Xor),
];

impl Kind {
    fn is_bitwise(self) -> bool {
        matches!(self, Kind::And | Kind::Or | Kind::Xor)
    }
}

/// The opcodes that can do both operations, the more specific first.
fn opcodes_for(outer: Kind, inner: Kind) -> impl Iterator<Item = &'static str> {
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

/// One sample on which an instruction goes wrong.
pub struct Counterexample {
    pub sources: Vec<u32>,
    pub found: u32,
    pub expected: u32,
}

/// What became of one fused instruction.
pub enum Standing {
    /// It is the very fusion that was expected.
    Expected,
    /// Another grouping, with the right value.
    Regrouped,
    /// Part of LLVM's own expansion of something else, such as a division: nothing asked for it.
    Incidental,
    Wrong(Counterexample),
    /// Why it could not be judged, as a phrase.
    Unknown(&'static str),
}

/// The positions of the reachable blocks, each after all that dominate it.
fn reverse_post_order(successors: &[&[usize]]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path: Vec<_> = successors
        .first()
        .map(|next| (0, next.iter()))
        .into_iter()
        .collect();
    while let Some((block, next)) = path.last_mut() {
        is_seen[*block] = true;
        match next.find(|next| !is_seen[**next]) {
            Some(&next) => path.push((next, successors[next].iter())),
            None => order.extend(path.pop().map(|(block, _)| block)),
        }
    }
    order.reverse();
    order
}
