//! One job from input to findings. This runs inside a worker.

mod check;
mod compile;
mod opt;
mod pad;

pub use compile::STAND_INS;

use super::{FailureKind, InputKind, Job, Outcome, Settings, Task, profile, prove};

use crate::llvm::Error;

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
        Task::Verify
            if !settings.wants_a_proof() && !matches!(kind, InputKind::Ir | InputKind::Bitcode) =>
        {
            Err(Error::Rejected(
                "the `values` check needs IR, and this input has none".to_owned(),
            ))
        }
        Task::Verify | Task::Explain if prove::takes_as_it_stands(job, kind) => {
            prove::run_uncompiled(job, settings, kind, bytes, publish)
        }
        task => job.source(kind, bytes).and_then(|source| match task {
            Task::Opt => opt::run(job, settings, &source).map(&mut *publish),
            Task::Compile => compile::run(job, settings, &source).map(&mut *publish),
            _ => check::run(job, settings, &source, publish),
        }),
    };
    if let Err(error) = result {
        publish(Outcome::of_error(job, settings, error));
    }
}
