//! What a job, or a part of one, came to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::profile::Profile;
use super::{Job, Settings};
use crate::checks::values::RunTotals;
use crate::checks::values::behaviour::Behaviour;
use crate::checks::{Check, CheckCounts, CheckVerdict};
use crate::finding::{Finding, LLVM_CRASH, Verdict};
use crate::llvm::Error;
use crate::passes::Pass;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassCounts {
    #[serde(rename = "match")]
    pub matching: u64,
    pub equivalent: u64,
    pub differs: u64,
    pub unchecked: u64,
}

impl PassCounts {
    pub fn count(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::NothingToCompare => return,
            Verdict::Match => &mut self.matching,
            Verdict::Equivalent => &mut self.equivalent,
            Verdict::Differs => &mut self.differs,
            Verdict::Unchecked => &mut self.unchecked,
        } += 1;
    }

    pub fn add(&mut self, other: PassCounts) {
        self.matching += other.matching;
        self.equivalent += other.equivalent;
        self.differs += other.differs;
        self.unchecked += other.unchecked;
    }
}

/// Functions, by the worst verdict of any check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckerCounts {
    pub safe: u64,
    /// With an error.
    pub hazardous: u64,
    /// With a warning and no error.
    pub unproved: u64,
    pub unchecked: u64,
}

impl CheckerCounts {
    pub fn add(&mut self, other: CheckerCounts) {
        self.safe += other.safe;
        self.hazardous += other.hazardous;
        self.unproved += other.unproved;
        self.unchecked += other.unchecked;
    }
}

/// Two instructions that must not overlap in time, whether or not a wait sees to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dependency {
    /// The checker's own name for the hardware's rule.
    pub rule: String,
    /// The families of the two instructions, such as `global_load`.
    pub producer: String,
    pub consumer: String,
}

/// Why a job could not be finished.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The file cannot be read, or cannot be handed to a compiler.
    Unreadable,
    /// LLVM or one of our readers refused the input or the flags.
    Rejected,
    TimedOut,
    Interrupted,
    /// A process could not be started, was killed or ran out of memory.
    Aborted,
    /// A fault in wavediff itself.
    Internal,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub functions: u64,
    /// The names of those functions, for `--function`.
    pub names: BTreeSet<String>,
    pub passes: BTreeMap<Pass, PassCounts>,
    pub checks: BTreeMap<Check, CheckCounts>,
    /// The functions that were checked as machine code alone.
    pub without_ir: u64,
    /// The functions that were left to the job's earlier forms. They are in no other count.
    pub repeated: u64,
    pub checker: CheckerCounts,
    pub runs: RunTotals,
    pub findings: Vec<Finding>,
    pub failure: Option<Failure>,
    /// What a command such as `opt` or `explain` prints.
    pub output: String,
    /// Results that a later part will improve on. They count only if the job ends before it does.
    pub interim: Option<Box<Outcome>>,
    /// This part takes the place of all interim results before it.
    pub ends_interim: bool,
    /// For `Step::Profiles`.
    pub profiles: Vec<Profile>,
    /// For `Step::Behaviours`.
    pub behaviours: BTreeMap<String, Behaviour>,
    /// For `Task::Recheck`: each function's `code_digest`.
    pub code_digests: BTreeMap<String, String>,
    /// For `Task::Recheck`: the functions that the `caches` check applies to.
    pub with_cache_proof: BTreeSet<String>,
    /// For `Task::Recheck`: the verdict of the `sharing` check on each function that it applies to.
    pub sharing: BTreeMap<String, CheckVerdict>,
    /// For `Step::Passes` and `Step::OptionalPasses`.
    pub compiler_passes: Vec<String>,
    /// For `Task::Hunt`.
    pub dependencies: Vec<Dependency>,
    /// For `opt` and `compile`: the time inside each pass.
    pub pass_times: BTreeMap<Pass, std::time::Duration>,
}

impl Outcome {
    pub fn of_failure(kind: FailureKind, message: impl Into<String>) -> Outcome {
        let message = message.into();
        Outcome {
            failure: Some(Failure { kind, message }),
            ..Outcome::default()
        }
    }

    pub fn of_error(job: &Job, settings: &Settings, error: Error) -> Outcome {
        let mut outcome = Outcome::default();
        match error {
            Error::Rejected(message) => {
                outcome = Outcome::of_failure(FailureKind::Rejected, message)
            }
            Error::Stopped(message) => outcome = Outcome::of_failure(FailureKind::Aborted, message),
            Error::Crashed(message) => outcome.findings.push(LLVM_CRASH.finding(message)),
        }
        outcome.label_findings(job, settings);
        outcome
    }

    /// Call this once for each function that the job covers.
    pub fn count_function(&mut self, name: &str) {
        self.functions += 1;
        self.names.insert(name.to_owned());
    }

    /// Call this once for each function, with the verdict of each check that applies to it.
    pub fn count_verdicts(&mut self, verdicts: &[(Check, CheckVerdict)]) {
        for (check, verdict) in verdicts {
            self.checks.entry(*check).or_default().count(*verdict);
        }
        let counted = verdicts
            .iter()
            .filter(|(check, verdict)| check.is_proof() || *verdict != CheckVerdict::Unchecked);
        match counted.map(|(_, verdict)| *verdict).max() {
            Some(CheckVerdict::Passed) => self.checker.safe += 1,
            Some(CheckVerdict::Unproved) => self.checker.unproved += 1,
            Some(CheckVerdict::Unchecked) => self.checker.unchecked += 1,
            Some(CheckVerdict::Failed) => self.checker.hazardous += 1,
            None => {}
        }
    }

    /// Gives each finding its file and its replay command, and the job's GPU if it has none.
    pub fn label_findings(&mut self, job: &Job, settings: &Settings) {
        for finding in &mut self.findings {
            finding.file = job.input.name();
            finding.cpu = finding
                .cpu
                .take()
                .or_else(|| job.flags.cpu.clone().filter(|cpu| !cpu.is_empty()));
            finding.replay = job.replay(
                settings,
                finding.cpu.as_deref(),
                finding.function.as_deref(),
            );
        }
    }

    /// Makes the interim results final, once the job has ended.
    pub fn settle(&mut self) {
        if let Some(interim) = self.interim.take() {
            self.absorb(*interim);
        }
    }

    pub fn absorb(&mut self, part: Outcome) {
        if part.ends_interim {
            self.interim = None;
        }
        if let Some(interim) = part.interim {
            self.interim.get_or_insert_default().absorb(*interim);
        }
        self.functions += part.functions;
        for (pass, counts) in part.passes {
            self.passes.entry(pass).or_default().add(counts);
        }
        self.names.extend(part.names);
        for (check, counts) in part.checks {
            self.checks.entry(check).or_default().add(counts);
        }
        self.without_ir += part.without_ir;
        self.repeated += part.repeated;
        self.checker.add(part.checker);
        self.runs.add(&part.runs);
        self.findings.extend(part.findings);
        self.dependencies.extend(part.dependencies);
        self.failure = self.failure.take().or(part.failure);
        self.output += &part.output;
        self.profiles.extend(part.profiles);
        self.behaviours.extend(part.behaviours);
        self.code_digests.extend(part.code_digests);
        self.with_cache_proof.extend(part.with_cache_proof);
        self.sharing.extend(part.sharing);
        self.compiler_passes.extend(part.compiler_passes);
        self.pass_times.extend(part.pass_times);
    }
}
