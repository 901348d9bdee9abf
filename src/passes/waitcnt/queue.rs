//! The operations in flight on one counter.

use super::claim::Claim;
use super::model::Kinds;

/// The operations of one counter, numbered from 1 as they were issued.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    issued: u32,
    finished: u32,
    pub kinds: Kinds,
    /// Each with its operation's number, oldest first. Only operations in flight have any.
    claims: Vec<(Claim, u32)>,
    /// Holds the buckets of every claim, so that most questions need no search.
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

    /// Gives the youngest operation a claim.
    pub fn claim(&mut self, claim: impl Into<Claim>) {
        let claim = claim.into();
        if self.depth() > 0 {
            if self.buckets & claim.buckets() != 0 {
                self.claims.retain(|(older, _)| !claim.covers(*older));
            }
            self.claims.push((claim, self.issued));
            self.buckets |= claim.buckets();
        }
    }

    /// How many operations were issued after the youngest whose claim overlaps this one.
    pub fn age(&self, claim: impl Into<Claim>) -> Option<u32> {
        let claim = claim.into();
        if self.buckets == 0 || self.buckets & claim.buckets() == 0 {
            return None;
        }
        self.youngest(|claimed| claimed.overlaps(claim))
    }

    pub fn buckets(&self) -> u128 {
        self.buckets
    }

    pub fn youngest(&self, matches: impl Fn(Claim) -> bool) -> Option<u32> {
        self.claims
            .iter()
            .rfind(|(claimed, _)| matches(*claimed))
            .map(|(_, number)| self.issued - number)
    }

    /// `None` unless the operation with this number is in flight.
    pub fn age_of(&self, number: u32) -> Option<u32> {
        if number <= self.finished {
            return None;
        }
        self.issued.checked_sub(number)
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
                .fold(0, |all, (claim, _)| all | claim.buckets());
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
        for (_, number) in self.claims.iter_mut() {
            *number += growth;
        }
        let mut is_tighter = !self.kinds.contains(other.kinds);
        self.kinds |= other.kinds;
        self.buckets |= other.buckets;
        for &(claim, number) in other.claims.iter().rev() {
            let number = self.issued - (other.issued - number);
            let first_as_young = self.claims.partition_point(|(_, own)| *own < number);
            let is_held = |part: Claim| {
                self.claims[first_as_young..]
                    .iter()
                    .any(|(own, _)| own.covers(part))
            };
            if !is_held(claim) && !claim.all_parts(is_held) {
                self.claims.insert(first_as_young, (claim, number));
                self.claims
                    .retain(|(own, own_number)| *own_number >= number || !claim.covers(*own));
                is_tighter = true;
            }
        }
        is_tighter
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gpu::Span;

    const HALVES: usize = 12;

    fn queues() -> impl Strategy<Value = Queue> {
        prop::collection::vec((0..HALVES, 1..4usize, 0..12u32), 0..10).prop_map(|steps| {
            let mut queue = Queue::default();
            for (start, len, keep) in steps {
                queue.push(Kinds::VECTOR, 1);
                let halves = (start..start + len).map(Span::half_at);
                let span = halves.reduce(|all, next| all.joined(next).expect("neighbours"));
                queue.claim(span.expect("not empty"));
                queue.keep(keep);
            }
            queue
        })
    }

    fn ages(queue: &Queue) -> Vec<Option<u32>> {
        let halves = (0..HALVES + 4).map(Span::half_at);
        halves.map(|half| queue.age(half)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// The minimum is commutative, associative and idempotent, so the join is too.
        #[test]
        fn a_join_keeps_each_registers_youngest_claim(mine in queues(), other in queues()) {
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
