//! Runs a changed kernel's new code against its old, where no IR shows that it is right.

use super::pair::Pair;
use super::side::Build;
use crate::checks::CheckVerdict;
use crate::checks::values::{self, behaviour, behaviour::Comparison};
use crate::driver::profile::{Hazard, Profile};
use crate::driver::{Runner, Step};
use crate::finding::Severity;

/// Gives the new side of each pair a verdict on values, and a hazard if it differs.
pub fn run_without_ir(pairs: &mut [Pair], old: &Build, new: &Build, runner: &mut Runner) {
    let changed = pairs
        .iter_mut()
        .filter(|pair| pair.may_behave_differently() && !pair.has_change_that_no_run_shows());
    for (pair, comparison) in run_both(changed.collect(), old, new, runner) {
        pair.new.values = match comparison {
            Comparison::NotRun => None,
            Comparison::Same => Some(CheckVerdict::Passed),
            Comparison::Differs(finding) => {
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

/// For a kernel whose IR could not be run, or shows the same fault on both sides. A difference is no
/// finding here, since the IR may leave open what differs.
pub fn run_what_ir_left_open(pairs: &mut [Pair], old: &Build, new: &Build, runner: &mut Runner) {
    let open = pairs.iter_mut().filter(|pair| {
        pair.is_worth_a_closer_look()
            && pair.new.descriptor.is_of_hsa_kernel()
            && pair.new.values.is_some_and(|it| it != CheckVerdict::Passed)
            && wrong_values(&pair.old).eq(wrong_values(&pair.new))
    });
    for (pair, comparison) in run_both(open.collect(), old, new, runner) {
        pair.computes_the_same = match comparison {
            Comparison::NotRun => None,
            Comparison::Same => Some(true),
            Comparison::Differs(_) => Some(false),
        };
    }
}

fn wrong_values(profile: &Profile) -> impl Iterator<Item = &str> {
    let findings = profile.hazards.iter().map(|hazard| &hazard.finding);
    findings
        .filter(|finding| values::has_made(finding))
        .map(|finding| finding.message.as_str())
}

fn run_both<'p>(
    pairs: Vec<&'p mut Pair>,
    old: &Build,
    new: &Build,
    runner: &mut Runner,
) -> Vec<(&'p mut Pair, Comparison)> {
    if pairs.is_empty() {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|build| {
        let build = build.only(pairs.iter().map(|pair| pair.new.name.clone()));
        // A side that fails here leaves its functions unjudged.
        let outcome = build.step(Step::Behaviours, runner);
        outcome
            .map(|outcome| outcome.behaviours)
            .unwrap_or_default()
    });
    let compared = |pair: &'p mut Pair| {
        let both = old.get(&pair.new.name).zip(new.get(&pair.new.name));
        let comparison = both.map_or(Comparison::NotRun, |(old, new)| {
            behaviour::compare(old, new)
        });
        (pair, comparison)
    };
    pairs.into_iter().map(compared).collect()
}
