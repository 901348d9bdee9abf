//! A run's result, which is also the JSON format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::check::{CheckerCounts, Job, Outcome, PassCounts, Settings, Task};
use crate::corpus::{Plan, Skipped};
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedJob {
    pub file: String,
    /// Of the RUN line.
    pub line: Option<u32>,
    pub cpu: Option<String>,
    pub message: String,
    pub replay: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub schema: u32,
    pub summary: Summary,
    pub passes: BTreeMap<Pass, PassCounts>,
    pub checker: CheckerCounts,
    pub findings: Vec<Finding>,
    pub failed: Vec<FailedJob>,
    pub skipped: Vec<Skipped>,
}

impl Report {
    pub fn new(plan: &Plan, settings: &Settings) -> Report {
        let failed = plan.unreadable.iter().map(|input| FailedJob {
            file: input.file.clone(),
            line: None,
            cpu: None,
            message: input.reason.clone(),
            replay: None,
        });
        let compared = settings.passes.iter().filter(|_| settings.task == Task::Check);
        Report {
            schema: SCHEMA,
            summary: Summary { files: plan.files, jobs: plan.unreadable.len() as u64, ..Summary::default() },
            passes: compared.map(|pass| (*pass, PassCounts::default())).collect(),
            failed: failed.collect(),
            skipped: plan.skipped.clone(),
            ..Report::default()
        }
    }

    pub fn add(&mut self, job: &Job, settings: &Settings, outcome: Outcome) {
        self.summary.jobs += 1;
        self.summary.functions += outcome.functions;
        for (pass, counts) in outcome.passes {
            self.passes.entry(pass).or_default().add(counts);
        }
        self.checker.add(outcome.checker);
        self.findings.extend(outcome.findings);
        self.failed.extend(outcome.failure.map(|message| FailedJob {
            file: job.input.name(),
            line: job.run_line,
            cpu: job.flags.cpu.clone().filter(|cpu| !cpu.is_empty()),
            message,
            replay: Some(job.replay(settings, None, None)),
        }));
    }

    /// Drops the findings whose rule or known bug is in `names`.
    pub fn allow(&mut self, names: &[String]) {
        let before = self.findings.len();
        self.findings.retain(|finding| {
            !names.iter().any(|name| *name == finding.rule || Some(name) == finding.known_bug.as_ref())
        });
        self.summary.allowed += (before - self.findings.len()) as u64;
    }

    /// Brings the summary in line with the lists.
    pub fn recount(&mut self) {
        let count =
            |severity| self.findings.iter().filter(|finding| finding.severity == severity).count() as u64;
        self.summary.errors = count(Severity::Error);
        self.summary.warnings = count(Severity::Warning);
        self.summary.notes = count(Severity::Note);
        self.summary.failed = self.failed.len() as u64;
        self.summary.skipped = self.skipped.len() as u64;
    }

    pub fn exit_status(&self, fail_on: Severity) -> u8 {
        if self.findings.iter().any(|finding| finding.severity >= fail_on) {
            1
        } else if !self.failed.is_empty() || self.summary.functions == 0 {
            2
        } else {
            0
        }
    }
}
