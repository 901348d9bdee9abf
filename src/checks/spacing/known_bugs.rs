//! The shapes of the missing wait states that LLVM's known bugs cause.
//!
//! A name lets `--allow` hide a finding, so each shape is as narrow as the bug.

use rustc_hash::FxHashSet;

use super::actor::{Actor, Is, Registers};
use super::rule::Measure;
use super::violation::Violation;
use crate::checks::site::{Maker, Site};
use crate::code::{Context, Function, ItemId};
use crate::finding::{Bug, bugs};
use crate::graph::BlockId;

/// LLVM remembers so many instructions of a run, and more only in a function that has AGPRs.
const REMEMBERED: ItemId = 5;

struct Case<'a> {
    code: &'a Function<'a>,
    violation: &'a Violation,
    producer: Actor<'a>,
    consumer: Actor<'a>,
}

type Shape = fn(&Case) -> bool;

/// Where a violation has several shapes, the first names it.
#[rustfmt::skip]
const SHAPES: &[(&Bug, Shape)] = &[
    (bugs::ASM_WAIT_STATES, |case| case.is_inline(case.violation.producer) || case.is_inline(case.violation.consumer)),
    (bugs::SPACING_ACROSS_CALL, |case| case.violation.in_callee.is_some()),
    (bugs::MFMA_TWENTIETH_STATE, |case| case.violation.needed == 20 && case.violation.present == 19),
    (bugs::GDS_AFTER_AGPR_READ, |case| case.producer.is.contains(Is::AGPR_READ)
        && case.violation.rule.consumer.0.contains(Is::LDS) && case.consumer.is.intersects(Is::SENDS_M0 | Is::INDEXES_BY_M0)),
    (bugs::HALF_INTERP_AFTER_M0, |case| case.violation.rule.consumer.0.contains(Is::INDEXES_BY_M0)
        && case.consumer.is.contains(Is::INTERPOLATES) && case.consumer.instruction.opcode.slots()[0].ty.total_bits() == 16),
    (bugs::WMMA_THEN_TRANS, |case| case.producer.is.contains(Is::WMMA) && case.consumer.is.contains(Is::TRANS)),
    (bugs::WMMA_THEN_DUAL, |case| case.producer.is.contains(Is::WMMA) && case.consumer.instruction.partner.is_some()),
    (bugs::TRANS_THEN_DUAL, |case| case.producer.is.contains(Is::TRANS) && case.consumer.instruction.partner.is_some()
        && case.violation.rule.consumer.1 == Registers::Written),
    (bugs::REPLAY_ACROSS_ASM, |case| matches!(case.violation.rule.measure, Measure::Outside(_))
        && (case.violation.producer..case.violation.consumer).any(|id| case.is_inline(id))),
    (bugs::REPLAY_LONG_RUN, |case| matches!(case.violation.rule.measure, Measure::Outside(_))
        && case.violation.consumer > case.violation.producer + REMEMBERED),
    (bugs::SPACING_ONE_PATH, |case| case.has_detour()),
];

/// The bug that has the violation's shape, if the maker is known to have one.
pub fn name(site: Site, violation: &Violation) -> Option<String> {
    let (code, Maker::Llvm(Some(version))) = (site.code, site.place.maker) else {
        return None;
    };
    let case = Case {
        code,
        violation,
        producer: Actor::at(code, violation.producer)?,
        consumer: Actor::at(code, violation.consumer)?,
    };
    if let Some(bug) = violation.rule.omitted_by.filter(|bug| bug.is_in(version)) {
        return Some(bug.name.to_owned());
    }
    // LLVM is not at fault for what only another source asks for.
    if violation.rule.dispute.is_some() && !violation.rule.sources.contains("LLVM") {
        return None;
    }
    let (bug, _) = SHAPES
        .iter()
        .find(|(bug, has_shape)| bug.is_in(version) && has_shape(&case))?;
    Some(bug.name.to_owned())
}

impl Case<'_> {
    fn is_inline(&self, id: ItemId) -> bool {
        self.code.item(id).context.contains(Context::INLINE)
    }

    fn length(&self, items: std::ops::Range<ItemId>) -> u32 {
        let actors = items.filter_map(|id| Actor::at(self.code, id));
        actors
            .map(|actor| u32::from(self.violation.rule.measure.of(actor)))
            .sum()
    }

    /// LLVM searches backwards from the consumer, and enters no block twice. So it misses the
    /// short path if it can come to a block of that path by a way that is long enough.
    fn has_detour(&self) -> bool {
        let Violation {
            rule,
            path,
            producer,
            needed,
            ..
        } = self.violation;
        if !matches!(
            rule.measure,
            Measure::WaitStates | Measure::Instructions(..)
        ) {
            return false;
        }
        let mut so_far = 0;
        for (index, first) in path.iter().enumerate().take(path.len().saturating_sub(1)) {
            let start = if index == 0 { producer + 1 } else { *first };
            so_far += self.length(start..self.code.flow.items_around(*first).end);
            let ways = self.ways_to_consumer(self.code.flow.block_of(*first));
            if ways.iter().any(|way| so_far + way >= u32::from(*needed)) {
                return true;
            }
        }
        false
    }

    /// The lengths of the ways from the end of a block to the consumer, as far as LLVM searches.
    fn ways_to_consumer(&self, from: BlockId) -> Vec<u32> {
        let (flow, consumer) = (&self.code.flow, self.violation.consumer);
        let limit = u32::from(self.violation.rule.reach);
        let (mut ways, mut seen, mut work) = (Vec::new(), FxHashSet::default(), vec![(from, 0)]);
        while let Some((block, length)) = work.pop() {
            for &next in flow.graph.successors(block) {
                let items = flow.items(next);
                if items.contains(&consumer) {
                    ways.push(length + self.length(items.start..consumer));
                }
                let onward = (next, length + self.length(items));
                if next != from && onward.1 < limit && seen.insert(onward) {
                    work.push(onward);
                }
            }
        }
        ways.retain(|way| *way < limit);
        ways
    }
}
