//! Cuts a function's items into blocks.

use std::ops::Range;

use super::item::{Item, ItemId};
use crate::graph::{BlockId, Edge, Graph, Loops, Neighbours, PerBlock};
use crate::isa::Class;

/// How control passes along an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Falls,
    Taken,
    NotTaken,
}

#[derive(Debug)]
struct Block {
    items: Range<ItemId>,
    /// How control goes on to the next block in layout, if it can. That is the last successor.
    onward: Option<Way>,
}

#[derive(Debug)]
pub struct Flow {
    blocks: PerBlock<Block>,
    pub graph: Graph,
    pub loops: Loops,
    /// Where other kernels that share this code start.
    pub(super) entries: Vec<BlockId>,
}

/// What the front ends find out about control flow.
#[derive(Default)]
pub(super) struct Edges {
    /// From an item that ends a block, to one that starts a block.
    pub jumps: Vec<(ItemId, ItemId)>,
    /// Items after which control does not go on, whatever their class.
    pub dead_ends: Vec<ItemId>,
    /// The first items of other kernels.
    pub entries: Vec<ItemId>,
    /// Code that no branch reaches may have an entry point that we were not told of.
    pub may_enter_anywhere: bool,
}

impl Flow {
    pub(super) fn new(items: &[Item], mut edges: Edges) -> Flow {
        edges.dead_ends.sort_unstable();
        let starts = block_starts(items, &edges);
        let onward = |next: ItemId| {
            let class = items[next as usize - 1].class;
            let is_dead_end = edges.dead_ends.binary_search(&(next - 1)).is_ok();
            if next as usize == items.len() || class.ends_flow() || is_dead_end {
                None
            } else if class == Class::Branch {
                Some(Way::NotTaken)
            } else {
                Some(Way::Falls)
            }
        };
        let block = |bounds: &[ItemId]| Block {
            items: bounds[0]..bounds[1],
            onward: onward(bounds[1]),
        };
        let blocks: PerBlock<_> = starts.windows(2).map(block).collect();

        let count = blocks.values().len();
        let mut successors = PerBlock::filled(count, Neighbours::new());
        for &(from, to) in &edges.jumps {
            successors[block_of(&blocks, from)].push(block_of(&blocks, to));
        }
        for (index, block) in blocks.values().iter().enumerate() {
            if block.onward.is_some() {
                successors[BlockId::new(index)].push(BlockId::new(index + 1));
            }
        }
        let graph = if edges.may_enter_anywhere {
            Graph::searched_from(successors, (0..count).map(BlockId::new))
        } else {
            Graph::new(successors)
        };
        Flow {
            entries: edges
                .entries
                .iter()
                .map(|id| block_of(&blocks, *id))
                .collect(),
            blocks,
            loops: Loops::of_cycles(&graph),
            graph,
        }
    }

    pub fn items(&self, block: BlockId) -> Range<ItemId> {
        self.blocks[block].items.clone()
    }

    pub fn block_of(&self, item: ItemId) -> BlockId {
        block_of(&self.blocks, item)
    }

    /// The items of the block that holds this one.
    pub fn items_around(&self, item: ItemId) -> Range<ItemId> {
        self.items(self.block_of(item))
    }

    pub fn way(&self, edge: Edge) -> Way {
        let is_last = edge.index + 1 == self.graph.successors(edge.from).len();
        match self.blocks[edge.from].onward {
            Some(way) if is_last => way,
            _ => Way::Taken,
        }
    }
}

/// The first item of each block, and then the end of the last.
fn block_starts(items: &[Item], edges: &Edges) -> Vec<ItemId> {
    let mut starts = vec![0, items.len() as ItemId];
    starts.extend(edges.jumps.iter().flat_map(|(from, to)| [from + 1, *to]));
    starts.extend(&edges.entries);
    starts.extend(edges.dead_ends.iter().map(|end| end + 1));
    for (next, item) in (1..).zip(items) {
        if item.class.ends_flow() {
            starts.push(next);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn block_of(blocks: &PerBlock<Block>, item: ItemId) -> BlockId {
    BlockId::new(
        blocks
            .values()
            .partition_point(|block| block.items.end <= item),
    )
}
