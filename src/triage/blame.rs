//! Names the first pass after which a new hazard is there.
//!
//! The memory legalizer answers for the waits of the memory model, and wait insertion for all. After
//! these, the search goes through the passes that the new compiler itself lists.

use std::collections::{BTreeMap, BTreeSet};

use super::hazards::Signature;
use super::isolate::{FIRST_LATE_PASS, WAIT_INSERTION};
use super::mandatory::SELECTION;
use super::side::Build;
use crate::checks::Check;
use crate::driver::{Runner, Step};
use crate::finding::{Finding, UNCHECKED};
use crate::passes::Pass;

/// Stands for whatever comes after the last pass on MIR, a wrapper script included.
const PRINTER: &str = "the assembly printer";

type Hazards = BTreeSet<(Option<String>, Signature)>;

/// Sets `pass` on each finding for which it can be told.
pub fn blame(findings: Vec<&mut Finding>, build: &Build, runner: &mut Runner) {
    let build = build.only(
        findings
            .iter()
            .filter_map(|finding| finding.function.clone()),
    );
    let mut search = Search {
        build,
        runner,
        later_passes: None,
        seen: BTreeMap::new(),
    };
    for finding in findings {
        finding.pass = match finding.pass.as_deref() {
            Some(name) if name == Pass::WaveReduce.name() => Some("finalize-isel".to_owned()),
            Some(name) if name == Pass::MemoryModel.name() => Some(FIRST_LATE_PASS.to_owned()),
            Some(name) if name != Pass::Waitcnt.name() => Some(SELECTION.to_owned()),
            _ => search.first_pass_with(finding),
        };
    }
}

struct Search<'a> {
    build: Build<'a>,
    runner: &'a mut Runner,
    later_passes: Option<Vec<String>>,
    /// The hazards after each pass; `None` where the compiler cannot stop, or the checker cannot judge.
    seen: BTreeMap<String, Option<Hazards>>,
}

impl Search<'_> {
    fn first_pass_with(&mut self, finding: &Finding) -> Option<String> {
        if self.is_there_after(WAIT_INSERTION, finding)? {
            let is_older = (finding.producer.is_some() || Check::Caches.has_made(finding))
                && self.is_there_after(FIRST_LATE_PASS, finding) == Some(true);
            return Some(
                if is_older {
                    FIRST_LATE_PASS
                } else {
                    WAIT_INSERTION
                }
                .to_owned(),
            );
        }
        let passes = self.later_passes();
        // Most changes to the text alone are settled by one look at the end.
        if !passes
            .iter()
            .rev()
            .find_map(|pass| self.is_there_after(pass, finding))?
        {
            // MIR also hides the loss of an ordering that only the IR had.
            return (!Check::Caches.has_made(finding)).then(|| PRINTER.to_owned());
        }
        passes
            .into_iter()
            .find(|pass| self.is_there_after(pass, finding) == Some(true))
    }

    fn later_passes(&mut self) -> Vec<String> {
        let list = || {
            let all = self.build.stops(self.runner).into_iter();
            all.skip_while(|pass| pass != WAIT_INSERTION).collect()
        };
        self.later_passes.get_or_insert_with(list).clone()
    }

    fn is_there_after(&mut self, pass: &str, finding: &Finding) -> Option<bool> {
        let look = || {
            let build = self.build.with_argument(&format!("-stop-after={pass}"));
            let findings = build.step(Step::Hazards, self.runner).ok()?.findings;
            Some(
                findings
                    .iter()
                    .map(|finding| (finding.function.clone(), Signature::of(finding)))
                    .collect(),
            )
        };
        let hazards = self
            .seen
            .entry(pass.to_owned())
            .or_insert_with(look)
            .as_ref()?;
        let has =
            |sought: &Finding| hazards.contains(&(finding.function.clone(), Signature::of(sought)));
        (!has(&UNCHECKED.finding(""))).then(|| has(finding))
    }
}
