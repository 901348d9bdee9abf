//! Loops, and how they nest.

use super::{BlockId, Dominators, Graph, PerBlock};

#[derive(Debug)]
pub struct Loops {
    depths: PerBlock<u8>,
    members: PerBlock<Vec<BlockId>>,
    /// Some loop has two entries, so which of its edges closes it depends on who searches.
    pub is_irreducible: bool,
}

impl Loops {
    /// Every cycle is a loop. Its header is the block by which the search came into it.
    pub fn of_cycles(graph: &Graph) -> Loops {
        Loops::find(graph, |header, block| graph.is_ancestor(header, block))
    }

    /// Only a cycle with one entry is a loop, as in LLVM.
    pub fn natural(graph: &Graph, dominators: &Dominators) -> Loops {
        Loops::find(graph, |header, block| dominators.dominates(header, block))
    }

    /// Walks backwards from the edges that come back to each header. Inner loops come first, and
    /// the header of each then stands for all of its blocks.
    fn find(graph: &Graph, encloses: impl Fn(BlockId, BlockId) -> bool) -> Loops {
        let count = graph.block_count();
        let mut loops = Loops {
            depths: PerBlock::filled(count, 0),
            members: PerBlock::filled(count, Vec::new()),
            is_irreducible: false,
        };
        let mut outermost: PerBlock<_> = (0..count).map(BlockId::new).collect();
        let mut work: Vec<BlockId> = Vec::new();
        for &header in graph.order().iter().rev() {
            let is_inside = |block: &&BlockId| encloses(header, **block);
            work.extend(graph.predecessors(header).iter().filter(is_inside));
            loops.depths[header] = u8::from(!work.is_empty());
            while let Some(mut block) = work.pop() {
                while outermost[block] != block {
                    outermost[block] = outermost[outermost[block]];
                    block = outermost[block];
                }
                if block == header {
                    continue;
                }
                outermost[block] = header;
                loops.members[header].push(block);
                for earlier in graph.predecessors(block) {
                    if is_inside(&earlier) {
                        work.push(*earlier);
                    } else if graph.rank(*earlier).is_some() {
                        loops.is_irreducible = true;
                    }
                }
            }
        }
        for &header in graph.order() {
            for &member in &loops.members[header] {
                loops.depths[member] = loops.depths[member].saturating_add(loops.depths[header]);
            }
        }
        loops
    }

    /// How many loops a block is in.
    pub fn depth(&self, block: BlockId) -> u8 {
        self.depths[block]
    }

    /// The other blocks directly in this header's loop, and the headers of the loops directly in it.
    pub fn members(&self, header: BlockId) -> &[BlockId] {
        &self.members[header]
    }
}
