//! From paths to results: finds the inputs, reads their RUN lines, and runs the jobs in workers.

mod plan;
mod pool;
mod run_line;
mod worker;

pub use plan::{Plan, Skipped, TargetChoice, Unreadable, plan};
pub use pool::{Limits, run_jobs};
pub use worker::{WORKER_ARGUMENT, serve};
