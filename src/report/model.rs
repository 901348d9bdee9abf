//! A run's result, which is also the JSON format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grouping;
use super::key::Entry;
use crate::checks::values::RunTotals;
use crate::checks::{Check, CheckCounts};
use crate::driver::{
    CheckerCounts, FailureKind, Job, Outcome, PassCounts, Plan, Repeat, Settings, Shard, Skipped,
    Task,
};
use crate::finding::{Finding, Severity, is_unread_function};
use crate::passes::Pass;

pub const SCHEMA: u32 = 1;
const DEFAULT_MAX_NOTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub files: u64,
    pub jobs: u64,
    pub functions: u64,
    pub skipped: u64,
    pub failed: u64,
    pub errors: u64,
    pub warnings: u64,
    pub notes: u64,
    /// Findings that `--allow` accepted. They are in no other count.
    pub allowed: u64,
    /// Findings and failed jobs that the baseline accepted. They are in no other count.
    pub baselined: u64,
    /// Jobs that never started, because the run was interrupted.
    pub not_run: u64,
    /// Files in folders that hold no code for this command.
    pub passed_over: u64,
    /// Inputs whose code is reported under another.
    pub repeats: u64,
    /// Findings that stand under another, which the same wait would cure. They are in no other count.
    pub grouped: u64,
    /// Advice beyond `--max-notes`. It is in no other count.
    pub omitted_notes: u64,
    /// Functions that were checked as machine code alone.
    pub without_ir: u64,
}

/// One input for one target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRecord {
    /// Its place in the whole run, whatever the shard.
    pub id: u64,
    pub file: String,
    /// In `llc`'s spelling.
    pub flags: String,
    pub functions: u64,
    /// Of those, the functions that a proof could not read, whether or not that was accepted.
    pub unchecked: u64,
    /// For a library's code object, its number among the library's jobs, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedJob {
    pub job: u64,
    pub file: String,
    /// Of the RUN line.
    pub line: Option<u32>,
    pub cpu: Option<String>,
    /// Reports of the first release lack it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<FailureKind>,
    pub message: String,
    pub replay: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub summary: Summary,
    pub passes: BTreeMap<Pass, PassCounts>,
    #[serde(default)]
    pub checks: BTreeMap<Check, CheckCounts>,
    #[serde(default)]
    pub checker: CheckerCounts,
    /// What the verdicts of the `values` check rest on.
    #[serde(default)]
    pub runs: RunTotals,
    /// In the order of their jobs, as are the other lists.
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub failed: Vec<FailedJob>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    #[serde(default)]
    pub passed_over: Vec<String>,
    /// The inputs whose code is reported under another.
    #[serde(default)]
    pub repeats: Vec<Repeat>,
    /// The names given to `--function` that no job had.
    #[serde(default)]
    pub unmatched_functions: Vec<String>,
    /// Sentences on what the run did not check, for people who read the JSON.
    #[serde(default)]
    pub not_checked: Vec<String>,
    /// The run's `--fail-on`, for `merge`.
    #[serde(default)]
    pub fail_on: Severity,
    /// The run's `--max-notes`, for `merge`. Reports of the first release had no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_notes: Option<usize>,
    /// Baseline entries that no longer match as many findings as they accept.
    #[serde(default)]
    pub stale: Vec<Entry>,
    #[serde(default)]
    pub jobs: Vec<JobRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl Report {
    /// An input that could not be read counts as a failed job, ahead of the others.
    pub fn new(plan: &Plan, settings: &Settings) -> Report {
        let compared = if settings.task == Task::Check {
            &settings.passes[..]
        } else {
            &[]
        };
        let mut report = Report {
            schema: SCHEMA,
            summary: Summary {
                files: plan.files,
                ..Summary::default()
            },
            passes: compared
                .iter()
                .map(|pass| (*pass, PassCounts::default()))
                .collect(),
            checks: settings
                .checks
                .iter()
                .map(|check| (*check, CheckCounts::default()))
                .collect(),
            skipped: plan.skipped.clone(),
            passed_over: plan.passed_over.clone(),
            repeats: plan.repeats.clone(),
            unmatched_functions: settings.functions.clone(),
            shard: plan.shard.clone(),
            max_notes: Some(DEFAULT_MAX_NOTES),
            ..Report::default()
        };
        for input in &plan.unreadable {
            let (job, file) = (report.next_id(), input.file.clone());
            report.jobs.push(JobRecord {
                id: job,
                file: file.clone(),
                ..JobRecord::default()
            });
            report.failed.push(FailedJob {
                job,
                file,
                kind: Some(FailureKind::Unreadable),
                message: input.reason.clone(),
                ..FailedJob::default()
            });
        }
        report
    }

    fn next_id(&self) -> u64 {
        let position = self.jobs.len() as u64;
        self.shard
            .as_ref()
            .map_or(position, |shard| shard.place_in_whole(position))
    }

    /// Jobs must come in the plan's order.
    pub fn add(&mut self, job: &Job, settings: &Settings, outcome: Outcome) {
        let id = self.next_id();
        self.jobs.push(JobRecord {
            id,
            file: job.input.name(),
            flags: job.flags.to_string(),
            functions: outcome.functions,
            unchecked: outcome.checker.unchecked,
            object: job.object.as_ref().map(|object| object.number),
        });
        self.count(&outcome);
        if outcome.repeated > 0
            && let Some(earlier) = job.build.earlier_forms.last()
        {
            self.repeats.push(Repeat {
                file: job.input.name(),
                same_as: earlier.input.name(),
            });
        }
        self.findings.extend(
            outcome
                .findings
                .into_iter()
                .map(|finding| Finding { job: id, ..finding }),
        );
        if let Some(failure) = outcome.failure {
            let of_object = job.object.as_ref().and_then(|object| object.gpu.clone());
            self.failed.push(FailedJob {
                job: id,
                file: job.input.name(),
                line: job.run_line,
                cpu: of_object
                    .or(job.flags.cpu.clone())
                    .filter(|cpu| !cpu.is_empty()),
                kind: Some(failure.kind),
                message: failure.message,
                replay: Some(job.replay(settings, None, None)),
            });
        }
    }

    /// Adds a job's verdicts to the totals, and lists nothing.
    pub fn count(&mut self, outcome: &Outcome) {
        for (pass, counts) in &outcome.passes {
            self.passes.entry(*pass).or_default().add(*counts);
        }
        for (check, counts) in &outcome.checks {
            self.checks.entry(*check).or_default().add(*counts);
        }
        self.checker.add(outcome.checker);
        self.runs.add(&outcome.runs);
        self.summary.without_ir += outcome.without_ir;
        self.unmatched_functions
            .retain(|name| !outcome.names.contains(name));
    }

    pub fn job(&self, id: u64) -> Option<&JobRecord> {
        self.jobs
            .binary_search_by_key(&id, |job| job.id)
            .ok()
            .map(|index| &self.jobs[index])
    }

    /// Drops the findings whose rule or known bug is in `names`.
    pub fn allow(&mut self, names: &[String]) {
        let before = self.findings.len();
        self.findings.retain(|finding| {
            !names
                .iter()
                .any(|name| *name == finding.rule || Some(name) == finding.known_bug.as_ref())
        });
        self.summary.allowed += (before - self.findings.len()) as u64;
    }

    /// Call this once `--allow` and the baseline have had their say.
    pub fn condense(&mut self) {
        self.findings = grouping::fold(std::mem::take(&mut self.findings));
        self.summary.grouped = self.findings.iter().map(|it| it.also.len() as u64).sum();
        // A note that can fail the run must be seen.
        if self.fail_on > Severity::Note
            && let Some(most) = self.max_notes
        {
            self.summary.omitted_notes += grouping::cap_advice(&mut self.findings, most);
        }
    }

    /// Brings the summary in line with the lists.
    pub fn recount(&mut self) {
        let count = |severity| {
            self.findings
                .iter()
                .filter(|finding| finding.severity == severity)
                .count() as u64
        };
        self.summary.errors = count(Severity::Error);
        self.summary.warnings = count(Severity::Warning);
        self.summary.notes = count(Severity::Note);
        self.repeats.sort();
        self.summary.repeats = self.repeats.len() as u64;
        self.summary.failed = self.failed.len() as u64;
        self.summary.skipped = self.skipped.len() as u64;
        self.summary.passed_over = self.passed_over.len() as u64;
        self.summary.jobs = self.jobs.len() as u64;
        self.summary.functions = self.jobs.iter().map(|job| job.functions).sum();
        self.describe_coverage();
    }

    /// Brings `not_checked` in line with the summary.
    pub fn describe_coverage(&mut self) {
        self.not_checked = self.gaps().into_iter().chain(self.limits()).collect();
    }

    /// A shard may well get no function; the merged report tells.
    pub fn checked_nothing(&self) -> bool {
        self.summary.functions == 0
            && self.summary.baselined == 0
            && self
                .shard
                .as_ref()
                .is_none_or(|shard| shard.total_jobs == 0)
    }

    /// The `--function` names that match nothing. Of a shard, only the merged report can tell.
    pub fn missing_functions(&self) -> &[String] {
        match &self.shard {
            Some(shard) if shard.count > 1 => &[],
            _ => &self.unmatched_functions,
        }
    }

    /// Whether something that was asked for got no verdict, and the user has not accepted that.
    pub fn is_incomplete(&self) -> bool {
        !self.failed.is_empty()
            || self.summary.not_run > 0
            || self.findings.iter().any(is_unread_function)
            || !self.missing_functions().is_empty()
            || self.checked_nothing()
    }

    pub fn exit_status(&self) -> u8 {
        if self
            .findings
            .iter()
            .any(|finding| finding.severity >= self.fail_on)
        {
            1
        } else if self.is_incomplete() {
            2
        } else {
            0
        }
    }
}
