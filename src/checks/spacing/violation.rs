//! Two instructions that are too near, and which of many such pairs to report.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::rule::Rule;
use crate::code::ItemId;
use crate::gpu::Span;

#[derive(Clone)]
pub struct Violation {
    pub rule: &'static Rule,
    pub producer: ItemId,
    /// The remedy goes before it.
    pub consumer: ItemId,
    pub span: Span,
    pub needed: u8,
    pub present: u8,
    /// Why it is only a warning.
    pub doubt: Option<&'static str>,
    /// The first item of each block on the shortest path, from the producer's to the consumer's.
    pub path: Vec<ItemId>,
    /// Set if one end is in a callee. The call then stands for that end.
    pub in_callee: Option<InCallee>,
}

#[derive(Clone)]
pub struct InCallee {
    pub is_producer: bool,
    pub text: String,
}

/// Keeps one violation for each consumer and kind of remedy, and one for each producer. A
/// remedy for the first consumer of a result mostly serves the rest, so one fault is one finding.
pub(super) fn keep_the_worst(violations: &mut Vec<Violation>) {
    violations.sort_by_key(|each| {
        (
            each.doubt.is_some(),
            each.consumer,
            Reverse(each.needed - each.present),
        )
    });
    let (mut remedies, mut producers) = (FxHashSet::default(), FxHashSet::default());
    violations.retain(|each| {
        let is_new_producer = producers.insert((each.producer, each.rule.remedy));
        is_new_producer && remedies.insert((each.consumer, each.rule.remedy))
    });
    violations.sort_by_key(|each| each.consumer);
}
