//! Where there is no IR, runs each changed kernel's new code against its old.

use super::pair::Pair;
use super::side::Build;
use crate::checks::CheckVerdict;
use crate::checks::values::behaviour::{Comparison, compare};
use crate::driver::profile::Hazard;
use crate::driver::{Runner, Step};
use crate::finding::Severity;

/// Gives the new side of each pair a verdict on values, and a hazard if it differs.
pub fn run_both(pairs: &mut [Pair], old: &Build, new: &Build, runner: &mut Runner) {
    let pairs: Vec<_> = pairs
        .iter_mut()
        .filter(|pair| pair.is_worth_a_closer_look())
        .collect();
    if pairs.is_empty() {
        return;
    }
    let [old, new] = [old, new].map(|build| {
        let build = build.only(pairs.iter().map(|pair| pair.new.name.clone()));
        // A side that fails here leaves its functions unjudged.
        let outcome = build.step(Step::Behaviours, runner);
        outcome
            .map(|outcome| outcome.behaviours)
            .unwrap_or_default()
    });
    for pair in pairs {
        let both = old.get(&pair.new.name).zip(new.get(&pair.new.name));
        pair.new.values = match both.map(|(old, new)| compare(old, new)) {
            None | Some(Comparison::NotRun) => None,
            Some(Comparison::Same) => Some(CheckVerdict::Passed),
            Some(Comparison::Differs(finding)) => {
                let is_error = finding.severity == Severity::Error;
                pair.new.hazards.push(Hazard {
                    finding: *finding,
                    producer: None,
                    consumer: None,
                });
                Some(if is_error {
                    CheckVerdict::Failed
                } else {
                    CheckVerdict::Unproved
                })
            }
        };
    }
}
