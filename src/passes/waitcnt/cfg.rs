//! What the pass asks about control flow. Few functions raise these questions, so each analysis
//! waits until it is needed.

use std::cell::OnceCell;

use crate::graph::{BlockId, Dominators, Graph, Loops};

pub struct Cfg {
    pub graph: Graph,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
}

impl Cfg {
    pub fn new(successors: &[Vec<usize>]) -> Cfg {
        Cfg {
            graph: Graph::of_indices(successors),
            dominators: OnceCell::new(),
            post_dominators: OnceCell::new(),
            loops: OnceCell::new(),
        }
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.graph))
    }

    /// Whether every path from `block` to an exit goes through `by`.
    pub fn post_dominates(&self, by: BlockId, block: BlockId) -> bool {
        let find = || Dominators::towards_exits(&self.graph);
        by == block || self.post_dominators.get_or_init(find).dominates(by, block)
    }

    /// The header of the loop that is entered only from `block`, which leads nowhere else.
    pub fn loop_after(&self, block: BlockId) -> Option<BlockId> {
        let &[header] = self.graph.successors(block) else {
            return None;
        };
        let is_latch = |from: BlockId| {
            self.graph.closes_loop(from, header) && self.dominators().dominates(header, from)
        };
        let predecessors = self.graph.predecessors(header);
        let is_preheader = predecessors.len() > 1
            && predecessors
                .iter()
                .all(|&from| is_latch(from) == (from != block));
        is_preheader.then_some(header)
    }

    /// The other blocks directly in this header's loop, and the headers of the loops directly in it.
    pub fn loop_members(&self, header: BlockId) -> &[BlockId] {
        let find = || Loops::natural(&self.graph, self.dominators());
        self.loops.get_or_init(find).members(header)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_loop_only_behind_its_one_way_in() {
        // 0 -> 1 -> {2, 3} -> 4 -> {1, 5}; then 5 -> {6, 7}, which jump to each other.
        let edges: [&[usize]; 9] = [
            &[1],
            &[2, 3],
            &[4],
            &[4],
            &[1, 5],
            &[6, 7],
            &[7],
            &[6, 8],
            &[],
        ];
        let cfg = Cfg::new(&edges.map(Vec::from));
        let found = (0..9).filter_map(|block| Some((block, cfg.loop_after(BlockId::new(block))?)));
        assert_eq!(Vec::from_iter(found), [(0, BlockId::new(1))]);
    }
}
