//! The hunt: generates programs, checks them, groups what is found by cause, and reduces it.

mod groups;
#[cfg(test)]
mod parsers;
mod reach;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;

pub use groups::{Group, Groups};
pub use reach::Reach;

use crate::driver::{self, Input, Job, Limits, Outcome, Plan, Settings, TargetChoice, Task};
use crate::generate::random::Series;
use crate::llvm::isolate::is_interrupted;

/// Which programs to check.
pub struct Programs {
    pub series: Series,
    pub indices: Range<u64>,
    pub deadline: Option<Instant>,
    /// `llc` arguments on top of each program's own.
    pub arguments: Vec<String>,
}

impl Programs {
    fn job(&self, index: u64) -> Result<Job> {
        let file = self.series.program(index)?;
        let input = Input::Memory {
            name: file.name,
            bytes: file.text.clone().into_bytes(),
        };
        let choice = TargetChoice {
            cpus: Vec::new(),
            arguments: self.arguments.clone(),
            ..TargetChoice::default()
        };
        let mut plan = Plan::default();
        plan.add(input, file.text.as_bytes(), &choice, Task::Check);
        Ok(plan.jobs.pop().expect("a program has one RUN line"))
    }

    /// Hands each program's index, job and outcome to `consume`, in order.
    pub fn check(
        &self,
        settings: &Settings,
        limits: Limits,
        mut consume: impl FnMut(u64, &Job, Outcome) -> Result<()>,
    ) -> Result<()> {
        let (mut generated, mut consumed) = (Ok(()), Ok(()));
        let has_failed = AtomicBool::new(false);
        let is_stopped = || is_interrupted() || has_failed.load(Ordering::SeqCst);
        let is_due = |_: &u64| {
            !is_stopped()
                && self
                    .deadline
                    .is_none_or(|deadline| Instant::now() < deadline)
        };
        let jobs = self.indices.clone().take_while(is_due);
        let jobs = jobs
            .map_while(|index| self.job(index).map_err(|error| generated = Err(error)).ok())
            .fuse();
        let mut index = self.indices.start;
        driver::run_jobs(
            jobs,
            &Settings {
                task: Task::Hunt,
                ..settings.clone()
            },
            limits,
            |job, outcome| {
                // The jobs that Ctrl-C cut off are left for the next run.
                if !is_stopped() {
                    consumed = consume(index, &job, outcome);
                    has_failed.store(consumed.is_err(), Ordering::SeqCst);
                    index += 1;
                }
            },
        );
        generated.and(consumed)
    }
}
