//! Turns the solver's clashes into hazards, each with a path that shows it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::hardware::Stream;
use super::issue::Step;
use super::program::Program;
use super::rules::{Cause, Level};
use super::solve::Clash;
use super::state::{Claim, Place, Point, State};
use crate::code::ItemId;
use crate::gpu::Wait;
use crate::graph::{BlockId, PerBlock};

#[derive(Clone, Debug)]
pub struct Hazard {
    pub cause: Cause,
    /// `Warning` or `Error`.
    pub level: Level,
    pub stream: Stream,
    /// For what a caller left in flight, the function's first operation.
    pub producer: ItemId,
    pub consumer: ItemId,
    /// Empty where no wait can cure it.
    pub needs: Wait,
    /// It is a warning only because sources disagree on whether the producer is done.
    pub is_disputed: bool,
    /// The first operation of each block from the producer's to the consumer's.
    pub path: Vec<ItemId>,
    pub crosses_back_edge: bool,
    /// The last wait on the path that names a counter of `needs`.
    pub present: Option<ItemId>,
    /// What that wait would have to be. Accesses between it and the consumer make this less than `needs`.
    pub needs_at_present: Wait,
}

/// What a hazard keeps from one form of a function to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// `None` for a hazard on a result, as the form decides which register is named first.
    cause: Option<Discriminant<Cause>>,
    landmarks_after_producer: usize,
    landmarks_after_consumer: usize,
    pub level: Level,
}

impl Identity {
    /// The same for hazards that differ only in their producers. Of several, the form decides
    /// which is named.
    pub fn without_producer(self) -> Identity {
        Identity {
            landmarks_after_producer: 0,
            ..self
        }
    }

    /// The same for hazards that differ only in their consumers, which later passes may add.
    pub fn without_consumer(self) -> Identity {
        Identity {
            landmarks_after_consumer: 0,
            ..self
        }
    }
}

/// A direct load and an LDS access that are safe only if alias information is true.
#[derive(Clone, Copy, Debug)]
pub struct Assumption {
    pub direct_load: ItemId,
    pub access: ItemId,
}

/// One hazard for each consumer and kind of cause, in layout order.
pub(super) fn hazards(
    program: &Program,
    inputs: &PerBlock<State>,
    mut clashes: Vec<Clash>,
) -> Vec<Hazard> {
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
        let needs_zero = claim.is_doubtful && claim.stream <= Stream::BarrierScc;
        let count = if needs_zero {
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
        let flow = &program.code.flow;
        hazards.push(Hazard {
            cause,
            level,
            stream: claim.stream,
            producer: claim.producer,
            consumer,
            needs,
            is_disputed: claim.is_doubtful,
            path: blocks
                .iter()
                .map(|block| flow.items(*block).start)
                .collect(),
            crosses_back_edge: blocks
                .windows(2)
                .any(|edge| flow.graph.closes_loop(edge[0], edge[1])),
            present: None,
            needs_at_present: needs,
        });
    }
    for hazard in &mut hazards {
        let names_counter = |id: &ItemId| {
            hazard
                .needs
                .iter()
                .any(|(counter, _)| program.op(*id).wait[counter].is_some())
        };
        let present = program.along(hazard).rfind(names_counter);
        hazard.present = present;
        hazard.needs_at_present = needs_at_present(program, hazard);
    }
    if program.code.has_copies {
        // The line of each copy of an instruction is that of the original.
        let place = |id| (program.line(id), program.code.text(id));
        let mut seen = FxHashSet::default();
        hazards.retain(|hazard| {
            seen.insert((place(hazard.producer), place(hazard.consumer), hazard.level))
        });
    }
    hazards
}

fn needs_at_present(program: &Program, hazard: &Hazard) -> Wait {
    let mut later: Vec<ItemId> = program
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
fn find_path(
    program: &Program,
    inputs: &PerBlock<State>,
    claim: &Claim,
    consumer: ItemId,
) -> Vec<BlockId> {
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
    inputs: &PerBlock<State>,
    claim: &Claim,
    from: Point,
    to: Point,
) -> Vec<BlockId> {
    let flow = &program.code.flow;
    let (start, goal) = (flow.block_of(from.op), flow.block_of(to.op));
    if start == goal && (from <= to || flow.loops.depth(start) == 0) {
        return vec![start];
    }
    let holds = |block: BlockId| {
        let mut held = inputs[block].claims.iter();
        held.any(|held| held.producer == claim.producer && held.ended_by.is_none())
    };
    let later_accesses = |block: BlockId| {
        let is_in_stream = |id: &ItemId| Step::at(program, *id, 0, false).finishes_in(claim.stream);
        flow.items(block).filter(is_in_stream).count()
    };
    // A block costs the same by any edge, so the first way to it is the cheapest.
    let mut came_from = FxHashMap::default();
    let mut queue = BinaryHeap::from([Reverse((0, 0, start))]);
    while !came_from.contains_key(&goal)
        && let Some(Reverse((accesses, length, block))) = queue.pop()
    {
        for &next in flow.graph.successors(block) {
            if !came_from.contains_key(&next) && (next == goal || holds(next)) {
                came_from.insert(next, block);
                queue.push(Reverse((accesses + later_accesses(next), length + 1, next)));
            }
        }
    }
    let (mut path, mut block) = (vec![goal], goal);
    loop {
        block = came_from.get(&block).copied().unwrap_or(start);
        path.push(block);
        if block == start {
            path.reverse();
            return path;
        }
    }
}

impl Program<'_> {
    /// The operations on a hazard's path, after its producer and up to its consumer.
    pub fn along(&self, hazard: &Hazard) -> impl DoubleEndedIterator<Item = ItemId> {
        hazard.path.iter().enumerate().flat_map(|(index, first)| {
            let mut items = self.code.flow.items_around(*first);
            if index == 0 {
                items.start = hazard.producer + 1;
            }
            if index + 1 == hazard.path.len() {
                items.end = hazard.consumer + 1;
            }
            items
        })
    }

    pub fn identities(&self, hazards: &[Hazard]) -> Vec<Identity> {
        if hazards.is_empty() {
            return Vec::new();
        }
        let landmarks = self.landmarks();
        let after = |op| landmarks.len() - landmarks.partition_point(|landmark| *landmark <= op);
        let identity = |hazard: &Hazard| Identity {
            cause: (!is_on_register(hazard.cause)).then(|| discriminant(&hazard.cause)),
            landmarks_after_producer: after(hazard.producer),
            landmarks_after_consumer: after(hazard.consumer),
            level: hazard.level,
        };
        hazards.iter().map(identity).collect()
    }
}
