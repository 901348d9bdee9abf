//! One job from input to findings: compile, predict, compare and prove. Runs inside a worker.

mod buffer;
pub mod compile;
mod content;
mod coverage;
mod input;
mod job;
mod late_pass;
mod memory_model;
mod opt;
mod outcome;
mod predict;
pub mod profile;
pub mod prove;
mod reproduce;
mod three_op;
mod wave_reduce;

pub use content::kind_of_file;
pub use coverage::{Check, CheckCounts, CheckVerdict, NOT_COVERED};
pub use input::{Input, Kind};
pub use job::{Job, ObjectChoice, Settings, Task, shell_word};
pub use outcome::{CheckerCounts, Failure, FailureKind, Outcome, PassCounts};
use predict::{Comparison, Judgement};

use crate::finding::{BUGS, Bug, Finding, Rule, Severity};

pub const DIFFERS: Rule = Rule {
    id: "differs",
    severity: Severity::Error,
    summary: "LLVM's pass and wavediff's gave different code for the same input.",
};
pub const UNCHECKED: Rule = Rule {
    id: "unchecked",
    severity: Severity::Warning,
    summary: "The function uses something that wavediff does not model, so it was not judged.",
};

/// Whether a finding says that a proof could not read its function. One that names a pass only says
/// that the pass could not be predicted.
pub fn is_unread_function(finding: &Finding) -> bool {
    finding.rule == UNCHECKED.id && finding.pass.is_none()
}

pub const UNKNOWN_INTRINSIC: Rule = Rule {
    id: "unknown-intrinsic",
    severity: Severity::Warning,
    summary: "LLVM does not know this llvm.* function, and silently compiles it to an external call.",
};
pub const LLVM_CRASH: Rule = Rule {
    id: "llvm-crash",
    severity: Severity::Error,
    summary: "LLVM died on the input without a diagnostic.",
};

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    const OWN: &[Rule] = &[DIFFERS, UNCHECKED, UNKNOWN_INTRINSIC, LLVM_CRASH];
    [
        OWN,
        late_pass::RULES,
        prove::RULES,
        memory_model::RULES,
        buffer::RULES,
        three_op::RULES,
        wave_reduce::RULES,
    ]
    .into_iter()
    .flatten()
}

pub fn known_bugs() -> impl Iterator<Item = &'static Bug> {
    BUGS.iter().copied()
}

/// Runs a job. Results go to `publish` in parts, as they become known, so that those of the
/// functions before a crash are kept.
pub fn run(job: &Job, settings: &Settings, publish: &mut dyn FnMut(Outcome)) {
    let bytes = match job.input.read() {
        Ok(bytes) => bytes,
        Err(reason) => return publish(Outcome::of_failure(FailureKind::Unreadable, reason)),
    };
    let kind = job.input.kind(&bytes);
    let result = match settings.task {
        Task::Profile(step) => profile::run(step, job, settings, kind, bytes).map(&mut *publish),
        Task::Verify | Task::Explain if prove::takes_as_it_stands(job, kind) => {
            prove::run_uncompiled(job, settings, kind, bytes, publish)
        }
        task => job.source(kind, bytes).and_then(|source| match task {
            Task::Opt => opt::run(job, settings, &source).map(&mut *publish),
            Task::Compile => compile::run(job, settings, &source).map(&mut *publish),
            _ => predict::run(job, settings, &source, publish),
        }),
    };
    if let Err(error) = result {
        publish(Outcome::of_error(job, settings, error));
    }
}
