//! The instructions that do two fixed operations: `outer(inner(a, b), c)`.

use super::Fusion;
use super::graph::{Graph, Node, Op};
use super::sources::Sources;
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::Reg;

/// Outer, inner, opcode and the feature that brings it.
const PAIRS: &[(Op, Op, &str, Feature)] = &[
    (Op::Add, Op::Shl, "V_LSHL_ADD_U32_e64", Feature::Gfx9Insts),
    (Op::Add, Op::Add, "V_ADD3_U32_e64", Feature::Gfx9Insts),
    (Op::Add, Op::Xor, "V_XAD_U32_e64", Feature::Gfx9Insts),
    (
        Op::PointerAdd,
        Op::PointerAdd,
        "V_ADD3_U32_e64",
        Feature::Gfx9Insts,
    ),
    (Op::Shl, Op::Add, "V_ADD_LSHL_U32_e64", Feature::Gfx9Insts),
    (Op::Or, Op::Shl, "V_LSHL_OR_B32_e64", Feature::Gfx9Insts),
    (Op::Or, Op::And, "V_AND_OR_B32_e64", Feature::Gfx9Insts),
    (Op::Or, Op::Or, "V_OR3_B32_e64", Feature::Gfx9Insts),
    (Op::Xor, Op::Xor, "V_XOR3_B32_e64", Feature::Gfx10Insts),
];

/// Where both inputs could be taken in, LLVM takes the left.
pub fn fuse(graph: &Graph, root: Node, subtarget: &Subtarget) -> Option<Fusion> {
    let [left, right] = root.inputs;
    let commutes = !matches!(root.op, Op::Shl | Op::PointerAdd);
    let orders = [(left, right), (right, left)]
        .into_iter()
        .take(if commutes { 2 } else { 1 });
    let rows = PAIRS
        .iter()
        .filter(|(outer, .., feature)| *outer == root.op && subtarget.has(*feature));
    orders
        .flat_map(|order| rows.clone().map(move |row| (row, order)))
        .find_map(|(&(_, op, opcode, _), (inner, other))| {
            let inner = graph
                .node_of(inner)
                .filter(|node| node.op == op && graph.has_one_use(inner))?;
            let second = if op == Op::Shl {
                shift_amount(graph, inner.inputs[1])
            } else {
                inner.inputs[1]
            };
            let third = if root.op == Op::Shl {
                shift_amount(graph, other)
            } else {
                other
            };
            let sources = Sources::within_bus(graph, [inner.inputs[0], second, third], subtarget)?;
            Some(Fusion {
                opcode,
                sources,
                truth_table: None,
            })
        })
}

/// A shift reads only five bits of its amount, so a mask that keeps them does nothing.
fn shift_amount(graph: &Graph, amount: Reg) -> Reg {
    let keeps_five_bits = |node: &Node| {
        node.op == Op::And
            && graph
                .constant(node.inputs[1])
                .is_some_and(|mask| mask & 31 == 31)
    };
    graph
        .node_of(amount)
        .filter(keeps_five_bits)
        .map_or(amount, |mask| mask.inputs[0])
}
