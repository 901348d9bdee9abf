//! The order in which the lanes of a wave take a function's blocks.
//!
//! Lanes that part at a branch meet again as early as they can, which is how LLVM structures
//! control flow. So a block comes after all that lead to it, a loop's blocks stand together, and
//! lanes that take a back edge wait at the loop's end for the rest of that iteration.

use crate::syntax::ir::{BlockId, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Block(BlockId),
    /// Where lanes wait to go back to this header.
    LoopEnd(BlockId),
}

pub struct Order {
    /// The blocks that can be reached, each after those that dominate it.
    pub reverse_postorder: Vec<BlockId>,
    pub places: Vec<Place>,
    /// These four are by `BlockId`. The first is a position in `reverse_postorder`.
    ranks: Vec<usize>,
    /// The ranks of the headers of the loops that a block is in, from the outermost.
    loops: Vec<Vec<usize>>,
    block_positions: Vec<usize>,
    loop_end_positions: Vec<usize>,
}

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![(BlockId(0), 0)];
    seen[0] = true;
    while let Some((block, next)) = stack.pop() {
        let Some(&successor) = function.blocks[block.0 as usize].successors().get(next) else {
            order.push(block);
            continue;
        };
        stack.push((block, next + 1));
        if !std::mem::replace(&mut seen[successor.0 as usize], true) {
            stack.push((successor, 0));
        }
    }
    order.reverse();
    order
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let count = function.blocks.len();
        let reverse_postorder = reverse_postorder(function);
        let mut ranks = vec![0; count];
        let mut predecessors = vec![Vec::new(); count];
        for (rank, block) in reverse_postorder.iter().enumerate() {
            ranks[block.0 as usize] = rank;
            for successor in function.blocks[block.0 as usize].successors() {
                predecessors[successor.0 as usize].push(block.0 as usize);
            }
        }

        let mut loops = vec![Vec::new(); count];
        let mut keyed = Vec::new();
        for (rank, &block) in reverse_postorder.iter().enumerate() {
            let header = block.0 as usize;
            let mut work = predecessors[header].clone();
            work.retain(|latch| ranks[*latch] >= rank);
            if !work.is_empty() {
                loops[header].push(rank);
                let key = [&loops[header][..], &[usize::MAX]].concat();
                keyed.push((key, Place::LoopEnd(block)));
            }
            while let Some(member) = work.pop() {
                if ranks[member] > rank && loops[member].last() != Some(&rank) {
                    loops[member].push(rank);
                    work.extend(&predecessors[member]);
                }
            }
            keyed.push(([&loops[header][..], &[rank]].concat(), Place::Block(block)));
        }
        keyed.sort_by(|(first, _), (second, _)| first.cmp(second));

        let (mut block_positions, mut loop_end_positions) = (vec![0; count], vec![0; count]);
        for (position, (_, place)) in keyed.iter().enumerate() {
            match place {
                Place::Block(block) => block_positions[block.0 as usize] = position,
                Place::LoopEnd(header) => loop_end_positions[header.0 as usize] = position,
            }
        }
        Order {
            reverse_postorder,
            places: keyed.into_iter().map(|(_, place)| place).collect(),
            ranks,
            loops,
            block_positions,
            loop_end_positions,
        }
    }

    /// A position in `places`.
    pub fn position(&self, block: BlockId) -> usize {
        self.block_positions[block.0 as usize]
    }

    /// The position in `places` at which lanes that take an edge wait.
    pub fn destination(&self, from: BlockId, to: BlockId) -> usize {
        if self.ranks[to.0 as usize] <= self.ranks[from.0 as usize] {
            self.loop_end_positions[to.0 as usize]
        } else {
            self.position(to)
        }
    }

    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        !self.loops[to.0 as usize].starts_with(&self.loops[from.0 as usize])
    }
}
