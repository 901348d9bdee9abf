//! What may be in flight at one point of a function, and what a wait does to it.

use super::hardware::{Hardware, Stream};
use super::intent::{Scope, Touch};
use crate::code::ItemId;
use crate::gpu::{Counter, Span};

/// How many waits are followed for one place. More arise only where many paths meet.
const MAX_ENDING_WAITS: usize = 4;

/// Loads of one class may write a register one after another without a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WriteClass {
    Plain,
    Sampler,
    Bvh,
    PlainOrSampler,
    Lds,
    Other,
}

/// Why an access must be done before the wave goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Requirement {
    Release {
        scope: Scope,
        is_fence: bool,
    },
    Acquire {
        scope: Scope,
        is_fence: bool,
    },
    /// A `seq_cst` load must follow earlier atomics.
    Sequence {
        scope: Scope,
    },
    Volatile,
    AlwaysGds,
}

/// What a pending operation still has a claim on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// It will write these registers.
    Result(Span, WriteClass),
    /// It may yet read these registers.
    Source(Span),
    /// It is in flight, whatever its registers.
    Access(Touch),
    Owed(Requirement, Touch),
    /// This and the next two go by `Memory::site`.
    DirectLoad(u16),
    LdsAccess {
        site: u16,
        is_fenced: bool,
    },
    ScalarRead(u16),
    /// It was taken for a global access, and may be a generic one.
    MaybeGeneric,
    Caller,
    StaleVccz,
    DirtyScalarCache,
}

/// Marks a claim that a wait has ended, and that is followed on as if that wait were not there.
/// Whatever it then conflicts with is a reason for the wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EndedBy {
    pub wait: ItemId,
    pub counter: Counter,

    pub has_given_reason: bool,
}

/// The place just before or just after an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub op: ItemId,
    pub is_after: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub stream: Stream,
    pub place: Place,
    /// Some sources say that it has ended, and others that it has not.
    pub is_doubtful: bool,
    pub ended_by: Option<EndedBy>,
    /// The fewest later operations of its stream, over all paths.
    pub age: u8,
    /// It also stands for older operations, which a wait may end while it goes on.
    pub hides_older: bool,
    /// For a claim on sources: the fewest operations on each counter, its own included, any of
    /// which is done only once those sources have been read.
    pub read_by: [u8; Counter::COUNT],
    /// The same for asynccnt, on which nothing else is followed.
    pub read_by_copies: u8,
    /// For a claim that has ended: the weakest count at which its wait still ends it.
    pub need: u8,
    /// One operation that it stands for: the youngest.
    pub producer: ItemId,
    /// For what an ordering made owed: where that ordering stands.
    pub owed_at: Option<Point>,
    /// The greatest loop depth of any that it stands for.
    pub depth: u8,
}

impl Claim {
    pub fn new(stream: Stream, place: Place, producer: ItemId, depth: u8) -> Claim {
        let read_by = [0; Counter::COUNT];
        let (ended_by, owed_at) = (None, None);
        Claim {
            stream,
            place,
            is_doubtful: false,
            ended_by,
            age: 0,
            hides_older: false,
            read_by,
            read_by_copies: 0,
            need: 0,
            producer,
            owed_at,
            depth,
        }
    }

    fn key(&self) -> (Stream, Place, Option<EndedBy>, bool) {
        (self.stream, self.place, self.ended_by, self.is_doubtful)
    }

    fn absorb(&mut self, other: &Claim) {
        self.hides_older |= other.hides_older || other.age != self.age;
        if other.age < self.age {
            (self.age, self.producer, self.owed_at) = (other.age, other.producer, other.owed_at);
        }
        for (own, theirs) in self.read_by.iter_mut().zip(other.read_by) {
            *own = theirs.min(*own);
        }
        self.read_by_copies = self.read_by_copies.min(other.read_by_copies);
        self.need = self.need.min(other.need);
        self.depth = self.depth.max(other.depth);
    }

    /// The count that ends it, on its own counter.
    pub fn count(&self, hardware: &Hardware) -> u8 {
        let limit = hardware
            .counter(self.stream)
            .map_or(0, |counter| hardware.capacity(counter).saturating_sub(1));
        if self.stream.is_ordered() {
            self.age.min(limit)
        } else {
            0
        }
    }
}

/// What a wait did to a claim.
pub enum Ending {
    Ended,
    /// It is doubtful from now on.
    Disputed,
    /// An earlier wait had ended it, so this wait would have done the work of that one.
    Covered(EndedBy),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Sorted and without equal keys only after `normalize`.
    pub claims: Vec<Claim>,
}

impl Clone for State {
    fn clone(&self) -> State {
        State {
            claims: self.claims.clone(),
        }
    }

    /// The solver copies a state for each block, and the derived method would allocate each time.
    fn clone_from(&mut self, source: &State) {
        self.claims.clone_from(&source.claims);
    }
}

impl State {
    pub fn add(&mut self, claim: Claim) {
        match self
            .claims
            .iter_mut()
            .find(|other| other.place == claim.place && other.key() == claim.key())
        {
            Some(same) => {
                same.absorb(&claim);
                if same.age == claim.age {
                    (same.producer, same.owed_at) = (claim.producer, claim.owed_at);
                }
            }
            None => self.claims.push(claim),
        }
    }

    /// Counts one more operation of a stream.
    pub fn advance(&mut self, stream: Stream, hardware: &Hardware) {
        let capacity = hardware
            .counter(stream)
            .map_or(0, |counter| hardware.capacity(counter));
        let is_bounded = match stream {
            Stream::VectorLoad | Stream::Lds => hardware.stalls_when_full,
            _ => matches!(
                hardware.counter(stream),
                Some(Counter::Exp | Counter::VaVdst)
            ),
        };
        for claim in self
            .claims
            .iter_mut()
            .filter(|claim| claim.stream == stream)
        {
            claim.age = capacity.min(claim.age + 1);
        }
        if is_bounded {
            self.claims
                .retain(|claim| claim.stream != stream || claim.age < capacity);
        }
    }

    /// The operation just issued finishes in `completion`, and only after the claims of the linked streams.
    pub fn link(
        &mut self,
        is_linked: impl Fn(Stream) -> bool,
        completion: Stream,
        hardware: &Hardware,
    ) {
        let Some(counter) = hardware.counter(completion) else {
            return;
        };
        let limit = if completion.is_ordered() {
            hardware.capacity(counter)
        } else {
            1
        };
        for claim in self
            .claims
            .iter_mut()
            .filter(|claim| is_linked(claim.stream))
        {
            claim.read_by[counter as usize] = limit.min(claim.read_by[counter as usize] + 1);
        }
    }

    /// The asynchronous copy just issued reads its sources after the earlier ones of `stream`.
    pub fn link_copy(&mut self, stream: Stream) {
        const MOST_COPIES: u8 = 63;
        for claim in self
            .claims
            .iter_mut()
            .filter(|claim| claim.stream == stream)
        {
            claim.read_by_copies = MOST_COPIES.min(claim.read_by_copies + 1);
        }
    }

    /// Applies a wait on asynccnt. Whichever copy is done has read its sources, and so have all before it.
    pub fn wait_for_copies(&mut self, count: u64) {
        self.claims
            .retain(|claim| u64::from(claim.read_by_copies) <= count);
    }

    /// Applies a wait on one counter. With `ended_by`, the claims that it ends stay, marked so.
    pub fn wait(
        &mut self,
        (counter, count): (Counter, u8),
        ended_by: Option<EndedBy>,
        hardware: &Hardware,
        mut observe: impl FnMut(&Claim, Ending),
    ) {
        let is_on_counter = |claim: &Claim| hardware.counter(claim.stream) == Some(counter);
        // Sources disagree on whether a count means anything beside an unordered operation.
        let is_beside_unordered = self.claims.iter().any(|claim| {
            claim.ended_by.is_none()
                && claim.place != Place::Caller
                && !claim.stream.is_ordered()
                && is_on_counter(claim)
        });
        self.claims.retain_mut(|claim| {
            let own =
                Some(claim.count(hardware)).filter(|own| count <= *own && is_on_counter(claim));
            let implied = claim.read_by[counter as usize]
                .checked_sub(1)
                .filter(|need| count <= *need);
            let (need, is_sure) = match (own, implied) {
                (Some(_), _) if is_beside_unordered => (0, count == 0),
                (Some(_), _) if claim.place == Place::MaybeGeneric => (0, true),
                (Some(own), _) => (own, true),
                // No source says that a finished store has let go of expcnt's registers, and LLVM's
                // versions disagree on whether the VALU's pipelines finish in order.
                (None, Some(need)) => (
                    need,
                    !matches!(
                        hardware.counter(claim.stream),
                        Some(Counter::Exp | Counter::VaVdst)
                    ),
                ),
                (None, None) => return true,
            };
            match (claim.ended_by, is_sure) {
                (Some(earlier), true) => {
                    observe(claim, Ending::Covered(earlier));
                    false
                }
                (_, false) => {
                    observe(claim, Ending::Disputed);
                    claim.is_doubtful = true;
                    true
                }
                (None, true) => {
                    observe(claim, Ending::Ended);
                    (claim.ended_by, claim.need) = (ended_by, need);
                    ended_by.is_some()
                }
            }
        });
    }

    /// `forget` hears of each ended claim that is dropped to keep the state small.
    pub fn normalize(&mut self, mut forget: impl FnMut(EndedBy)) {
        self.claims.sort_by_key(Claim::key);
        self.claims.dedup_by(|later, kept| {
            let is_same = later.key() == kept.key();
            if is_same {
                kept.absorb(later);
            }
            is_same
        });
        // A place's ended claims come last among its claims, in the order of their waits.
        let mut kept = 0;
        for index in 0..self.claims.len() {
            let claim = self.claims[index];
            let is_crowded = self
                .claims
                .get(index + MAX_ENDING_WAITS)
                .is_some_and(|later| (later.stream, later.place) == (claim.stream, claim.place));
            match claim.ended_by {
                Some(ended_by) if is_crowded => forget(ended_by),
                _ => {
                    self.claims[kept] = claim;
                    kept += 1;
                }
            }
        }
        self.claims.truncate(kept);
    }

    /// Returns whether this changed.
    pub fn join(&mut self, other: &State, forget: impl FnMut(EndedBy)) -> bool {
        let mut joined = State {
            claims: [&self.claims[..], &other.claims].concat(),
        };
        joined.normalize(forget);
        let has_changed = joined != *self;
        *self = joined;
        has_changed
    }
}
