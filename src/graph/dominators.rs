//! Which blocks lie on every path to a block, or on every path from it.

use std::ops::Range;

use super::{BlockId, Graph, Neighbours, PerBlock};

/// The dominator tree, kept as nested intervals so that a question costs two comparisons.
#[derive(Debug)]
pub struct Dominators {
    /// Where each reached block's subtree lies in a pre-order of the tree.
    subtrees: PerBlock<Option<Range<usize>>>,
}

impl Dominators {
    /// The graph must have been searched from one root.
    pub fn new(graph: &Graph) -> Dominators {
        let parents = immediate_dominators(graph);
        let mut sizes = vec![1; parents.len()];
        for rank in (1..parents.len()).rev() {
            sizes[parents[rank]] += sizes[rank];
        }
        let mut subtrees = PerBlock::filled(graph.block_count(), None);
        let mut next_free = vec![0; parents.len()];
        for (rank, &block) in graph.order().iter().enumerate() {
            let start = next_free[parents[rank]];
            next_free[parents[rank]] += sizes[rank];
            next_free[rank] = start + 1;
            subtrees[block] = Some(start..start + sizes[rank]);
        }
        Dominators { subtrees }
    }

    /// Post-dominators: one block dominates another if every path from the other to an exit goes
    /// through it. An endless loop has no exit, so its last block stands in for one.
    pub fn towards_exits(graph: &Graph) -> Dominators {
        let blocks = (0..graph.block_count()).map(BlockId::new);
        let mut exits: Neighbours = blocks
            .filter(|block| graph.successors(*block).is_empty())
            .collect();
        let backwards_from = |exits: &Neighbours| {
            let mut edges = graph.predecessors.clone();
            edges.0.push(exits.clone());
            Graph::searched_from(edges, [BlockId::new(graph.block_count())])
        };
        let mut backwards = backwards_from(&exits);
        for &block in graph.order().iter().rev() {
            if backwards.rank(block).is_none() {
                exits.push(block);
                backwards = backwards_from(&exits);
            }
        }
        Dominators::new(&backwards)
    }

    /// A block that is reached dominates itself.
    pub fn dominates(&self, by: BlockId, block: BlockId) -> bool {
        match (&self.subtrees[by], &self.subtrees[block]) {
            (Some(outer), Some(inner)) => outer.contains(&inner.start),
            _ => false,
        }
    }
}

/// For each rank, the rank of its parent in the tree. This is the iteration of Cooper, Harvey and
/// Kennedy, which relies on a parent's rank being the smaller.
fn immediate_dominators(graph: &Graph) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; graph.order().len()];
    if let Some(root) = parents.first_mut() {
        *root = 0;
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (rank, &block) in graph.order().iter().enumerate().skip(1) {
            let known = graph
                .predecessors(block)
                .iter()
                .filter_map(|other| Some(graph.rank(*other)? as usize))
                .filter(|other| parents[*other] != UNKNOWN);
            let common = known.reduce(|mut one, mut other| {
                while one != other {
                    (one, other) = (one.min(other), parents[one.max(other)]);
                }
                one
            });
            let common = common.expect("the search came to this block from an earlier one");
            has_changed |= parents[rank] != common;
            parents[rank] = common;
        }
    }
    parents
}
