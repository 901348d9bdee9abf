//! Turns the solver's clashes into hazards, each with a path that shows it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hardware::Stream;
use super::issue::Step;
use super::program::{OpId, Program};
use super::rules::{Cause, Level};
use super::solve::Clash;
use super::state::{Claim, Place, Point, State};
use crate::gpu::Wait;

#[derive(Clone, Debug)]
pub struct Hazard {
    pub cause: Cause,
    /// `Warning` or `Error`.
    pub level: Level,
    pub stream: Stream,
    /// For what a caller left in flight, the function's first operation.
    pub producer: OpId,
    pub consumer: OpId,
    /// Empty where no wait can cure it.
    pub needs: Wait,
    /// It is a warning only because sources disagree on whether the producer is done.
    pub is_disputed: bool,
    /// The first operation of each block from the producer's to the consumer's.
    pub path: Vec<OpId>,
    pub crosses_back_edge: bool,
    /// The last wait on the path that names a counter of `needs`.
    pub present: Option<OpId>,
    /// What that wait would have to be. Accesses between it and the consumer make this less than `needs`.
    pub needs_at_present: Wait,
}

/// A direct load and an LDS access that are safe only if alias information is true.
#[derive(Clone, Copy, Debug)]
pub struct Assumption {
    pub direct_load: OpId,
    pub access: OpId,
}

/// One hazard for each consumer and kind of cause, in layout order.
pub(super) fn hazards(program: &Program, inputs: &[State], mut clashes: Vec<Clash>) -> Vec<Hazard> {
    clashes.retain(|clash| clash.level >= Level::Warning);
    clashes.sort_by_key(|clash| {
        (
            clash.consumer,
            std::cmp::Reverse(clash.level),
            clash.claim.age,
        )
    });
    let mut hazards: Vec<Hazard> = Vec::new();
    let mut warned_of = FxHashSet::default();
    for Clash {
        claim,
        consumer,
        cause,
        level,
    } in clashes
    {
        let counter = program.hardware.counter(claim.stream);
        // Beside an unordered access, only a wait for 0 is beyond dispute.
        let is_muddled = claim.is_doubtful && claim.stream <= Stream::BarrierScc;
        let count = if is_muddled {
            0
        } else {
            claim.count(&program.hardware)
        };
        let needs = counter.map_or(Wait::NONE, |counter| Wait::on(counter, count));
        let mut at_consumer = hazards
            .iter_mut()
            .rev()
            .take_while(|hazard| hazard.consumer == consumer);
        let is_alike = |other: Cause| {
            discriminant(&other) == discriminant(&cause)
                || is_on_register(other) && is_on_register(cause)
        };
        if let Some(same) = at_consumer.find(|hazard| {
            is_alike(hazard.cause)
                && (hazard.stream < Stream::VectorReplay) == (claim.stream < Stream::VectorReplay)
        }) {
            same.needs = same.needs.and(needs);
            continue;
        }
        // Unknown addresses and each dispute are mentioned once a function, any other doubt once a producer.
        let is_on_lds = matches!(cause, Cause::DirectLoad | Cause::LdsReuse);
        let topic = (
            claim.is_doubtful.then_some(counter),
            (!is_on_lds && !claim.is_doubtful).then_some(claim.producer),
        );
        if level == Level::Warning && !warned_of.insert(topic) {
            continue;
        }
        let blocks = find_path(program, inputs, &claim, consumer);
        let block = |index: &usize| &program.flow.blocks[*index];
        hazards.push(Hazard {
            cause,
            level,
            stream: claim.stream,
            producer: claim.producer,
            consumer,
            needs,
            is_disputed: claim.is_doubtful,
            path: blocks.iter().map(|index| block(index).ops.start).collect(),
            crosses_back_edge: blocks
                .windows(2)
                .any(|edge| block(&edge[1]).rank <= block(&edge[0]).rank),
            present: None,
            needs_at_present: needs,
        });
    }
    for hazard in &mut hazards {
        let names_counter = |id: &OpId| {
            hazard
                .needs
                .iter()
                .any(|(counter, _)| program.op(*id).wait[counter].is_some())
        };
        let present = program.along(hazard).rfind(names_counter);
        hazard.present = present;
        hazard.needs_at_present = needs_at_present(program, hazard);
    }
    if program.has_copies {
        // The line of each copy of an instruction is that of the original.
        let place = |id| (program.line(id), program.text(id));
        let mut seen = FxHashSet::default();
        hazards.retain(|hazard| {
            seen.insert((place(hazard.producer), place(hazard.consumer), hazard.level))
        });
    }
    hazards
}

fn needs_at_present(program: &Program, hazard: &Hazard) -> Wait {
    let mut later: Vec<OpId> = program
        .along(hazard)
        .rev()
        .skip(1)
        .take_while(|id| Some(*id) != hazard.present)
        .collect();
    if hazard
        .present
        .is_none_or(|present| present == hazard.consumer)
    {
        return hazard.needs;
    }
    later.reverse();
    let mut needs = Wait::NONE;
    for (counter, count) in hazard.needs.iter() {
        // The age of a claim made at the wait is how many operations of its stream come later.
        let mut state = State::default();
        if program.hardware.counter(hazard.stream) == Some(counter) {
            state.add(Claim::new(hazard.stream, Place::Caller, 0, 0));
            for id in &later {
                Step::at(program, *id, 0, false).issue(&mut state);
            }
        }
        let probe = state
            .claims
            .iter()
            .find(|claim| claim.place == Place::Caller);
        needs[counter] = Some(probe.map_or(0, |probe| count.saturating_sub(probe.age)));
    }
    needs
}

fn is_on_register(cause: Cause) -> bool {
    matches!(cause, Cause::Read(_) | Cause::Overwrite(_))
}

/// A way through the blocks in which the producer is still in flight, past the ordering that asks
/// for it, if one does. It has the fewest later accesses of the producer's stream, since on another
/// way a partial wait might be enough, and then the fewest blocks.
fn find_path(program: &Program, inputs: &[State], claim: &Claim, consumer: OpId) -> Vec<usize> {
    let (start, goal) = (
        Point {
            op: claim.producer,
            is_after: true,
        },
        Point {
            op: consumer,
            is_after: false,
        },
    );
    let leg = |from, to| find_leg(program, inputs, claim, from, to);
    match claim.owed_at {
        Some(ordering) => [&leg(start, ordering), &leg(ordering, goal)[1..]].concat(),
        None => leg(start, goal),
    }
}

fn find_leg(
    program: &Program,
    inputs: &[State],
    claim: &Claim,
    from: Point,
    to: Point,
) -> Vec<usize> {
    let (start, goal) = (program.flow.block_of(from.op), program.flow.block_of(to.op));
    if start == goal && (from <= to || program.flow.blocks[start].depth == 0) {
        return vec![start];
    }
    let holds = |block: usize| {
        inputs[block]
            .claims
            .iter()
            .any(|held| held.producer == claim.producer && held.ghost.is_none())
    };
    let later_accesses = |block: usize| {
        let ops = program.flow.blocks[block].ops.clone();
        ops.filter(|id| Step::at(program, *id, 0, false).finishes_in(claim.stream))
            .count()
    };
    // A block costs the same by any edge, so the first way to it is the cheapest.
    let mut came_from = FxHashMap::default();
    let mut queue = BinaryHeap::from([Reverse((0, 0, start))]);
    while let Some(Reverse((accesses, length, block))) =
        queue.pop().filter(|_| !came_from.contains_key(&goal))
    {
        for &(next, _) in &program.flow.blocks[block].successors {
            if !came_from.contains_key(&next) && (next == goal || holds(next)) {
                came_from.insert(next, block);
                queue.push(Reverse((accesses + later_accesses(next), length + 1, next)));
            }
        }
    }
    let mut path = vec![goal];
    while path.len() == 1 || path.last() != Some(&start) {
        path.push(
            path.last()
                .and_then(|block| came_from.get(block))
                .copied()
                .unwrap_or(start),
        );
    }
    path.reverse();
    path
}

impl Program<'_> {
    /// The operations on a hazard's path, after its producer and up to its consumer.
    pub fn along(&self, hazard: &Hazard) -> impl DoubleEndedIterator<Item = OpId> {
        hazard.path.iter().enumerate().flat_map(|(index, first)| {
            let ops = &self.flow.blocks[self.flow.block_of(*first)].ops;
            let start = if index == 0 {
                hazard.producer + 1
            } else {
                ops.start
            };
            start..if index + 1 == hazard.path.len() {
                hazard.consumer + 1
            } else {
                ops.end
            }
        })
    }

    pub fn may_be_in_irreducible_loop(&self, op: OpId) -> bool {
        self.flow.is_irreducible && self.flow.blocks[self.flow.block_of(op)].depth > 0
    }
}
