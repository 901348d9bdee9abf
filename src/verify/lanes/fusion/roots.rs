//! The IR operations that one instruction could do together with one of their operands.

use smallvec::SmallVec;

use super::{Kind, TRUTH_TABLE, opcodes_for};
use crate::ir::{Binary, Operation, SelectionInput, Value, ValueId};

pub struct Root {
    pub value: ValueId,
    pub block: usize,
    /// Each opcode that fits, with its sources.
    pub groupings: SmallVec<[(&'static str, [ValueId; 3]); 2]>,
}

/// What an operation may be selected as. 64-bit bitwise operations are done a word at a time.
pub fn kinds(value: &Value) -> &'static [Kind] {
    let kinds: &[Kind] = match value.operation {
        Operation::Binary(Binary::Add) => &[Kind::Add],
        Operation::Binary(Binary::Shl) => &[Kind::Shl],
        Operation::Binary(Binary::And) => &[Kind::And],
        Operation::Binary(Binary::Or) => &[Kind::Or],
        Operation::Binary(Binary::DisjointOr) => &[Kind::Or, Kind::Add],
        Operation::Binary(Binary::Xor) => &[Kind::Xor],
        _ => return &[],
    };
    match value.ty.bits {
        32 => kinds,
        64 if kinds[0].is_bitwise() => &kinds[..1],
        _ => &[],
    }
}

/// `exists` says whether the GPU has an opcode.
pub fn roots(input: &SelectionInput, exists: &dyn Fn(&str) -> bool) -> Vec<Root> {
    let is_scalar = scalar_values(input);
    let mut roots = Vec::new();
    for (block, id) in input
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(position, block)| block.values.iter().map(move |id| (position, *id)))
    {
        let outer = &input.values[id];
        let (&[left, right], false) = (&outer.operands[..], is_scalar[id]) else {
            continue;
        };
        let mut groupings = SmallVec::new();
        for outer_kind in kinds(outer) {
            for (inner_id, other) in [(left, right), (right, left)]
                .into_iter()
                .take(if *outer_kind == Kind::Shl { 1 } else { 2 })
            {
                let inner = &input.values[inner_id];
                let opcodes = kinds(inner)
                    .iter()
                    .flat_map(|inner_kind| opcodes_for(*outer_kind, *inner_kind));
                let fitting = opcodes.filter(|opcode| {
                    (inner.use_count == 1 || *opcode == TRUTH_TABLE) && exists(opcode)
                });
                groupings.extend(
                    fitting.map(|opcode| (opcode, [inner.operands[0], inner.operands[1], other])),
                );
            }
        }
        roots.extend((!groupings.is_empty()).then_some(Root {
            value: id,
            block,
            groupings,
        }));
    }
    roots
}

/// Whether the function has a pair that some GPU could fuse.
pub fn may_fuse(input: &SelectionInput) -> bool {
    !roots(input, &|_| true).is_empty()
}

/// The values that the scalar unit is sure to compute.
fn scalar_values(input: &SelectionInput) -> Vec<bool> {
    let is_source = |value: &Value| match value.operation {
        Operation::Constant(_)
        | Operation::Undefined
        | Operation::Symbol
        | Operation::DispatchData => true,
        Operation::Argument { in_sgprs, .. } => in_sgprs,
        Operation::Id { key, .. } => !key.starts_with("workItem"),
        _ => false,
    };
    let mut is_scalar: Vec<_> = input.values.iter().map(is_source).collect();
    for &id in input.blocks.iter().flat_map(|block| &block.values) {
        let value = &input.values[id];
        let stays_scalar = !matches!(
            value.operation,
            Operation::Opaque
                | Operation::CountLanes { .. }
                | Operation::Id { .. }
                | Operation::Phi(_)
                | Operation::Load {
                    is_constant: false,
                    ..
                }
        );
        is_scalar[id] |= stays_scalar && value.operands.iter().all(|operand| is_scalar[*operand]);
    }
    is_scalar
}
