//! Names the pass behind a wrong value.
//!
//! Only final code can be run. So the compiler is told to skip every optional pass from some point
//! on, as `-opt-bisect-limit` does, and the search is for the first pass that makes the code wrong.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::mandatory::{self, is_wrong};
use super::side::{Build, Side};
use crate::checks::Check;
use crate::driver::profile::Profile;
use crate::driver::{Job, Runner, Settings, Step};
use crate::finding::Finding;

/// Sets `pass` on each finding for which it can be told. The build `right` has none of them.
pub fn blame(
    findings: Vec<&mut Finding>,
    build: &Build,
    right: Option<&Build>,
    runner: &mut Runner,
) {
    if findings.is_empty() {
        return;
    }
    let build = build.checking(&[Check::Values]).only(
        findings
            .iter()
            .filter_map(|finding| finding.function.clone()),
    );
    let mut search = Search {
        build,
        right,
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
        None,
        runner,
    );
    finding.pass
}

struct Search<'a> {
    build: Build<'a>,
    right: Option<&'a Build<'a>>,
    runner: &'a mut Runner,
    /// The code under each limit on the number of passes.
    seen: BTreeMap<i64, Vec<Profile>>,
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

    fn is_wrong_after(&mut self, passes: i64, function: &str) -> Option<bool> {
        let compile = || {
            let limited = self.build.with_argument(&limit(passes));
            limited.profiles(self.runner).unwrap_or_default()
        };
        is_wrong(self.seen.entry(passes).or_insert_with(compile), function)
    }

    /// The code is known to be wrong after all `passes`.
    fn culprit(&mut self, function: &str, passes: i64) -> Option<String> {
        if self.is_wrong_after(0, function) == Some(true) {
            let bare = self.build.with_argument(&limit(0));
            return Some(mandatory::culprit(function, &bare, self.right, self.runner));
        }
        let (mut right, mut wrong) = (0, passes);
        while right + 1 < wrong {
            let middle = right.midpoint(wrong);
            if self.is_wrong_after(middle, function) == Some(true) {
                wrong = middle;
            } else {
                right = middle;
            }
        }
        // Code that could not be made or run is no evidence that the earlier passes are right.
        if self.is_wrong_after(right, function) != Some(false) {
            return None;
        }
        self.passes_up_to(wrong)?.pop()
    }
}
