//! A run's result, which is also the JSON format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::baseline::Entry;
use crate::check::{CheckerCounts, Job, Outcome, PassCounts, Settings, Task};
use crate::driver::{Plan, Shard, Skipped};
use crate::finding::{Finding, Severity};
use crate::passes::Pass;

pub const SCHEMA: u32 = 1;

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
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedJob {
    pub job: u64,
    pub file: String,
    /// Of the RUN line.
    pub line: Option<u32>,
    pub cpu: Option<String>,
    pub message: String,
    pub replay: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub summary: Summary,
    pub passes: BTreeMap<Pass, PassCounts>,
    #[serde(default)]
    pub checker: CheckerCounts,
    /// In the order of their jobs, as are the other lists.
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub failed: Vec<FailedJob>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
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
        let compared = settings
            .passes
            .iter()
            .filter(|_| settings.task == Task::Check);
        let mut report = Report {
            schema: SCHEMA,
            summary: Summary {
                files: plan.files,
                ..Summary::default()
            },
            passes: compared
                .map(|pass| (*pass, PassCounts::default()))
                .collect(),
            skipped: plan.skipped.clone(),
            shard: plan.shard.clone(),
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
        });
        for (pass, counts) in outcome.passes {
            self.passes.entry(pass).or_default().add(counts);
        }
        self.checker.add(outcome.checker);
        self.findings.extend(
            outcome
                .findings
                .into_iter()
                .map(|finding| Finding { job: id, ..finding }),
        );
        self.failed.extend(outcome.failure.map(|message| FailedJob {
            job: id,
            file: job.input.name(),
            line: job.run_line,
            cpu: job.flags.cpu.clone().filter(|cpu| !cpu.is_empty()),
            message,
            replay: Some(job.replay(settings, None, None)),
        }));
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
        self.summary.failed = self.failed.len() as u64;
        self.summary.skipped = self.skipped.len() as u64;
        self.summary.jobs = self.jobs.len() as u64;
        self.summary.functions = self.jobs.iter().map(|job| job.functions).sum();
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

    pub fn exit_status(&self, fail_on: Severity) -> u8 {
        if self
            .findings
            .iter()
            .any(|finding| finding.severity >= fail_on)
        {
            1
        } else if !self.failed.is_empty() || self.summary.not_run > 0 || self.checked_nothing() {
            2
        } else {
            0
        }
    }
}
