//! The IR operations that one instruction could do together with one of their operands.

use smallvec::SmallVec;

use super::pairs::{Simple, TRUTH_TABLE, opcodes_for};
use crate::ir::{Binary, SelectionInput, Value};

/// The opcodes that fit one such operation.
pub type Root = SmallVec<[&'static str; 2]>;

/// What an operation may be selected as. 64-bit bitwise operations are done a word at a time.
fn selections(value: &Value) -> &'static [Simple] {
    let all: &[Simple] = match value.operation {
        Some(Binary::Add) => &[Simple::Add],
        Some(Binary::Shl) => &[Simple::Shl],
        Some(Binary::And) => &[Simple::And],
        Some(Binary::Or) => &[Simple::Or],
        Some(Binary::DisjointOr) => &[Simple::Or, Simple::Add],
        Some(Binary::Xor) => &[Simple::Xor],
        None => return &[],
    };
    match value.bits {
        32 => all,
        64 if all[0].is_bitwise() => &all[..1],
        _ => &[],
    }
}

/// `exists` says whether the GPU has an opcode.
pub fn roots(input: &SelectionInput, exists: &dyn Fn(&str) -> bool) -> Vec<Root> {
    let root = |value: &Value| {
        let mut opcodes = Root::new();
        for &outer in selections(value) {
            let operands = value
                .operands
                .iter()
                .take(if outer == Simple::Shl { 1 } else { 2 });
            for operand in operands.map(|id| &input.values[*id]) {
                let fitting = selections(operand)
                    .iter()
                    .flat_map(|inner| opcodes_for(outer, *inner));
                opcodes.extend(fitting.filter(|opcode| {
                    (operand.use_count == 1 || *opcode == TRUTH_TABLE) && exists(opcode)
                }));
            }
        }
        opcodes
    };
    let vectors = input.values.iter().filter(|value| !value.is_scalar);
    vectors.map(root).filter(|root| !root.is_empty()).collect()
}

/// Whether the function has a pair that some GPU could fuse.
pub fn may_fuse(input: &SelectionInput) -> bool {
    !roots(input, &|_| true).is_empty()
}
