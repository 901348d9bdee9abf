//! One job from input to findings. This runs inside a worker.

mod check;
mod compile;
mod contents;
mod opt;
mod pad;

pub use compile::STAND_INS;

use super::{FailureKind, InputKind, Job, Outcome, Settings, Task, profile, prove};
use crate::checks::Check;
use crate::llvm::Error;

type Publish<'a> = &'a mut dyn FnMut(Outcome);

/// Whether none of the wanted checks can judge this input. MIR that is compiled has its orderings.
fn lacks_ir(job: &Job, settings: &Settings, kind: InputKind) -> bool {
    if prove::takes_as_it_stands(job, kind) {
        let needs_ir = |check: &Check| matches!(check, Check::Caches | Check::Values);
        settings.checks.iter().all(needs_ir)
    } else {
        kind == InputKind::Mir && !settings.wants_a_proof()
    }
}

/// Runs a job. Results go to `publish` in parts, as they become known, so that those of the
/// functions before a crash are kept.
pub fn run(job: &Job, settings: &Settings, publish: Publish) {
    let bytes = match job.input.read() {
        Ok(bytes) => bytes,
        Err(reason) => return publish(Outcome::of_failure(FailureKind::Unreadable, reason)),
    };
    let takes_builds = matches!(settings.task, Task::Check | Task::Verify | Task::Explain);
    let result = match job.input.kind(&bytes) {
        InputKind::Binary if takes_builds || matches!(settings.task, Task::Profile(_)) => {
            contents::of_binary(job, settings, &bytes, publish)
        }
        InputKind::Source if takes_builds => contents::of_source(job, settings, publish),
        kind => run_code(job, settings, kind, bytes, publish),
    };
    if let Err(error) = result {
        publish(Outcome::of_error(job, settings, error));
    }
}

/// The bytes are the job's file, or a part of it, or what was compiled from it.
fn run_code(
    job: &Job,
    settings: &Settings,
    kind: InputKind,
    bytes: Vec<u8>,
    publish: Publish,
) -> Result<(), Error> {
    match settings.task {
        Task::Profile(step) => profile::run(step, job, settings, kind, bytes).map(&mut *publish),
        Task::Verify if lacks_ir(job, settings, kind) => {
            let name = settings.checks.first().map_or("", |check| check.name());
            Err(Error::Rejected(format!(
                "the `{name}` check needs IR, and this input has none"
            )))
        }
        Task::Verify | Task::Explain if prove::takes_as_it_stands(job, kind) => {
            prove::run_uncompiled(job, settings, kind, &bytes, publish)
        }
        task => job.source(kind, bytes).and_then(|source| match task {
            Task::Opt => opt::run(job, settings, &source).map(&mut *publish),
            Task::Compile => compile::run(job, settings, &source).map(&mut *publish),
            _ => check::run(job, settings, &source, publish),
        }),
    }
}
