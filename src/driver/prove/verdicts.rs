//! Gathers what the checker says of each function into an outcome.

use std::cmp::Reverse;

use crate::checks::waits::findings::describe::{Place, Ranked, Subject, unchecked};
use crate::checks::waits::findings::wording;
use crate::checks::waits::{Analysis, Cause, Depth, Level, Program, analyze};
use crate::checks::{Check, CheckVerdict};
use crate::code::Gap;
use crate::driver::outcome::Dependency;
use crate::driver::{Outcome, Settings, Task};
use crate::finding::{Finding, Severity, UNCHECKED};
use crate::gpu::Gpu;

/// What one form of a function came to.
#[derive(Default)]
pub(super) struct Verdict {
    /// Errors and warnings.
    pub findings: Vec<Finding>,
    pub notes: Vec<Ranked>,
    pub listing: String,
    dependencies: Vec<Dependency>,
}

fn dependencies(program: &Program, analysis: &Analysis) -> Vec<Dependency> {
    let reasons = analysis.waits.iter().flat_map(|wait| &wait.reasons);
    let guarded = reasons.filter(|reason| reason.level != Level::Harmless);
    let guarded = guarded.map(|reason| (reason.cause, reason.producer, reason.consumer));
    let broken = analysis
        .hazards
        .iter()
        .map(|hazard| (hazard.cause, hazard.producer, hazard.consumer));
    let family = |id| program.code.item(id).family();
    let dependency = |(cause, producer, consumer): (Cause, _, _)| Dependency {
        rule: cause.rule_name().to_owned(),
        producer: if wording::is_caller(program, producer) {
            "caller".to_owned()
        } else {
            family(producer)
        },
        consumer: family(consumer),
    };
    guarded.chain(broken).map(dependency).collect()
}

impl Verdict {
    pub fn new(subject: &Subject, analysis: &Analysis, settings: &Settings) -> Verdict {
        Verdict {
            findings: analysis
                .hazards
                .iter()
                .map(|hazard| subject.hazard(hazard))
                .collect(),
            notes: subject.notes(analysis).collect(),
            listing: if settings.task == Task::Explain {
                subject.listing(analysis)
            } else {
                String::new()
            },
            dependencies: match settings.task {
                Task::Hunt => dependencies(subject.program, analysis),
                _ => Vec::new(),
            },
        }
    }

    /// For code that comes with no earlier form.
    pub fn of(place: Place, program: Result<Program, Gap>, settings: &Settings) -> Verdict {
        match program {
            Ok(program) => {
                let subject = Subject {
                    program: &program,
                    place,
                };
                Verdict::new(&subject, &analyze(&program, Depth::Reasons), settings)
            }
            Err(gap) => Verdict::of_gap(place.name, &gap, place.is_in_file),
        }
    }

    pub fn on(mut self, gpu: &Gpu) -> Verdict {
        let notes = self.notes.iter_mut().map(|(_, note)| note);
        for finding in self.findings.iter_mut().chain(notes) {
            finding.cpu = Some(gpu.name.to_owned());
        }
        self
    }

    pub fn of_gap(name: &str, gap: &Gap, is_in_file: bool) -> Verdict {
        Verdict {
            findings: vec![unchecked(name, gap, is_in_file)],
            ..Verdict::default()
        }
    }

    /// Counts the function and adds its findings. Its notes are returned, to be ranked with others.
    pub fn record(self, outcome: &mut Outcome) -> Vec<Ranked> {
        self.record_with(None, outcome)
    }

    /// The same, for a function that the `values` check may have judged too.
    pub fn record_with(self, values: Option<CheckVerdict>, outcome: &mut Outcome) -> Vec<Ranked> {
        count(&self.findings, values, outcome);
        outcome.findings.extend(self.findings);
        outcome.output += &self.listing;
        outcome.dependencies.extend(self.dependencies);
        self.notes
    }
}

/// Counts one function by its errors and warnings.
pub(super) fn count(findings: &[Finding], values: Option<CheckVerdict>, outcome: &mut Outcome) {
    let waits = match findings.iter().map(|finding| finding.severity).max() {
        Some(Severity::Error) => CheckVerdict::Failed,
        _ if findings.iter().any(|finding| finding.rule == UNCHECKED.id) => CheckVerdict::Unchecked,
        Some(_) => CheckVerdict::Unproved,
        None => CheckVerdict::Passed,
    };
    let mut verdicts = vec![(Check::Waits, waits)];
    verdicts.extend(values.map(|values| (Check::Values, values)));
    outcome.count_verdicts(&verdicts);
}

/// Notes come after all other findings, the deepest loop's first.
pub(super) fn record_notes(mut notes: Vec<Ranked>, outcome: &mut Outcome) {
    notes.sort_by_key(|(depth, _)| Reverse(*depth));
    outcome
        .findings
        .extend(notes.into_iter().map(|(_, note)| note));
}
