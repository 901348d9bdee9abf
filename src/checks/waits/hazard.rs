//! Turns the solver's clashes into hazards, each with a path that shows it.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashSet;

use super::hardware::Stream;
use super::issue::Step;
use super::program::Program;
use super::rules::{Cause, Level};
use super::solve::{Clash, Solution};
use super::state::{Claim, Place, State};
use super::witness::find_path;
use crate::code::ItemId;
use crate::gpu::Wait;

/// So many accesses with unknown addresses are listed for one function.
pub const MOST_DOUBTFUL_ACCESSES: usize = 16;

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
    /// The instruction before which one wait would cure it along with the most others, and that wait.
    pub cure: Option<(ItemId, Wait)>,
    /// All that the consumer conflicts with.
    pub(super) claims: Vec<Claim>,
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

    /// Whether it is a warning that two addresses in LDS may be the same.
    pub fn is_doubt_on_lds(self) -> bool {
        let causes = [Cause::DirectLoad, Cause::LdsReuse].map(|cause| Some(discriminant(&cause)));
        self.level == Level::Warning && causes.contains(&self.cause)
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
    solution: &Solution,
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
    let (mut warned_of, mut doubtful_accesses) = (FxHashSet::default(), 0);
    for Clash {
        claim,
        consumer,
        node,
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
            same.claims.push(claim);
            continue;
        }
        // Each dispute is mentioned once a function, and any other doubt once a producer. But unknown
        // addresses are mentioned at each access.
        let is_on_lds = matches!(cause, Cause::DirectLoad | Cause::LdsReuse);
        let topic = (
            claim.is_doubtful.then_some(counter),
            (!claim.is_doubtful).then_some(claim.producer),
        );
        if level == Level::Warning && is_on_lds && !claim.is_doubtful {
            doubtful_accesses += 1;
            if doubtful_accesses > MOST_DOUBTFUL_ACCESSES {
                continue;
            }
        } else if level == Level::Warning && !warned_of.insert(topic) {
            continue;
        }
        let blocks = find_path(program, solution, &claim, consumer, node);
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
            cure: None,
            claims: vec![claim],
        });
    }
    for hazard in &mut hazards {
        find_present_wait(program, hazard);
    }
    drop_copies(program, &mut hazards);
    hazards
}

/// Notes the last wait on the hazard's path that names a needed counter, and so is too weak.
fn find_present_wait(program: &Program, hazard: &mut Hazard) {
    let names_counter = |id: &ItemId| {
        hazard
            .needs
            .iter()
            .any(|(counter, _)| program.op(*id).wait[counter].is_some())
    };
    let present = program.along(hazard).rfind(names_counter);
    hazard.present = present;
    if let Some(present) = present.filter(|present| *present != hazard.consumer) {
        hazard.needs_at_present = needs_before(program, hazard, present);
    } else {
        hazard.needs_at_present = hazard.needs;
    }
}

/// A subroutine has a copy for each call, and its hazards are the same in all.
fn drop_copies(program: &Program, hazards: &mut Vec<Hazard>) {
    let (original, mut seen) = (|id| program.code.original(id), FxHashSet::default());
    hazards.retain(|hazard| {
        let is_copy = hazard.consumer.max(hazard.producer) >= program.code.own_items();
        seen.insert((
            original(hazard.producer),
            original(hazard.consumer),
            hazard.level,
        )) || !is_copy
    });
}

/// The wait that cures a hazard from just before an operation on its path. Accesses between that
/// and the consumer make this less than `needs`.
pub(super) fn needs_before(program: &Program, hazard: &Hazard, place: ItemId) -> Wait {
    let mut later = Vec::new();
    for id in program.along(hazard).rev() {
        later.extend((id != hazard.consumer).then_some(id));
        if id == place {
            break;
        }
    }
    if later.is_empty() {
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
