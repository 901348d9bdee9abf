//! What becomes of a build's IR if a newer LLVM wrote it, as Triton's does.

use super::{FailureKind, Job, Outcome, Settings, Task};
use crate::finding::{Finding, UNCHECKED, UNKNOWN_INTRINSIC};
use crate::llvm::{self, Compiler};
use crate::passes::Pass;

/// Runs the job. If the linked LLVM does not understand its IR, verifies what the build made of it.
pub(super) fn run(
    job: &Job,
    settings: &Settings,
    mut run: impl FnMut(&Job, &Settings) -> Outcome,
) -> Outcome {
    let outcome = run(job, settings);
    let mut failures = outcome.failure.iter();
    let is_too_new = outcome.functions == 0 && failures.any(|it| it.kind == FailureKind::Rejected)
        || (outcome.findings.iter()).any(|finding| finding.rule == UNKNOWN_INTRINSIC.id);
    let compiled = match &job.build.compiled_form {
        Some(compiled) if is_too_new && settings.compiler == Compiler::Linked => compiled,
        _ => return outcome,
    };
    let message = format!(
        "LLVM {} does not understand this IR, so {} is verified in its place; --llc names a newer compiler",
        llvm::MAJOR,
        compiled.name()
    );
    let mut outcome = Outcome::default();
    outcome.findings.push(Finding {
        pass: Some(Pass::Waitcnt.name().to_owned()),
        ..UNCHECKED.finding(message)
    });
    outcome.label_findings(job, settings);
    let verify = Settings {
        task: Task::Verify,
        ..settings.clone()
    };
    outcome.absorb(run(&Job::new(compiled.clone(), job.flags.clone()), &verify));
    outcome
}
