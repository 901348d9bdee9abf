//! `v_bitop3_b32`, which computes any bitwise function of three sources.
//!
//! First the sources are chosen, by opening up operations for as long as three suffice. The table
//! then comes from running the tree on the three columns of a truth table.

use smallvec::SmallVec;

use super::Fusion;
use super::graph::{Graph, Node, Op};
use super::sources::Sources;
use crate::finding::{Quirk, Quirks};
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::Reg;

const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// Keeps the work for each root constant, however deep a chain over three values goes.
const MAX_OPERATIONS: usize = 16;

struct Tree<'a> {
    graph: &'a Graph<'a>,
    takes_shared: bool,
    leaves: SmallVec<[Reg; 4]>,
    operation_count: usize,
}

pub fn fuse(graph: &Graph, root: Node, subtarget: &Subtarget, quirks: Quirks) -> Option<Fusion> {
    if !subtarget.has(Feature::Bitop3) {
        return None;
    }
    let takes_shared = quirks.has(Quirk::Bitop3RepeatsSharedWork);
    let mut tree = Tree {
        graph,
        takes_shared,
        leaves: SmallVec::new(),
        operation_count: 0,
    };
    tree.open(root);
    if tree.operation_count < 2 || tree.operation_count == 2 && has_own_instruction(graph, root) {
        return None;
    }
    let table = tree.evaluate(root, &mut (2 * MAX_OPERATIONS))?;
    let first = *tree.leaves.first()?;
    let leaves = std::array::from_fn(|index| tree.leaves.get(index).copied().unwrap_or(first));
    let sources = Sources::with_copies(graph, leaves, subtarget);
    Some(Fusion {
        opcode: "V_BITOP3_B32_e64",
        sources,
        truth_table: Some(table),
    })
}

/// `v_or3`, `v_xor3` and `v_and_or` are easier to read, so LLVM leaves such a pair to them, even on
/// a GPU without `v_xor3`.
fn has_own_instruction(graph: &Graph, root: Node) -> bool {
    let mut inner = root.inputs.iter().filter_map(|input| graph.node_of(*input));
    inner.any(|inner| {
        matches!(
            (root.op, inner.op),
            (Op::Or, Op::Or | Op::And) | (Op::Xor, Op::Xor)
        )
    })
}

impl Tree<'_> {
    /// Zero and all ones take no source.
    fn constant_column(&self, reg: Reg) -> Option<u8> {
        self.graph
            .constant(reg)
            .filter(|value| matches!(value, 0 | -1))
            .map(|value| value as u8)
    }

    fn negated_leaf(&self, reg: Reg) -> bool {
        self.graph.node_of(reg).is_some_and(|node| {
            let [value, mask] = node.inputs;
            node.op == Op::Xor
                && self.graph.constant(mask) == Some(-1)
                && self.leaves.contains(&self.graph.original(value))
        })
    }

    /// Takes `node` into the tree, and then its inputs, unless that needs a fourth source.
    fn open(&mut self, node: Node) {
        if !matches!(node.op, Op::And | Op::Or | Op::Xor) || self.operation_count == MAX_OPERATIONS
        {
            return;
        }
        let before = self.leaves.clone();
        for input in node.inputs.map(|input| self.graph.original(input)) {
            let is_free = self.constant_column(input).is_some();
            match self
                .leaves
                .iter()
                .position(|leaf| [input, node.result.reg].contains(leaf))
            {
                _ if is_free => {}
                Some(place) => self.leaves[place] = input,
                None if self.leaves.len() == COLUMNS.len() && self.negated_leaf(input) => {}
                None => self.leaves.push(input),
            }
        }
        if self.leaves.len() > COLUMNS.len() {
            self.leaves = before;
            return;
        }
        self.operation_count += 1;
        for input in node.inputs {
            let original = self.graph.original(input);
            let may_open = self.takes_shared
                || self.graph.has_one_use(input) && self.graph.has_one_use(original);
            if let Some(inner) = self.graph.node_of(original).filter(|_| may_open) {
                self.open(inner);
            }
        }
    }

    fn evaluate(&self, node: Node, budget: &mut usize) -> Option<u8> {
        *budget = budget.checked_sub(1)?;
        let [left, right] = node.inputs.map(|input| {
            let input = self.graph.original(input);
            let leaf = self
                .leaves
                .iter()
                .position(|leaf| *leaf == input)
                .map(|place| COLUMNS[place]);
            leaf.or(self.constant_column(input))
                .or_else(|| self.evaluate(self.graph.node_of(input)?, budget))
        });
        match node.op {
            Op::And => Some(left? & right?),
            Op::Or => Some(left? | right?),
            Op::Xor => Some(left? ^ right?),
            Op::Add | Op::PointerAdd | Op::Shl => None,
        }
    }
}
