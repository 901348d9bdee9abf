//! `explain`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::args::{ScopeArgs, TargetArgs, WorkerArgs};
use super::output::write_to;
use super::transform::run_first_job;
use crate::check::Task;

#[derive(Args)]
pub struct Arguments {
    /// The input, or - for standard input
    file: PathBuf,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    workers: WorkerArgs,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let settings = arguments.scope.settings(Task::Explain)?;
    let outcome = run_first_job(
        &arguments.file,
        &arguments.target.choice(),
        &settings,
        arguments.workers.limits(),
    )?;
    write_to(arguments.output.as_deref(), |out| {
        out.write_all(outcome.output.as_bytes())?;
        crate::report::write_findings(&outcome.findings.iter().collect::<Vec<_>>(), true, out)
    })?;
    Ok(0)
}
