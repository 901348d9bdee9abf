//! What is in flight at one point of the program.

use std::ops::{Index, IndexMut};

use bitflags::bitflags;

use super::marks::{Channel, ChannelWait, Marks};
use super::model::{Kinds, Model};
use super::span::Span;
use crate::finding::Quirk;
use crate::gpu::Counter::{self, *};
use crate::gpu::Wait;
use crate::syntax::mir::Instr;

/// The operations of one counter, numbered from 1 as they were issued.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    issued: u32,
    finished: u32,
    pub kinds: Kinds,
    /// Each with its operation's number, oldest first. Only operations in flight have any.
    claims: Vec<(Span, u32)>,
    /// Covers `Span::buckets` of every claim, so that most questions need no search.
    buckets: u128,
}

impl Queue {
    /// The number of the youngest operation.
    pub fn issued(&self) -> u32 {
        self.issued
    }

    pub fn depth(&self) -> u32 {
        self.issued - self.finished
    }

    pub fn push(&mut self, kinds: Kinds, count: u32) {
        self.issued += count;
        self.kinds |= kinds;
    }

    /// Gives the youngest operation a claim on `span`.
    pub fn claim(&mut self, span: Span) {
        if self.depth() > 0 {
            if self.buckets & span.buckets() != 0 {
                self.claims.retain(|(older, _)| !span.covers(*older));
            }
            self.claims.push((span, self.issued));
            self.buckets |= span.buckets();
        }
    }

    /// How many operations were issued after the youngest with a claim on `span`.
    pub fn age(&self, span: Span) -> Option<u32> {
        let may_be_claimed = self.buckets != 0 && self.buckets & span.buckets() != 0;
        may_be_claimed
            .then(|| self.youngest(|claimed| claimed.overlaps(span)))
            .flatten()
    }

    pub fn youngest(&self, matches: impl Fn(Span) -> bool) -> Option<u32> {
        self.claims
            .iter()
            .rfind(|(claimed, _)| matches(*claimed))
            .map(|(_, number)| self.issued - number)
    }

    /// `None` unless the operation with this number is in flight.
    pub fn age_of(&self, number: u32) -> Option<u32> {
        self.issued
            .checked_sub(number)
            .filter(|_| number > self.finished)
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Takes all but the youngest `depth` operations as finished.
    pub fn keep(&mut self, depth: u32) {
        self.finished = self.finished.max(self.issued.saturating_sub(depth));
        let gone = self
            .claims
            .partition_point(|(_, number)| *number <= self.finished);
        if gone > 0 {
            self.claims.drain(..gone);
            self.buckets = self
                .claims
                .iter()
                .fold(0, |all, (span, _)| all | span.buckets());
        }
    }

    pub fn is_ordered(&self) -> bool {
        !self.kinds.intersects(Kinds::UNORDERED)
            && (self.kinds - Kinds::TRANSPARENT).bits().count_ones() <= 1
    }

    /// Lines the two up by their youngest operations. Says whether a wait could now be tighter.
    pub fn join(&mut self, other: &Queue) -> bool {
        let growth = other.depth().saturating_sub(self.depth());
        self.issued += growth;
        self.claims
            .iter_mut()
            .for_each(|(_, number)| *number += growth);
        let mut is_tighter = !self.kinds.contains(other.kinds);
        self.kinds |= other.kinds;
        self.buckets |= other.buckets;
        for &(span, number) in other.claims.iter().rev() {
            let number = self.issued - (other.issued - number);
            let first_as_young = self.claims.partition_point(|(_, own)| *own < number);
            let is_held = |part: Span| {
                self.claims[first_as_young..]
                    .iter()
                    .any(|(own, _)| own.covers(part))
            };
            if !is_held(span) && !span.units().all(is_held) {
                self.claims.insert(first_as_young, (span, number));
                self.claims
                    .retain(|(own, own_number)| *own_number >= number || !span.covers(*own));
                is_tighter = true;
            }
        }
        is_tighter
    }
}

bitflags! {
    /// Loads write their VGPRs in order only within one of these classes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LoadClasses: u8 {
        const PLAIN = 1;
        const SAMPLER = 2;
        const BVH = 4;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pending<'a> {
    queues: [Queue; Counter::COUNT],
    /// For each VGPR unit, the classes of the loads to it since it was last waited for.
    load_classes: Vec<LoadClasses>,
    /// The `Span::buckets` of the units that have any.
    loaded: u128,
    /// The barrier signal whose result is on its way to SCC, if it is the same on every path.
    pub signal: Option<&'a Instr>,
    /// The number on kmcnt of the last late write of SCC, or 0. It outlives the write until a join.
    scc_write: u32,
    /// One write to LDS for each set of alias metadata; the index is that of `Span::lds_group`.
    pub lds_groups: Vec<&'a Instr>,
    pub marks: Marks,
}

impl Index<Counter> for Pending<'_> {
    type Output = Queue;
    fn index(&self, counter: Counter) -> &Queue {
        &self.queues[counter as usize]
    }
}

impl IndexMut<Counter> for Pending<'_> {
    fn index_mut(&mut self, counter: Counter) -> &mut Queue {
        &mut self.queues[counter as usize]
    }
}

impl<'a> Pending<'a> {
    pub fn is_idle(&self) -> bool {
        self.queues.iter().all(|queue| queue.kinds.is_empty())
            && !Channel::ALL
                .iter()
                .any(|channel| self.marks.is_busy(*channel))
    }

    pub fn note_async_load(&mut self) {
        self.marks.note_load(&self.queues[Load as usize]);
    }

    /// Tightens `wait` so that the copies before all but the last `kept` marks are done, and
    /// returns what that takes on their own counters.
    pub fn await_marks(&mut self, kept: usize, model: &Model, wait: &mut Wait) -> ChannelWait {
        let (on_channels, age) = self.marks.retire(kept, &self.queues[Load as usize]);
        if let Some(age) = age {
            self.await_age(Load, age, model, wait);
        }
        on_channels
    }

    /// The `Span::buckets` of the registers whose use could need a wait, or change this state.
    pub fn watched(&self, model: &Model) -> u128 {
        if model.is_expert {
            return u128::MAX;
        }
        let exec = if self[Exp].kinds.is_empty() {
            0
        } else {
            Span::EXEC.buckets()
        };
        let scc = if self[X].depth() == 0 {
            0
        } else {
            Span::SCC.buckets()
        };
        self.queues
            .iter()
            .fold(exec | scc | self.loaded, |all, queue| all | queue.buckets)
    }

    /// A callee does not drain the store counter, so any stores may be in flight across a call.
    pub fn assume_unknown_stores(&mut self, model: &Model) {
        self[Store].push(Kinds::ANY_STORE, model.limit(Store).into());
    }

    pub fn claim_scc(&mut self) {
        self[Km].claim(Span::SCC);
        self.scc_write = self[Km].issued;
    }

    /// The age of the access that has the same number on xcnt as the last late write of SCC has on kmcnt.
    pub fn scc_namesake(&self) -> Option<u32> {
        self[X].age_of(self.scc_write)
    }

    pub fn load_classes(&self, span: Span) -> LoadClasses {
        let known = self
            .load_classes
            .iter()
            .take(span.end as usize)
            .skip(span.start as usize);
        known.fold(LoadClasses::empty(), |all, classes| all | *classes)
    }

    pub fn add_load_classes(&mut self, span: Span, classes: LoadClasses) {
        self.load_classes.resize(
            self.load_classes.len().max(span.end as usize),
            LoadClasses::empty(),
        );
        self.load_classes[span.indices()]
            .iter_mut()
            .for_each(|known| *known |= classes);
        self.loaded |= span.buckets();
    }

    pub fn forget_load_classes(&mut self, span: Span) {
        let mut touched = self.loaded & span.buckets();
        if touched == 0 {
            return;
        }
        let known = self
            .load_classes
            .iter_mut()
            .take(span.end as usize)
            .skip(span.start as usize);
        known.for_each(|classes| *classes = LoadClasses::empty());
        while touched != 0 {
            let bucket = touched.trailing_zeros();
            touched ^= 1 << bucket;
            let chunks = self.load_classes.chunks(Span::BUCKET_UNITS as usize);
            let mut units = chunks
                .skip(bucket as usize)
                .step_by(u128::BITS as usize)
                .flatten();
            if units.all(LoadClasses::is_empty) {
                self.loaded ^= 1 << bucket;
            }
        }
    }

    /// Tightens `wait` so that the operations with a claim on `span` are done.
    pub fn await_claims(&self, counter: Counter, span: Span, model: &Model, wait: &mut Wait) {
        if let Some(age) = self[counter].age(span) {
            self.await_age(counter, age, model, wait);
        }
    }

    pub fn await_age(&self, counter: Counter, age: u32, model: &Model, wait: &mut Wait) {
        let is_flat_in_flight = || {
            [Load, Ds]
                .iter()
                .any(|counter| self[*counter].age(Span::GENERIC_FLAT).is_some())
        };
        let may_be_overtaken =
            model.traits.flat_is_unordered && matches!(counter, Load | Ds) && is_flat_in_flight();
        // The all-ones count would be no wait at all.
        let largest = model.limit(counter).saturating_sub(1);
        let count = if may_be_overtaken || !self[counter].is_ordered() {
            0
        } else {
            age.min(largest.into()) as u8
        };
        wait.tighten(counter, count);
    }

    pub fn complete(&mut self, wait: Wait) {
        if !wait.is_none() {
            wait.iter()
                .for_each(|(counter, count)| self.complete_one(counter, count));
        }
    }

    pub fn complete_one(&mut self, counter: Counter, count: u8) {
        let queue = &mut self[counter];
        if u32::from(count) >= queue.issued || count > 0 && !queue.is_ordered() {
            return;
        }
        queue.keep(count.into());
        if count == 0 {
            queue.kinds = Kinds::empty();
        }
        // An access that has finished has had its address translated.
        match self.translation_implied_by(counter, count) {
            Some(kind) if self[X].kinds == kind => self.complete_one(X, count),
            Some(kind) if count == 0 => self[X].kinds -= kind,
            _ => {}
        }
    }

    fn translation_implied_by(&self, counter: Counter, count: u8) -> Option<Kinds> {
        let kind = match counter {
            Km if count == 0 => Kinds::SCALAR_ADDRESS,
            Load if self[Store].kinds.is_empty() => Kinds::VECTOR_ADDRESS,
            _ => return None,
        };
        self[X].kinds.contains(kind).then_some(kind)
    }

    /// The part of `wait` that does anything, given that `alongside` is waited for too.
    pub fn needed_part(&self, mut wait: Wait, alongside: Wait, model: &Model) -> Wait {
        if wait.is_none() {
            return wait;
        }
        for counter in Counter::ALL {
            wait[counter] = wait[counter].filter(|count| u32::from(*count) < self[counter].depth());
        }
        let whole = wait.and(alongside);
        let implies_translation = |(counter, count)| {
            let is_all = |kind| self[X].kinds == kind || model.quirks.has(Quirk::XcntMixedJoin);
            self.translation_implied_by(counter, count)
                .is_some_and(is_all)
                && Some(count) <= whole[X]
        };
        if whole[X].is_some() && whole.iter().any(implies_translation) {
            wait[X] = None;
        }
        if whole[VmVsrc].is_some_and(|count| self.sources_are_implied(count, whole, model)) {
            wait[VmVsrc] = None;
        }
        wait
    }

    /// An access that has finished has read its sources.
    fn sources_are_implied(&self, count: u8, wait: Wait, model: &Model) -> bool {
        const MEMORY: [Counter; 5] = [Load, Store, Sample, Bvh, Ds];
        let is_as_tight = |counter: Counter| wait[counter].is_some_and(|own| own <= count);
        if model.quirks.has(Quirk::ExpertImpliedSourceWait) {
            return MEMORY.into_iter().any(is_as_tight);
        }
        // That says nothing of an access on another counter.
        let settles_all = |counter: Counter| {
            let is_alone = MEMORY
                .into_iter()
                .all(|other| other == counter || self[other].kinds.is_empty());
            is_alone
                && is_as_tight(counter)
                && (wait[counter] == Some(0) || self[counter].is_ordered())
        };
        MEMORY.into_iter().any(settles_all) && !self.marks.is_busy(Channel::Async)
    }

    /// Says whether a wait could now be tighter. Depths count for that only up to `telling_depth`.
    pub fn join(&mut self, other: &Pending<'a>, telling_depth: u32) -> bool {
        if other[Km].kinds.contains(Kinds::BARRIER_RESULT) {
            let is_first = !self[Km].kinds.contains(Kinds::BARRIER_RESULT);
            let is_same =
                self.signal.map(|signal| signal.id) == other.signal.map(|signal| signal.id);
            self.signal = other.signal.filter(|_| is_first || is_same);
        }
        let marks = [&*self, other].map(|side| side.marks.by_age(&side[Load]));
        let mut is_tighter = false;
        for (own, other) in self.queues.iter_mut().zip(&other.queues) {
            is_tighter |= own.depth() < other.depth().min(telling_depth);
            is_tighter |= own.join(other);
        }
        is_tighter |= self
            .marks
            .join(&other.marks, marks, &self.queues[Load as usize]);
        self.scc_write = self[Km]
            .age(Span::SCC)
            .map_or(0, |age| self[Km].issued - age);
        self.load_classes.resize(
            self.load_classes.len().max(other.load_classes.len()),
            LoadClasses::empty(),
        );
        for (own, other) in self.load_classes.iter_mut().zip(&other.load_classes) {
            is_tighter |= !own.contains(*other);
            *own |= *other;
        }
        self.loaded |= other.loaded;
        is_tighter
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const UNITS: u32 = 12;

    fn queues() -> impl Strategy<Value = Queue> {
        prop::collection::vec((0..UNITS, 1..4u32, 0..12u32), 0..10).prop_map(|steps| {
            let mut queue = Queue::default();
            for (start, len, keep) in steps {
                queue.push(Kinds::VECTOR, 1);
                queue.claim(Span {
                    start,
                    end: start + len,
                });
                queue.keep(keep);
            }
            queue
        })
    }

    fn ages(queue: &Queue) -> Vec<Option<u32>> {
        Span {
            start: 0,
            end: UNITS + 4,
        }
        .units()
        .map(|unit| queue.age(unit))
        .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// The minimum is commutative, associative and idempotent, so the join is too.
        #[test]
        fn a_join_keeps_each_units_youngest_claim(mine in queues(), other in queues()) {
            let younger = |(a, b): (Option<u32>, Option<u32>)| a.into_iter().chain(b).min();
            let expected: Vec<_> = ages(&mine).into_iter().zip(ages(&other)).map(younger).collect();
            let mut joined = mine.clone();
            let is_tighter = joined.join(&other);
            prop_assert_eq!(ages(&joined), expected);
            prop_assert_eq!(joined.depth(), mine.depth().max(other.depth()));
            prop_assert_eq!(is_tighter, ages(&joined) != ages(&mine) || joined.kinds != mine.kinds);
        }
    }
}
