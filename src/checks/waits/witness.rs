//! A path that shows a hazard.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::issue::Step;
use super::program::Program;
use super::solve::Solution;
use super::state::{Claim, Point};
use crate::code::ItemId;
use crate::graph::BlockId;

/// A way through the blocks in which the producer is still in flight, past the ordering that asks
/// for it, if one does. It has the fewest later accesses of the producer's stream, since on another
/// way a partial wait might be enough, and then the fewest blocks. The consumer is in `node`.
pub(super) fn find_path(
    program: &Program,
    solution: &Solution,
    claim: &Claim,
    consumer: ItemId,
    node: BlockId,
) -> Vec<BlockId> {
    let start = Point {
        op: claim.producer,
        is_after: true,
    };
    let goal = Point {
        op: consumer,
        is_after: false,
    };
    let leg = |from, to, node| find_leg(program, solution, claim, (from, to), node);
    match claim.owed_at {
        Some(ordering) => {
            let (middle, second) = leg(ordering, goal, node);
            [&leg(start, ordering, middle).1, &second[1..]].concat()
        }
        None => leg(start, goal, node).1,
    }
}

/// Searches backwards from `goal`, the node of `to`. Also returns the node in which the leg starts.
fn find_leg(
    program: &Program,
    solution: &Solution,
    claim: &Claim,
    (from, to): (Point, Point),
    goal: BlockId,
) -> (BlockId, Vec<BlockId>) {
    let (flow, paths) = (&program.code.flow, solution.paths());
    let (first, last) = (flow.block_of(from.op), paths.block(goal));
    if first == last && (from <= to || flow.loops.depth(first) == 0) {
        return (goal, vec![first]);
    }
    let holds = |node| {
        let mut pending = solution.pending_after(node);
        pending.any(|held| held.producer == claim.producer && held.stream == claim.stream)
    };
    let later_accesses = |node| {
        let is_in_stream = |id: &ItemId| Step::at(program, *id, 0, false).finishes_in(claim.stream);
        flow.items(paths.block(node)).filter(is_in_stream).count()
    };
    // A block costs the same by any edge, so the first way to it is the cheapest.
    let mut leads_to = FxHashMap::default();
    let mut queue = BinaryHeap::from([Reverse((0, 0, goal))]);
    while let Some(Reverse((accesses, length, node))) = queue.pop() {
        for &earlier in paths.graph().predecessors(node) {
            if paths.block(earlier) == first {
                let way = std::iter::successors(Some(node), |it| leads_to.get(it).copied());
                let blocks = std::iter::once(earlier)
                    .chain(way)
                    .map(|it| paths.block(it));
                return (earlier, blocks.collect());
            }
            if let Entry::Vacant(entry) = leads_to.entry(earlier)
                && earlier != goal
                && holds(earlier)
            {
                entry.insert(node);
                let accesses = accesses + later_accesses(earlier);
                queue.push(Reverse((accesses, length + 1, earlier)));
            }
        }
    }
    let start = paths.nodes(first).first().copied().unwrap_or(goal);
    (start, vec![first, last])
}
