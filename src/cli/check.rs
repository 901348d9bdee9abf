//! `check` and `verify`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::args::{ScopeArgs, TargetArgs, WorkerArgs};
use super::output::{progress_bar, write_to};
use crate::check::{self, Task};
use crate::corpus;
use crate::finding::Severity;
use crate::report::{self, Format, Report};

#[derive(Args)]
pub struct Arguments {
    /// Files, folders to search, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    workers: WorkerArgs,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    #[arg(long, value_enum, default_value_t, help = "The report's format")]
    pub format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Exit with 1 on a finding of this severity or worse
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    pub fail_on: Severity,
    /// Accept the findings of a rule or of a known LLVM bug
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// List every finding, failed job and skipped RUN line
    #[arg(short, long)]
    pub verbose: bool,
}

impl ReportArgs {
    /// A mistyped name would silently allow nothing.
    pub fn validate(&self) -> Result<()> {
        let names: Vec<_> =
            check::rules().map(|rule| rule.id).chain(check::known_bugs().map(|bug| bug.name)).collect();
        for unknown in self.allow.iter().filter(|name| !names.contains(&name.as_str())) {
            if let Some(nearest) = names.iter().min_by_key(|name| strsim::levenshtein(name, unknown)) {
                bail!("--allow: no rule or known bug is named `{unknown}`; did you mean `{nearest}`?");
            }
        }
        Ok(())
    }

    /// Prints the report, and returns the exit status.
    pub fn deliver(&self, mut report: Report) -> Result<u8> {
        report.allow(&self.allow);
        report.recount();
        let verbose = self.verbose || self.fail_on == Severity::Note;
        write_to(self.output.as_deref(), |out| report::write(&report, self.format, verbose, out))?;
        Ok(report.exit_status(self.fail_on))
    }
}

pub fn run(task: Task, arguments: &Arguments) -> Result<u8> {
    arguments.report.validate()?;
    let settings = arguments.scope.settings(task)?;
    let plan = corpus::plan(&arguments.paths, &arguments.target.choice(), task);
    let mut report = Report::new(&plan, &settings);
    let progress = progress_bar(plan.jobs.len());
    corpus::run_jobs(plan.jobs.into_iter(), &settings, arguments.workers.limits(), |job, outcome| {
        progress.set_message(job.input.name().escape_debug().to_string());
        progress.inc(1);
        report.add(&job, &settings, outcome);
    });
    drop(progress);
    arguments.report.deliver(report)
}
