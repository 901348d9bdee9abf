//! Blocks, edges and loops.

use std::ops::Range;

use smallvec::SmallVec;

use super::opcode::Kind;
use super::program::{Op, OpId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Falls,
    Taken,
    NotTaken,
}

#[derive(Debug)]
pub struct Block {
    pub ops: Range<OpId>,
    pub successors: SmallVec<[(usize, Way); 2]>,
    /// Its position in `Flow::order`. An edge that does not raise it closes a loop.
    pub rank: usize,
    /// How many loops it is in.
    pub depth: u8,
    /// Some path from the function's start comes here.
    pub is_reached: bool,
}

#[derive(Debug, Default)]
pub struct Flow {
    pub blocks: Vec<Block>,
    /// The blocks to check, in reverse postorder.
    pub order: Vec<usize>,
    pub has_loops: bool,
    /// Some loop has two entries, so which of its edges closes it depends on who searches.
    pub is_irreducible: bool,
}

/// What the front ends find out about control flow.
#[derive(Default)]
pub struct Edges {
    /// From an operation that ends a block, to one that starts a block.
    pub jumps: Vec<(OpId, OpId)>,
    /// Operations after which control does not go on, whatever their kind.
    pub dead_ends: Vec<OpId>,
    /// Code that no branch reaches may have an entry point that we were not told of.
    pub checks_unreachable: bool,
}

impl Flow {
    pub fn new(ops: &[Op], edges: &Edges) -> Flow {
        let mut starts: Vec<OpId> = vec![0, ops.len() as OpId];
        starts.extend(edges.jumps.iter().flat_map(|(from, to)| [from + 1, *to]));
        starts.extend(edges.dead_ends.iter().map(|end| end + 1));
        starts.extend(
            (1..)
                .zip(ops)
                .filter(|(_, op)| op.kind.ends_flow())
                .map(|(next, _)| next),
        );
        starts.sort_unstable();
        starts.dedup();
        let block = |ops: &[OpId]| Block {
            ops: ops[0]..ops[1],
            successors: SmallVec::new(),
            rank: 0,
            depth: 0,
            is_reached: false,
        };
        let mut flow = Flow {
            blocks: starts.windows(2).map(block).collect(),
            ..Flow::default()
        };
        for &(from, to) in &edges.jumps {
            let (source, target) = (flow.block_of(from), flow.block_of(to));
            flow.blocks[source].successors.push((target, Way::Taken));
        }
        for index in 1..flow.blocks.len() {
            let last = flow.blocks[index].ops.start - 1;
            let kind = ops[last as usize].kind;
            if !kind.ends_flow() && edges.dead_ends.binary_search(&last).is_err() {
                let way = if kind == Kind::Branch {
                    Way::NotTaken
                } else {
                    Way::Falls
                };
                flow.blocks[index - 1].successors.push((index, way));
            }
        }
        flow.search(edges.checks_unreachable);
        flow
    }

    pub fn block_of(&self, op: OpId) -> usize {
        self.blocks.partition_point(|block| block.ops.end <= op)
    }

    fn search(&mut self, from_everywhere: bool) {
        let count = self.blocks.len();
        // When each block was entered and left, on one clock.
        let mut visits: Vec<Option<Range<usize>>> = vec![None; count];
        let (mut clock, mut preorder, mut stack) = (0, Vec::with_capacity(count), Vec::new());
        for root in 0..if from_everywhere { count } else { count.min(1) } {
            stack.extend(visits[root].is_none().then_some((root, 0)));
            while let Some((block, next)) = stack.pop() {
                clock += 1;
                self.blocks[block].is_reached = root == 0;
                visits[block].get_or_insert(clock..clock).end = clock;
                preorder.extend((next == 0).then_some(block));
                let Some(&(successor, _)) = self.blocks[block].successors.get(next) else {
                    self.order.push(block);
                    continue;
                };
                stack.push((block, next + 1));
                stack.extend(visits[successor].is_none().then_some((successor, 0)));
            }
        }
        self.order.reverse();
        for (rank, block) in self.order.iter().enumerate() {
            self.blocks[*block].rank = rank;
        }
        let closes_loop = |block: &Block| {
            block
                .successors
                .iter()
                .any(|(to, _)| self.blocks[*to].rank <= block.rank)
        };
        self.has_loops = self
            .order
            .iter()
            .any(|block| closes_loop(&self.blocks[*block]));
        if self.has_loops {
            self.measure_loops(&preorder, &visits);
        }
    }

    /// Collapses each loop into its header, inner loops first, as Tarjan's interval analysis does.
    /// The second entries of irreducible loops are ignored.
    fn measure_loops(&mut self, preorder: &[usize], visits: &[Option<Range<usize>>]) {
        let count = self.blocks.len();
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); count];
        for &block in preorder {
            self.blocks[block]
                .successors
                .iter()
                .for_each(|(to, _)| predecessors[*to].push(block));
        }
        let mut collapsed_into: Vec<usize> = (0..count).collect();
        let (mut headers, mut is_header) = (vec![None; count], vec![false; count]);
        for &header in preorder.iter().rev() {
            let is_below = |block: &usize| {
                let visits = visits[header].as_ref().zip(visits[*block].as_ref());
                visits.is_some_and(|(outer, inner)| {
                    outer.start <= inner.start && inner.end <= outer.end
                })
            };
            let mut body: Vec<usize> = predecessors[header]
                .iter()
                .copied()
                .filter(is_below)
                .collect();
            is_header[header] = !body.is_empty();
            while let Some(mut block) = body.pop() {
                while collapsed_into[block] != block {
                    collapsed_into[block] = collapsed_into[collapsed_into[block]];
                    block = collapsed_into[block];
                }
                if block != header {
                    (collapsed_into[block], headers[block]) = (header, Some(header));
                    body.extend(predecessors[block].iter().copied().filter(is_below));
                    self.is_irreducible |= !predecessors[block].iter().all(is_below);
                }
            }
        }
        for &block in preorder {
            let outer = headers[block].map_or(0, |header: usize| self.blocks[header].depth);
            self.blocks[block].depth = outer.saturating_add(is_header[block].into());
        }
    }
}
