//! Carries the source's intent from one form of a function to a later one, which no longer shows it.
//!
//! The forms are lined up by their landmarks. Between two landmarks of one block nothing is issued
//! and nothing is published, so a fence may stand anywhere there.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::intent::{Fence, Memory, Order};
use super::op::{Op, Traits};
use super::program::Program;
use crate::code::{ItemId, Origin};
use crate::gpu::{Counter, Wait};
use crate::isa::Class;
use crate::syntax::mir::AliasAnswers;

/// Where a fence stands, in terms that hold for both forms. Landmarks go by their numbers.
#[derive(Clone, Copy, Debug)]
enum Anchor {
    After(usize),
    /// In the landmark's block, which has no earlier one.
    Before(usize),
    /// In a block with no landmark.
    Alone {
        /// The block's number in MIR.
        block: Option<u32>,
        landmarks_before: usize,
        /// How many waits and cache controls lie between the landmarks around it.
        among: usize,
        /// Which of those is the block's first, if it has one.
        nth: Option<usize>,
    },
}

/// Owns its data, so that it outlives the snapshot that it came from.
#[derive(Debug)]
pub struct Intent {
    landmarks: Vec<(Class, Option<Memory>)>,
    fences: Vec<(Anchor, Order)>,
    /// The source's own waits, each with the number of landmarks before it.
    waits: Vec<(usize, Wait)>,
    alias_answers: AliasAnswers,
}

impl Intent {
    /// Whether it asks for any wait that the code alone does not show.
    pub fn has_orderings(&self) -> bool {
        let mut accesses = self
            .landmarks
            .iter()
            .filter_map(|(_, memory)| memory.as_ref());
        !self.fences.is_empty()
            || accesses.any(|memory| memory.order.is_some() || memory.is_volatile)
    }
}

/// Whether the memory legalizer or wait insertion may have left it. The hazard recognizer adds
/// waits on the other counters.
fn synchronizes(op: &Op) -> bool {
    let is_for_memory = |(counter, _)| counter < Counter::VaVdst && counter != Counter::Exp;
    match op.class {
        Class::Cache(_) => true,
        Class::Wait => op.wait.iter().any(is_for_memory),
        _ => false,
    }
}

/// How many of these operations, which are in layout order, come before `id`.
fn count_before(ops: &[ItemId], id: ItemId) -> usize {
    ops.partition_point(|other| *other < id)
}

impl Program<'_> {
    fn ids_where(&self, is_wanted: impl Fn(&Op) -> bool) -> Vec<ItemId> {
        (0..self.ops.len() as ItemId)
            .filter(|id| is_wanted(self.op(*id)))
            .collect()
    }

    pub(super) fn landmarks(&self) -> Vec<ItemId> {
        self.ids_where(Op::is_landmark)
    }

    /// For code before the memory legalizer, in which every wait is the source's.
    pub fn own_all_waits(&mut self) {
        for op in self.ops.iter_mut().filter(|op| op.class == Class::Wait) {
            op.traits |= Traits::OWN;
        }
    }

    pub fn into_intent(self) -> Intent {
        let landmarks = self.landmarks();
        let mut fences = Vec::new();
        if !self.fences.is_empty() {
            let synchronizing = self.ids_where(synchronizes);
            for fence in &self.fences {
                fences.push((self.anchor(fence, &landmarks, &synchronizing), fence.order));
            }
        }
        let own_waits = self.ids_where(|op| op.is(Traits::OWN) && !op.is(Traits::INLINE));
        let placed = |id| (count_before(&landmarks, id), self.op(id).wait);
        let waits = own_waits.into_iter().map(placed).collect();
        let mut memory: Vec<_> = self.memory.into_iter().map(Some).collect();
        let described = |id: ItemId| {
            let op = &self.ops[id as usize];
            (
                op.class,
                op.memory.and_then(|index| memory[index as usize].take()),
            )
        };
        Intent {
            landmarks: landmarks.into_iter().map(described).collect(),
            fences,
            waits,
            alias_answers: self.alias_answers,
        }
    }

    fn anchor(&self, fence: &Fence, landmarks: &[ItemId], synchronizing: &[ItemId]) -> Anchor {
        let block = self.code.flow.items_around(fence.op);
        let is_in_block = |id: Option<&ItemId>| id.is_some_and(|id| block.contains(id));
        let landmarks_before = count_before(landmarks, fence.op + u32::from(fence.is_after));
        let (previous, next) = (
            landmarks[..landmarks_before].last(),
            landmarks.get(landmarks_before),
        );
        if is_in_block(previous) {
            return Anchor::After(landmarks_before - 1);
        }
        if is_in_block(next) {
            return Anchor::Before(landmarks_before);
        }
        let first = count_before(synchronizing, previous.copied().unwrap_or(0));
        let end = count_before(synchronizing, next.copied().unwrap_or(ItemId::MAX));
        let own = count_before(synchronizing, block.start);
        Anchor::Alone {
            block: self.block_number(block.start),
            landmarks_before,
            among: end - first,
            nth: is_in_block(synchronizing.get(own)).then(|| own - first),
        }
    }

    fn block_number(&self, id: ItemId) -> Option<u32> {
        match self.code.item(id).origin {
            Origin::Block(number) => Some(number),
            _ => None,
        }
    }

    /// Returns whether the two forms line up and each fence has found its place.
    #[must_use]
    pub fn adopt(&mut self, intent: Intent) -> bool {
        let all = self.landmarks();
        // A prologue that loads the kernel's arguments may have been put in front.
        let Some(surplus) = all.len().checked_sub(intent.landmarks.len()) else {
            return false;
        };
        let landmarks = &all[surplus..];
        let classes = landmarks.iter().map(|id| self.op(*id).class);
        if !classes.eq(intent.landmarks.iter().map(|(class, _)| *class)) {
            return false;
        }
        let size = self.ops.len() as ItemId;
        // The operations that have just so many of the shared landmarks before them.
        let stretch = |count: usize| {
            let start = all[..surplus + count]
                .last()
                .map_or(0, |previous| previous + 1);
            start..landmarks.get(count).copied().unwrap_or(size)
        };
        let has_all_fences = self.place_fences(&intent.fences, landmarks, stretch);
        for (count, wait) in intent.waits {
            self.own_wait_in(stretch(count), wait);
        }
        if !self.knows_intent {
            for (id, (_, memory)) in landmarks.iter().zip(intent.landmarks) {
                if let Some(memory) = memory {
                    self.describe(*id, memory);
                }
            }
            self.alias_answers = intent.alias_answers;
            self.knows_intent = true;
        }
        has_all_fences
    }

    /// Marks the wait that has become of one of the source's.
    fn own_wait_in(&mut self, stretch: Range<ItemId>, wait: Wait) {
        let ops = self.ops[stretch.start as usize..stretch.end as usize].iter_mut();
        let candidates =
            ops.filter(|op| op.class == Class::Wait && op.wait.covers(wait) && !op.is(Traits::OWN));
        if let Some(op) = candidates.min_by_key(|op| op.wait != wait) {
            op.traits |= Traits::OWN;
        }
    }

    fn place_fences(
        &mut self,
        fences: &[(Anchor, Order)],
        landmarks: &[ItemId],
        stretch: impl Fn(usize) -> Range<ItemId>,
    ) -> bool {
        if fences.is_empty() {
            return true;
        }
        let ids = 0..self.ops.len() as ItemId;
        let labels: FxHashMap<_, _> = ids
            .filter_map(|id| Some((self.block_number(id)?, id)))
            .collect();
        let mut has_all = true;
        for &(anchor, order) in fences {
            let place = match anchor {
                Anchor::After(index) => Some((landmarks[index], true)),
                Anchor::Before(index) => {
                    let block = self.code.flow.items_around(landmarks[index]);
                    Some((block.start.max(stretch(index).start), false))
                }
                Anchor::Alone {
                    block,
                    landmarks_before,
                    among,
                    nth,
                } => {
                    let waits: Vec<_> = stretch(landmarks_before)
                        .filter(|id| synchronizes(self.op(*id)))
                        .collect();
                    let by_label = block.and_then(|number| labels.get(&number));
                    // A fence that had no wait of its own leaves no trace, and only the MIR can judge
                    // it. If waits have gone, this one may be among them.
                    has_all &= by_label.is_some() || nth.is_none() || waits.len() >= among;
                    let by_wait = nth.and_then(|nth| waits.get(nth));
                    by_label.or(by_wait).map(|op| (*op, false))
                }
            };
            if let Some((op, is_after)) = place {
                self.add_fence(Fence {
                    op,
                    is_after,
                    order,
                });
            }
        }
        has_all
    }
}
