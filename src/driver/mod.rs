//! From paths to results: finds the inputs, reads their RUN lines, and runs the jobs in workers.

pub mod file;
mod library;
mod lit;
mod plan;
mod pool;
mod run_line;
mod shard;
mod worker;

pub use plan::{Plan, Skipped, TargetChoice, Unreadable, plan};
pub use pool::{Limits, Runner, run_each, run_jobs};
pub use shard::Shard;
pub use worker::{WORKER_ARGUMENT, serve};
