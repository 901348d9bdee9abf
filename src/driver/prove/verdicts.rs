//! Gathers what the checker says of each function into an outcome.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::sharing::File;
use crate::checks::sharing::Ruling;
use crate::checks::site::{Place, unchecked};
use crate::checks::spacing::{self, Callees};
use crate::checks::waits::findings::describe::{Ranked, Subject};
use crate::checks::waits::findings::wording;
use crate::checks::waits::{Analysis, Cause, Depth, Level, Program, analyze};
use crate::checks::{Check, CheckVerdict};
use crate::code::{Gap, ItemId};
use crate::driver::outcome::Dependency;
use crate::driver::{Outcome, Settings, Task};
use crate::finding::{Finding, Severity};
use crate::gpu::Gpu;

/// The proofs that apply to final code.
pub(super) const FINAL_PROOFS: &[Check] = &[Check::Waits, Check::Spacing];

/// What one form of a function came to.
#[derive(Default)]
pub struct Verdict {
    /// Those that were made, or that could not read the function.
    pub proofs: Vec<Check>,
    /// Errors and warnings.
    pub findings: Vec<Finding>,
    /// That of the `sharing` check, if it applies. Its errors and warnings are kept apart, as some
    /// have the rules of the check of waits.
    pub sharing: Option<(CheckVerdict, Vec<Finding>)>,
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
    /// The verdict on waits alone, for code that is not final.
    pub fn new(subject: &Subject, analysis: &Analysis, settings: &Settings) -> Verdict {
        Verdict::with_remarks(subject, analysis, BTreeMap::new(), settings)
    }

    fn with_remarks(
        subject: &Subject,
        analysis: &Analysis,
        remarks: BTreeMap<ItemId, Vec<String>>,
        settings: &Settings,
    ) -> Verdict {
        Verdict {
            proofs: settings.wanted(&[Check::Waits]),
            sharing: None,
            findings: analysis
                .hazards
                .iter()
                .map(|hazard| subject.hazard(hazard))
                .collect(),
            notes: subject.notes(analysis).collect(),
            listing: if settings.task == Task::Explain {
                subject.listing(analysis, remarks)
            } else {
                String::new()
            },
            dependencies: match settings.task {
                Task::Hunt => dependencies(subject.program, analysis),
                _ => Vec::new(),
            },
        }
    }

    /// The verdict of all proofs. Its first findings stand for the hazards of `waits`, in their order.
    pub fn of_final_code(
        subject: &Subject,
        waits: &Analysis,
        callees: &Callees,
        settings: &Settings,
    ) -> Verdict {
        if !settings.wants(Check::Spacing) {
            return Verdict::new(subject, waits, settings);
        }
        let (site, explains) = (subject.site(), settings.task == Task::Explain);
        let analysis = spacing::analyze(site.code, callees, explains);
        let mut remarks = BTreeMap::new();
        if explains {
            remarks = spacing::findings::remarks(site, &analysis);
            // A wait that has a reason of its own needs none from spacing.
            for wait in waits.waits.iter().filter(|wait| !wait.reasons.is_empty()) {
                remarks
                    .entry(wait.wait)
                    .or_default()
                    .retain(|remark| remark != spacing::findings::NO_REASON);
            }
        }
        let mut verdict = Verdict::with_remarks(subject, waits, remarks, settings);
        verdict.proofs.push(Check::Spacing);
        verdict
            .findings
            .extend(spacing::findings::findings(site, &analysis));
        verdict
    }

    /// Call this once the findings for the hazards of `waits` have their bugs' names.
    pub fn add_sharing(&mut self, ruling: Option<Ruling>, waits: &Analysis) {
        if let Some(ruling) = ruling {
            let (verdict, findings) = ruling.finish(&waits.hazards, &mut self.findings);
            let (notes, others) = findings
                .into_iter()
                .partition::<Vec<_>, _>(|it| it.severity == Severity::Note);
            self.notes
                .extend(notes.into_iter().map(|note| (u8::MAX, note)));
            self.sharing = Some((verdict, others));
        }
    }

    /// For code that comes with no earlier form. Only MIR comes without `callees` and a file, as it
    /// is not final.
    pub fn of(
        place: Place,
        program: Result<Program, Gap>,
        beside: Option<(&Callees, &File)>,
        settings: &Settings,
    ) -> Verdict {
        let mut program = match program {
            Ok(program) => program,
            Err(gap) => {
                let proofs = if beside.is_some() {
                    FINAL_PROOFS
                } else {
                    &[Check::Waits]
                };
                return Verdict::of_gap(
                    place.name,
                    &gap,
                    place.is_in_file,
                    settings.wanted(proofs),
                );
            }
        };
        let ruling = beside.and_then(|(_, file)| file.judge(&mut program, place, settings));
        let subject = Subject {
            program: &program,
            place,
        };
        let waits = analyze_waits(&program, Depth::Reasons, settings);
        let mut verdict = match beside {
            Some((callees, _)) => Verdict::of_final_code(&subject, &waits, callees, settings),
            None => Verdict::new(&subject, &waits, settings),
        };
        verdict.add_sharing(ruling, &waits);
        verdict
    }

    pub fn on(mut self, gpu: &Gpu) -> Verdict {
        let notes = self.notes.iter_mut().map(|(_, note)| note);
        let shared = self.sharing.iter_mut().flat_map(|(_, findings)| findings);
        for finding in self.findings.iter_mut().chain(shared).chain(notes) {
            finding.cpu = Some(gpu.name.to_owned());
        }
        self
    }

    pub fn of_gap(name: &str, gap: &Gap, is_in_file: bool, proofs: Vec<Check>) -> Verdict {
        Verdict {
            proofs,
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
        self.count(values, outcome);
        outcome.findings.extend(self.findings);
        outcome
            .findings
            .extend(self.sharing.into_iter().flat_map(|(_, findings)| findings));
        outcome.output += &self.listing;
        outcome.dependencies.extend(self.dependencies);
        self.notes
    }

    /// Counts the function by its errors and warnings.
    pub fn count(&self, values: Option<CheckVerdict>, outcome: &mut Outcome) {
        let proved = |check: &Check| (*check, check.verdict(&self.findings));
        let mut verdicts: Vec<_> = self.proofs.iter().map(proved).collect();
        verdicts.extend(
            self.sharing
                .as_ref()
                .map(|(verdict, _)| (Check::Sharing, *verdict)),
        );
        verdicts.extend(values.map(|values| (Check::Values, values)));
        outcome.count_verdicts(&verdicts);
    }
}

/// Finds nothing if that check is not wanted.
pub(super) fn analyze_waits(program: &Program, depth: Depth, settings: &Settings) -> Analysis {
    if settings.wants(Check::Waits) {
        analyze(program, depth)
    } else {
        Analysis::default()
    }
}

/// Notes come after all other findings, the deepest loop's first.
pub(super) fn record_notes(mut notes: Vec<Ranked>, outcome: &mut Outcome) {
    notes.sort_by_key(|(depth, _)| Reverse(*depth));
    outcome
        .findings
        .extend(notes.into_iter().map(|(_, note)| note));
}
