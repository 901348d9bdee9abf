//! What is in flight at one point of the program.

use std::ops::{Index, IndexMut};

use super::claim::{Claim, HALVES_PER_BUCKET, buckets};
use super::marks::{Channel, ChannelWait, Marks};
use super::model::{Kinds, Model};
use super::operation::LoadClasses;
use super::queue::Queue;
use crate::finding::Quirk;
use crate::gpu::Counter::{self, *};
use crate::gpu::{Span, Wait};
use crate::syntax::mir::Instr;

#[derive(Clone, Debug, Default)]
pub struct Pending<'a> {
    queues: [Queue; Counter::COUNT],
    /// For each half of a VGPR, the classes of the loads to it since it was last waited for.
    load_classes: Vec<LoadClasses>,
    /// The `buckets` of the halves that have any.
    loaded: u128,
    /// The barrier signal whose result is on its way to SCC, if it is the same on every path.
    pub signal: Option<&'a Instr>,
    /// The number on kmcnt of the last late write of SCC, or 0. It outlives the write until a join.
    scc_write: u32,
    /// One write to LDS for each set of alias metadata; the index is that of `Claim::LdsGroup`.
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

    /// The `buckets` of the registers whose use could need a wait, or change this state.
    pub fn watched(&self, model: &Model) -> u128 {
        if model.is_expert {
            return u128::MAX;
        }
        let exec = if self[Exp].kinds.is_empty() {
            0
        } else {
            buckets(Span::EXEC)
        };
        let scc = if self[X].depth() == 0 {
            0
        } else {
            buckets(Span::SCC)
        };
        self.queues
            .iter()
            .fold(exec | scc | self.loaded, |all, queue| all | queue.buckets())
    }

    /// A callee does not drain the store counter, so any stores may be in flight across a call.
    pub fn assume_unknown_stores(&mut self, model: &Model) {
        let kinds = if model.tells_stores_from_loads() {
            Kinds::STORE_ON_VMCNT
        } else {
            Kinds::ANY_STORE
        };
        self[Store].push(kinds, model.limit(Store).into());
    }

    pub fn claim_scc(&mut self) {
        self[Km].claim(Span::SCC);
        self.scc_write = self[Km].issued();
    }

    /// The age of the access that has the same number on xcnt as the last late write of SCC has on kmcnt.
    pub fn age_mistaken_for_scc(&self) -> Option<u32> {
        self[X].age_of(self.scc_write)
    }

    pub fn load_classes(&self, span: Span) -> LoadClasses {
        let known = self
            .load_classes
            .iter()
            .take(span.indices().end)
            .skip(span.indices().start);
        known.fold(LoadClasses::empty(), |all, classes| all | *classes)
    }

    pub fn add_load_classes(&mut self, span: Span, classes: LoadClasses) {
        self.load_classes.resize(
            self.load_classes.len().max(span.indices().end),
            LoadClasses::empty(),
        );
        for known in self.load_classes[span.indices()].iter_mut() {
            *known |= classes;
        }
        self.loaded |= buckets(span);
    }

    pub fn forget_load_classes(&mut self, span: Span) {
        let mut touched = self.loaded & buckets(span);
        if touched == 0 {
            return;
        }
        let known = self
            .load_classes
            .iter_mut()
            .take(span.indices().end)
            .skip(span.indices().start);
        for classes in known {
            *classes = LoadClasses::empty();
        }
        while touched != 0 {
            let bucket = touched.trailing_zeros();
            touched ^= 1 << bucket;
            let chunks = self.load_classes.chunks(HALVES_PER_BUCKET);
            let mut halves = chunks
                .skip(bucket as usize)
                .step_by(u128::BITS as usize)
                .flatten();
            if halves.all(LoadClasses::is_empty) {
                self.loaded ^= 1 << bucket;
            }
        }
    }

    /// Tightens `wait` so that the operations whose claims overlap this one are done.
    pub fn await_claims(
        &self,
        counter: Counter,
        claim: impl Into<Claim>,
        model: &Model,
        wait: &mut Wait,
    ) {
        if let Some(age) = self[counter].age(claim) {
            self.await_age(counter, age, model, wait);
        }
    }

    pub fn await_age(&self, counter: Counter, age: u32, model: &Model, wait: &mut Wait) {
        let is_flat_in_flight = || {
            [Load, Ds]
                .iter()
                .any(|counter| self[*counter].age(Claim::GenericFlat).is_some())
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
        if wait.is_none() {
            return;
        }
        for (counter, count) in wait.iter() {
            self.complete_one(counter, count);
        }
    }

    pub fn complete_one(&mut self, counter: Counter, count: u8) {
        let queue = &mut self[counter];
        if u32::from(count) >= queue.issued() || count > 0 && !queue.is_ordered() {
            return;
        }
        queue.keep(count.into());
        if count == 0 {
            queue.kinds = Kinds::empty();
        }
        if (counter, count) == (Load, 0) {
            self[Store].kinds -= Kinds::STORE_ON_VMCNT;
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

    /// Whether the load counter holds invalidates, and nothing else that is worth a wait.
    pub fn loads_are_invalidates(&self, model: &Model) -> bool {
        let mut kinds = self[Load].kinds;
        if model.quirks.has(Quirk::InvalidateHidesStores) {
            kinds -= Kinds::STORE_AMONG_LOADS | Kinds::UNORDERED_FLAT;
        }
        kinds == Kinds::INVALIDATE
    }

    /// The part of a soft wait that does anything.
    pub fn needed_soft_part(&self, mut wait: Wait, model: &Model) -> Wait {
        if model.counts_buffer_invalidates() && self.loads_are_invalidates(model) {
            wait[Load] = None;
        }
        self.needed_part(wait, Wait::NONE, model)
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
    pub fn join(&mut self, other: &Pending<'a>, telling_depth: u32, model: &Model) -> bool {
        if other[Km].kinds.contains(Kinds::BARRIER_RESULT) {
            let is_first = !self[Km].kinds.contains(Kinds::BARRIER_RESULT);
            let is_same =
                self.signal.map(|signal| signal.id) == other.signal.map(|signal| signal.id);
            self.signal = if is_first || is_same {
                other.signal
            } else {
                None
            };
        }
        // LLVM keeps one mark for both kinds of store, so a real one brings it nothing new.
        if model.quirks.has(Quirk::StoreByBackEdge)
            && self[Store].kinds.contains(Kinds::STORE_ON_VMCNT)
        {
            self[Load].kinds |= other[Load].kinds & Kinds::STORE_AMONG_LOADS;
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
            .map_or(0, |age| self[Km].issued() - age);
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
