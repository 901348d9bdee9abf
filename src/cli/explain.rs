//! `explain`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::args::{ScopeArgs, SourceArgs, TargetArgs, WorkerArgs};
use super::guard::{Product, protect};
use super::output::write_to;
use super::transform::run_first_job;
use crate::driver::Task;
use crate::finding::{LLVM_CRASH, is_unread_function};
use crate::report::printable;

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
    sources: SourceArgs,
    #[command(flatten)]
    workers: WorkerArgs,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let (mut settings, mut choice) = (
        arguments.scope.settings(Task::Explain)?,
        arguments.target.choice(),
    );
    arguments.sources.apply(&mut settings, &mut choice)?;
    protect(
        arguments.output.as_deref(),
        Product::Report,
        [&*arguments.file],
    )?;
    let mut outcome = run_first_job(
        &arguments.file,
        &choice,
        &settings,
        arguments.workers.limits(),
    )?;
    outcome.findings = crate::report::fold(outcome.findings);
    write_to(arguments.output.as_deref(), |out| {
        out.write_all(printable(&outcome.output).as_bytes())?;
        crate::report::write_findings(&outcome.findings.iter().collect::<Vec<_>>(), true, out)
    })?;
    let mut findings = outcome.findings.iter();
    let has_gap =
        findings.any(|finding| is_unread_function(finding) || finding.rule == LLVM_CRASH.id);
    Ok(if has_gap { 2 } else { 0 })
}
