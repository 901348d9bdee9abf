//! One job from input to findings: compile, predict, compare and prove. Runs inside a worker.

mod buffer;
pub mod compile;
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

pub use coverage::{Check, CheckCounts, CheckVerdict, NOT_COVERED};
pub use input::{Input, Kind};
pub use job::{Job, ObjectChoice, Settings, Task, shell_word};
pub use outcome::{CheckerCounts, Outcome, PassCounts};
use predict::{Comparison, Judgement};

use crate::finding::{BUGS, Bug, Rule, Severity};
use crate::llvm::Error;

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
    let result = job.input.read().map_err(Error::Rejected).and_then(|bytes| {
        let kind = job.input.kind(&bytes);
        match (settings.task, kind) {
            (Task::Opt, _) => opt::run(job, settings, &job.source(kind, bytes)?).map(&mut *publish),
            (Task::Compile, _) => {
                compile::run(job, settings, &job.source(kind, bytes)?).map(&mut *publish)
            }
            (Task::Profile(step), _) => {
                profile::run(step, job, settings, kind, bytes).map(&mut *publish)
            }
            (Task::Verify | Task::Explain, _) if prove::takes_as_it_stands(job, kind) => {
                prove::run_uncompiled(job, settings, kind, bytes, publish)
            }
            _ => predict::run(job, settings, &job.source(kind, bytes)?, publish),
        }
    });
    if let Err(error) = result {
        publish(Outcome::of_error(job, settings, error));
    }
}
