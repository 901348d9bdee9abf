//! Why a changed function that is neither worse nor better has still not been shown right.

use std::collections::BTreeMap;

use super::change::Class;
use super::pair::{Pair, Verdict};
use crate::checks::{Check, CheckCounts, CheckVerdict};

/// `None` if the proofs hold, and a run shows the new code right or equal to the old.
pub fn reason(verdict: &Verdict, checks: &BTreeMap<Check, CheckCounts>) -> Option<String> {
    if verdict.class == Class::CouldNotCompare {
        return Some("it could not be compared".to_owned());
    }
    let needed = verdict.proofs.iter().map(|(check, _)| check);
    if let Some(check) = needed
        .chain([&Check::Values])
        .find(|check| !checks.contains_key(check))
    {
        return Some(format!("this run left out `{}`", check.name()));
    }
    for &(check, outcome) in &verdict.proofs {
        // A race is looked for by a run, which may leave some accesses out.
        let is_unexplored = check == Check::Sharing && outcome == CheckVerdict::Unchecked;
        if outcome != CheckVerdict::Passed && !is_unexplored {
            return Some(shortfall(check, outcome));
        }
    }
    let pair = verdict.pair.as_ref();
    let computes_the_same = pair.and_then(|pair| pair.computes_the_same);
    match verdict.values {
        Some(CheckVerdict::Passed) => None,
        _ if pair.is_some_and(|pair| pair.old.only_traps && pair.new.only_traps) => None,
        _ if computes_the_same == Some(true) => None,
        Some(CheckVerdict::Unchecked) if computes_the_same == Some(false) => Some(
            "it computes other values than before, and its IR cannot tell which are right"
                .to_owned(),
        ),
        Some(outcome) => {
            let cause = pair.and_then(|pair| pair.new.not_run.clone());
            Some(cause.unwrap_or_else(|| shortfall(Check::Values, outcome)))
        }
        None => Some("it has no IR, and was not run against the old code".to_owned()),
    }
}

/// A run stops at its first wrong value, so behind one that both sides have there may be a new one.
pub fn may_hide_a_wrong_value(verdict: &Verdict) -> bool {
    let is_open = |pair: &Pair| pair.computes_the_same != Some(true);
    verdict.values == Some(CheckVerdict::Failed) && verdict.pair.as_ref().is_some_and(is_open)
}

fn shortfall(check: Check, outcome: CheckVerdict) -> String {
    let what = match outcome {
        CheckVerdict::Failed => "finds an error in it",
        CheckVerdict::Unproved => "warns of it",
        _ => "cannot judge it",
    };
    format!("`{}` {what}", check.name())
}
