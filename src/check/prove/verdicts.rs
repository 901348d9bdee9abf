//! Gathers what the checker says of each function into an outcome.

use std::cmp::Reverse;

use super::describe::{Place, Ranked, Subject, unchecked};
use crate::check::{Outcome, Settings, Task, UNCHECKED};
use crate::finding::{Finding, Severity};
use crate::target::Gpu;
use crate::verify::hazards::{Analysis, Depth, Gap, Program, analyze};

/// What one form of a function came to.
#[derive(Default)]
pub(super) struct Verdict {
    /// Errors and warnings.
    pub findings: Vec<Finding>,
    pub notes: Vec<Ranked>,
    pub listing: String,
}

impl Verdict {
    pub fn new(subject: &Subject, analysis: &Analysis, settings: &Settings) -> Verdict {
        Verdict {
            findings: analysis.hazards.iter().map(|hazard| subject.hazard(hazard)).collect(),
            notes: subject.notes(analysis).collect(),
            listing: if settings.task == Task::Explain { subject.listing(analysis) } else { String::new() },
        }
    }

    pub fn of(place: Place, program: &Result<Program, Gap>, settings: &Settings) -> Verdict {
        match program {
            Ok(program) => {
                Verdict::new(&Subject { program, place }, &analyze(program, Depth::Reasons), settings)
            }
            Err(gap) => Verdict::of_gap(place.name, gap, place.is_in_file),
        }
    }

    pub fn on(mut self, gpu: &Gpu) -> Verdict {
        let all = self.findings.iter_mut().chain(self.notes.iter_mut().map(|(_, note)| note));
        all.for_each(|finding| finding.cpu = Some(gpu.name.to_owned()));
        self
    }

    pub fn of_gap(name: &str, gap: &Gap, is_in_file: bool) -> Verdict {
        Verdict { findings: vec![unchecked(name, gap, is_in_file)], ..Verdict::default() }
    }
}

/// Counts each function once. Notes come last, the deepest loop's first.
pub(super) fn record(verdicts: impl IntoIterator<Item = Verdict>, outcome: &mut Outcome) {
    let mut notes = Vec::new();
    for verdict in verdicts {
        let (findings, counts) = (verdict.findings, &mut outcome.checker);
        *match findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Error) => &mut counts.hazardous,
            _ if findings.iter().any(|finding| finding.rule == UNCHECKED.id) => &mut counts.unchecked,
            Some(_) => &mut counts.unproved,
            None => &mut counts.safe,
        } += 1;
        outcome.findings.extend(findings);
        outcome.output += &verdict.listing;
        notes.extend(verdict.notes);
    }
    notes.sort_by_cached_key(|(depth, _)| Reverse(*depth));
    outcome.findings.extend(notes.into_iter().map(|(_, note)| note));
}
