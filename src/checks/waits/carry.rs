//! Carries the source's intent from one form of a function to a later one, which no longer shows it.
//!
//! The forms are lined up by their landmarks. Between two landmarks of one block nothing is issued
//! and nothing is published, so a fence may stand anywhere there.

use rustc_hash::FxHashMap;

use super::intent::{Fence, Memory, Order};
use super::opcode::{Kind, Traits};
use super::program::{Op, OpId, Origin, Program, Role};
use crate::gpu::{Counter, Wait};
use crate::syntax::mir::AliasAnswers;

#[derive(Clone, Copy, Debug)]
enum Anchor {
    After(usize),
    /// In the landmark's block, which has no earlier one.
    Before(usize),
    /// In a block with no landmark: its MIR number, and the place of its first wait or cache
    /// control among those that follow so many landmarks.
    Alone {
        block: Option<u32>,
        landmarks: usize,
        nth: Option<usize>,
        /// How many waits and cache controls lie between the landmarks around it.
        among: usize,
    },
}

/// Owns its data, so that it outlives the snapshot that it came from.
#[derive(Debug)]
pub struct Intent {
    role: Role,
    has_epilog: bool,
    landmarks: Vec<(Kind, Option<Memory>)>,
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

/// Left by the memory legalizer and by wait insertion. The hazard recognizer adds waits on the other counters.
fn synchronizes(op: &Op) -> bool {
    let counts = op
        .wait
        .iter()
        .any(|(counter, _)| counter < Counter::VaVdst && counter != Counter::Exp);
    matches!(op.kind, Kind::Cache(_)) || op.kind == Kind::Wait && counts
}

impl Program<'_> {
    pub fn landmarks(&self) -> Vec<OpId> {
        (0..)
            .zip(&self.ops)
            .filter(|(_, op)| op.is_landmark())
            .map(|(id, _)| id)
            .collect()
    }

    /// For code before the memory legalizer, in which every wait is the source's.
    pub fn own_all_waits(&mut self) {
        self.ops
            .iter_mut()
            .filter(|op| op.kind == Kind::Wait)
            .for_each(|op| op.traits |= Traits::OWN);
    }

    pub fn into_intent(self) -> Intent {
        let (landmarks, has_epilog) = (
            self.landmarks(),
            self.ops.iter().any(|op| op.kind == Kind::Epilog),
        );
        let before = |op: OpId| landmarks.partition_point(|landmark| *landmark < op);
        let synchronizing: Vec<OpId> = match self.fences.is_empty() {
            true => Vec::new(),
            false => (0..)
                .zip(&self.ops)
                .filter(|(_, op)| synchronizes(op))
                .map(|(id, _)| id)
                .collect(),
        };
        let anchor = |fence: &Fence| {
            let block = &self.flow.blocks[self.flow.block_of(fence.op)].ops;
            let next = before(fence.op + u32::from(fence.is_after));
            let previous = next.checked_sub(1).map(|index| landmarks[index]);
            if previous.is_some_and(|landmark| block.contains(&landmark)) {
                return Anchor::After(next - 1);
            }
            if landmarks
                .get(next)
                .is_some_and(|landmark| block.contains(landmark))
            {
                return Anchor::Before(next);
            }
            let from = |op| synchronizing.partition_point(|other| *other < op);
            let has_own = synchronizing
                .get(from(block.start))
                .is_some_and(|op| block.contains(op));
            let nth = has_own.then(|| from(block.start) - from(previous.unwrap_or(0)));
            let number = if let Origin::Block(number) = self.op(block.start).origin {
                Some(number)
            } else {
                None
            };
            Anchor::Alone {
                block: number,
                landmarks: next,
                nth,
                among: from(landmarks.get(next).copied().unwrap_or(OpId::MAX))
                    - from(previous.unwrap_or(0)),
            }
        };
        let fences = self
            .fences
            .iter()
            .map(|fence| (anchor(fence), fence.order))
            .collect();
        let own = (0..)
            .zip(&self.ops)
            .filter(|(_, op)| op.is(Traits::OWN) && !op.is(Traits::INLINE));
        let waits = own.map(|(id, op)| (before(id), op.wait)).collect();
        let mut memory: Vec<_> = self.memory.into_iter().map(Some).collect();
        let described = |op: &Op| {
            (
                op.kind,
                op.memory.and_then(|index| memory[index as usize].take()),
            )
        };
        let landmarks = landmarks
            .iter()
            .map(|id| &self.ops[*id as usize])
            .map(described)
            .collect();
        Intent {
            role: self.role,
            has_epilog,
            landmarks,
            fences,
            waits,
            alias_answers: self.alias_answers,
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
        if landmarks
            .iter()
            .zip(&intent.landmarks)
            .any(|(id, (kind, _))| self.op(*id).kind != *kind)
        {
            return false;
        }
        let gap_start = |count: usize| {
            (surplus + count)
                .checked_sub(1)
                .map_or(0, |index| all[index] + 1)
        };
        let size = self.ops.len() as OpId;
        let gap = |count: usize| gap_start(count)..landmarks.get(count).copied().unwrap_or(size);
        let has_all_fences = self.place_fences(&intent.fences, landmarks, gap);
        for (count, wait) in intent.waits {
            let candidates = || {
                gap(count)
                    .filter(|id| self.op(*id).kind == Kind::Wait && self.op(*id).wait.covers(wait))
            };
            let unclaimed = candidates().filter(|id| !self.op(*id).is(Traits::OWN));
            let found = unclaimed.min_by_key(|id| self.op(*id).wait != wait);
            found
                .into_iter()
                .for_each(|id| self.ops[id as usize].traits |= Traits::OWN);
        }
        if !self.knows_intent {
            if let Some(guess) = self.ops.last_mut().filter(|last| last.is(Traits::GUESSED)) {
                (guess.kind, guess.traits) = (
                    if intent.has_epilog {
                        Kind::Epilog
                    } else {
                        Kind::Label
                    },
                    Traits::empty(),
                );
            }
            for (id, (_, memory)) in landmarks.iter().zip(intent.landmarks) {
                self.ops[*id as usize].memory =
                    memory.is_some().then_some(self.memory.len() as u32);
                self.memory.extend(memory);
            }
            (self.role, self.alias_answers, self.knows_intent) =
                (intent.role, intent.alias_answers, true);
        }
        has_all_fences
    }

    fn place_fences(
        &mut self,
        fences: &[(Anchor, Order)],
        landmarks: &[OpId],
        gap: impl Fn(usize) -> std::ops::Range<OpId>,
    ) -> bool {
        let labels = (0..).zip(&self.ops).filter(|_| !fences.is_empty());
        let labels: FxHashMap<u32, OpId> = labels
            .filter_map(|(id, op)| {
                if let Origin::Block(number) = op.origin {
                    Some((number, id))
                } else {
                    None
                }
            })
            .collect();
        let mut has_all = true;
        for &(anchor, order) in fences {
            let block_start = |op| self.flow.blocks[self.flow.block_of(op)].ops.start;
            let place = match anchor {
                Anchor::After(index) => Some((landmarks[index], true)),
                Anchor::Before(index) => {
                    Some((block_start(landmarks[index]).max(gap(index).start), false))
                }
                Anchor::Alone {
                    block,
                    landmarks,
                    nth,
                    among,
                } => {
                    let waits: Vec<OpId> = gap(landmarks)
                        .filter(|id| synchronizes(self.op(*id)))
                        .collect();
                    let by_label = block.and_then(|number| labels.get(&number).copied());
                    // A fence that had no wait of its own leaves no trace, and only the MIR can judge
                    // it. If waits have gone, this one may be among them.
                    has_all &= by_label.is_some() || nth.is_none() || waits.len() >= among;
                    let by_wait = nth.and_then(|nth| waits.get(nth).copied());
                    by_label.or(by_wait).map(|op| (op, false))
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
