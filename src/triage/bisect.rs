//! Names the pass behind a wrong value.
//!
//! Only final code can be run. So the compiler is told to skip every optional pass from some point
//! on, as `-opt-bisect-limit` does, and the search is for the first pass that makes the code wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::side::{Build, Side};
use crate::checks::CheckVerdict;
use crate::driver::{Job, Runner, Settings, Step};
use crate::finding::Finding;

const SELECTION: &str = "instruction selection";
const MANDATORY: &str = "a pass that cannot be skipped";

/// Sets `pass` on each finding for which it can be told.
pub fn blame(findings: Vec<&mut Finding>, build: &Build, runner: &mut Runner) {
    if findings.is_empty() {
        return;
    }
    let build = build.only(
        findings
            .iter()
            .filter_map(|finding| finding.function.clone()),
    );
    let mut search = Search {
        build,
        runner,
        seen: BTreeMap::new(),
    };
    let Some(all) = search.passes_up_to(-1) else {
        return;
    };
    for finding in findings {
        finding.pass = finding
            .function
            .as_deref()
            .and_then(|function| search.culprit(function, all.len() as i64));
    }
}

/// The pass of `llc` behind the wrong value that a job gives.
pub fn pass_at_fault(
    llc: PathBuf,
    job: Job,
    finding: &Finding,
    settings: &Settings,
    runner: &mut Runner,
) -> Option<String> {
    let side = Side {
        path: llc,
        arguments: Vec::new(),
    };
    let mut finding = finding.clone();
    blame(
        vec![&mut finding],
        &Build::alone(&side, job, settings),
        runner,
    );
    finding.pass
}

struct Search<'a> {
    build: Build<'a>,
    runner: &'a mut Runner,
    /// The verdict on each function under each further argument.
    seen: BTreeMap<String, BTreeSet<(String, CheckVerdict)>>,
}

fn limit(passes: i64) -> String {
    format!("-opt-bisect-limit={passes}")
}

impl Search<'_> {
    fn passes_up_to(&mut self, passes: i64) -> Option<Vec<String>> {
        let listed = self
            .build
            .with_argument(&limit(passes))
            .step(Step::OptionalPasses, self.runner);
        Some(listed.ok()?.compiler_passes)
    }

    fn has_verdict(&mut self, function: &str, argument: String, verdict: CheckVerdict) -> bool {
        let run = |argument: &String| {
            let profiles = self
                .build
                .with_argument(argument)
                .profiles(self.runner)
                .unwrap_or_default();
            profiles
                .into_iter()
                .filter_map(|profile| Some((profile.name, profile.values?)))
                .collect()
        };
        self.seen
            .entry(argument)
            .or_insert_with_key(run)
            .contains(&(function.to_owned(), verdict))
    }

    /// The code is known to be wrong after all `passes`.
    fn culprit(&mut self, function: &str, passes: i64) -> Option<String> {
        if self.has_verdict(function, limit(0), CheckVerdict::Failed) {
            let other = format!("-global-isel={}", !self.build.job.flags.global_isel);
            let is_selectors = self.has_verdict(function, other, CheckVerdict::Passed);
            return Some(if is_selectors { SELECTION } else { MANDATORY }.to_owned());
        }
        let (mut right, mut wrong) = (0, passes);
        while right + 1 < wrong {
            let middle = right.midpoint(wrong);
            if self.has_verdict(function, limit(middle), CheckVerdict::Failed) {
                wrong = middle;
            } else {
                right = middle;
            }
        }
        // Code that could not be made or run is no evidence that the earlier passes are right.
        if !self.has_verdict(function, limit(right), CheckVerdict::Passed) {
            return None;
        }
        self.passes_up_to(wrong)?.pop()
    }
}
