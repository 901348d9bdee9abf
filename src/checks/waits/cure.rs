//! Which hazards one wait would cure together.
//!
//! A wait cures a hazard from any place that lies on every path from its producers to its consumer.
//! The place that the most hazards share is taken first, then the best for the rest, and so on.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hazard::{Hazard, needs_before};
use super::program::Program;
use super::solve::Solution;
use super::state::Claim;
use crate::code::ItemId;
use crate::gpu::Wait;
use crate::graph::BlockId;

pub(super) fn find_cures(program: &Program, solution: &Solution, hazards: &mut [Hazard]) {
    // Hazards on different counters are different faults, though one instruction may name both.
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (index, hazard) in hazards.iter().enumerate() {
        let counters = Vec::from_iter(hazard.needs.iter().map(|(counter, _)| counter));
        if !counters.is_empty() {
            let places = places(program, solution, hazard);
            let kind = kinds.entry((hazard.level, counters));
            kind.or_default().push((index, places));
        }
    }
    for mut left in kinds.into_values() {
        while let Some(place) = most_shared(left.iter().flat_map(|(_, places)| places)) {
            let cured = left.extract_if(.., |(_, own)| own.iter().any(|it| it.contains(&place)));
            let cured: Vec<_> = cured.map(|(index, _)| index).collect();
            // One that is alone is best cured where it is felt.
            let place = match cured[..] {
                [only] => hazards[only].consumer,
                _ => place,
            };
            let needs = |index: &usize| needs_before(program, &hazards[*index], place);
            let wait = cured.iter().map(needs).fold(Wait::NONE, Wait::and);
            for index in cured {
                hazards[index].cure = Some((place, wait));
            }
        }
    }
}

/// The last item of the stretch that the most ranges have. A wait stalls the less, the later it is.
fn most_shared<'r>(ranges: impl Iterator<Item = &'r Range<ItemId>>) -> Option<ItemId> {
    let mut bounds: Vec<_> = ranges
        .flat_map(|it| [(it.start, 1), (it.end, -1)])
        .collect();
    bounds.sort_unstable();
    let (mut open, mut best) = (0, None);
    for (bound, change) in bounds {
        if change < 0 && best.is_none_or(|(most, _)| open > most) {
            best = Some((open, bound - 1));
        }
        open += change;
    }
    best.map(|(_, place)| place)
}

/// The items before which a wait would cure the hazard, found by walking its path backwards. None
/// of the ranges is empty.
fn places(program: &Program, solution: &Solution, hazard: &Hazard) -> Vec<Range<ItemId>> {
    let flow = &program.code.flow;
    let path: Vec<_> = hazard
        .path
        .iter()
        .rev()
        .map(|id| flow.block_of(*id))
        .collect();
    let mut steps = FxHashMap::default();
    for (step, block) in path.iter().enumerate().skip(1) {
        steps.entry(*block).or_insert(step);
    }
    // The producers of the hazard's claims that are still pending when a block ends.
    let producers = |block| {
        let is_same = |a: &Claim, b: &Claim| (a.stream, a.place) == (b.stream, b.place);
        let nodes = solution.paths().nodes(block).into_iter();
        nodes
            .flat_map(|node| solution.pending_after(node))
            .filter(move |held| hazard.claims.iter().any(|own| is_same(own, held)))
            .map(|held| held.producer)
    };
    let mut places = Vec::new();
    let (mut seen, mut farthest) = (FxHashSet::<BlockId>::from_iter([path[0]]), 0);
    for (step, &block) in path.iter().enumerate() {
        let mut items = flow.items(block);
        let last_producer = if step == 0 {
            items.end = hazard.consumer + 1;
            let own = hazard.claims.iter().map(|claim| claim.producer);
            own.filter(|id| (items.start..hazard.consumer).contains(id))
                .max()
        } else {
            producers(block).filter(|id| items.contains(id)).max()
        };
        items.start = last_producer.map_or(items.start, |id| id + 1);
        if step > 0 && block == path[0] {
            items.start = items.start.max(hazard.consumer + 1);
        }
        // No other way leads round this block.
        if farthest == step && !items.is_empty() {
            places.push(items);
        }
        if last_producer.is_some() {
            break;
        }
        let mut work = vec![block];
        while let Some(later) = work.pop() {
            for &earlier in flow.graph.predecessors(later) {
                let own = flow.items(earlier);
                if producers(earlier).next().is_none() {
                    continue;
                } else if let Some(step) = steps.get(&earlier) {
                    farthest = farthest.max(*step);
                } else if producers(earlier).any(|id| own.contains(&id)) {
                    return places;
                } else if seen.insert(earlier) {
                    work.push(earlier);
                }
            }
        }
    }
    places
}
