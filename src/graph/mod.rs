//! Control-flow graphs: the order of blocks, dominance, loops, and the one dataflow solver.
//!
//! Nothing here knows what a block holds.

mod dominators;
mod loops;
mod solve;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

pub use dominators::Dominators;
pub use loops::Loops;
pub use solve::{Dataflow, Edge, solve};

/// A block, by its position in layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn new(index: usize) -> BlockId {
        BlockId(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One value for each block of a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PerBlock<T>(Vec<T>);

impl<T> PerBlock<T> {
    pub fn filled(count: usize, value: T) -> Self
    where
        T: Clone,
    {
        PerBlock(vec![value; count])
    }

    pub fn values(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for PerBlock<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        PerBlock(values.into_iter().collect())
    }
}

impl<T> Index<BlockId> for PerBlock<T> {
    type Output = T;

    fn index(&self, block: BlockId) -> &T {
        &self.0[block.index()]
    }
}

impl<T> IndexMut<BlockId> for PerBlock<T> {
    fn index_mut(&mut self, block: BlockId) -> &mut T {
        &mut self.0[block.index()]
    }
}

pub type Neighbours = SmallVec<[BlockId; 2]>;

/// What a depth-first search found out about one block.
#[derive(Clone, Copy, Debug)]
struct Visit {
    /// The block at which the search that found this one began.
    root: BlockId,
    /// How many blocks were found before it.
    found: u32,
    /// Its position in reverse post-order.
    rank: u32,
}

#[derive(Debug)]
pub struct Graph {
    successors: PerBlock<Neighbours>,
    predecessors: PerBlock<Neighbours>,
    order: Vec<BlockId>,
    visits: PerBlock<Option<Visit>>,
}

impl Graph {
    /// Orders the blocks that the first one leads to.
    pub fn new(successors: PerBlock<Neighbours>) -> Graph {
        let entry = (0..successors.0.len()).take(1).map(BlockId::new);
        Graph::searched_from(successors, entry)
    }

    /// Takes each block's successors by their positions.
    pub fn of_indices(successors: &[Vec<usize>]) -> Graph {
        let ids = |list: &Vec<usize>| list.iter().copied().map(BlockId::new).collect();
        Graph::new(successors.iter().map(ids).collect())
    }

    /// Orders the blocks that any of `roots` leads to. Successors are searched in their order.
    pub fn searched_from(
        successors: PerBlock<Neighbours>,
        roots: impl IntoIterator<Item = BlockId>,
    ) -> Graph {
        let count = successors.0.len();
        let mut predecessors = PerBlock::filled(count, Neighbours::new());
        for from in (0..count).map(BlockId::new) {
            for &to in &successors[from] {
                predecessors[to].push(from);
            }
        }
        let mut graph = Graph {
            successors,
            predecessors,
            order: Vec::with_capacity(count),
            visits: PerBlock::filled(count, None),
        };
        for root in roots {
            graph.search(root);
        }
        graph.order.reverse();
        for (rank, &block) in (0..).zip(&graph.order) {
            if let Some(visit) = &mut graph.visits[block] {
                visit.rank = rank;
            }
        }
        graph
    }

    /// Adds the new blocks that `root` leads to, in post-order.
    fn search(&mut self, root: BlockId) {
        // Each block on the current path, with how many of its successors have been tried.
        let mut path: Vec<(BlockId, usize)> = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(block) = next
                && self.visits[block].is_none()
            {
                let found = (self.order.len() + path.len()) as u32;
                self.visits[block] = Some(Visit {
                    root,
                    found,
                    rank: 0,
                });
                path.push((block, 0));
            }
            let Some((block, tried)) = path.last_mut() else {
                return;
            };
            next = self.successors[*block].get(*tried).copied();
            *tried += 1;
            if next.is_none() {
                self.order.push(*block);
                path.pop();
            }
        }
    }

    pub fn block_count(&self) -> usize {
        self.successors.0.len()
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    /// Reverse post-order, in which only an edge that closes a loop goes backwards.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's position in `order`, if the search came to it.
    pub fn rank(&self, block: BlockId) -> Option<u32> {
        self.visits[block].map(|visit| visit.rank)
    }

    pub fn is_reached_from_entry(&self, block: BlockId) -> bool {
        self.visits[block].is_some_and(|visit| visit.root == BlockId::ENTRY)
    }

    pub fn closes_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    pub fn has_loops(&self) -> bool {
        self.order.iter().any(|&from| {
            let mut successors = self.successors(from).iter();
            successors.any(|&to| self.closes_loop(from, to))
        })
    }

    /// Whether the search found `block` on its way from `ancestor`.
    fn is_ancestor(&self, ancestor: BlockId, block: BlockId) -> bool {
        match (self.visits[ancestor], self.visits[block]) {
            (Some(above), Some(below)) => above.found <= below.found && above.rank <= below.rank,
            _ => false,
        }
    }
}
