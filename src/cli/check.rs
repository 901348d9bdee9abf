//! `check` and `verify`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::args::{ScopeArgs, SourceArgs, TargetArgs, WorkerArgs};
use super::output::progress_bar;
use super::report::ReportArgs;
use crate::driver::{self, Input, Shard, Task};
use crate::llvm::isolate;
use crate::report::{Report, Scope};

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
    sources: SourceArgs,
    #[command(flatten)]
    workers: WorkerArgs,
    /// Run only this share of the jobs; `merge` joins the JSON reports
    #[arg(long, value_name = "K/N", conflicts_with = "update_baseline")]
    shard: Option<Shard>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(task: Task, arguments: &Arguments) -> Result<u8> {
    let (mut settings, mut choice) = (arguments.scope.settings(task)?, arguments.target.choice());
    arguments.sources.apply(&mut settings, &mut choice)?;
    let mut plan = driver::plan(&arguments.paths, &choice, task);
    plan.open_builds(task);
    let compiler = arguments.scope.compiler_file();
    let named = arguments
        .paths
        .iter()
        .chain(&compiler)
        .map(PathBuf::as_path);
    let baseline = arguments.report.prepare(plan.paths().chain(named))?;
    let follows_files = baseline.is_some() && choice.cpus.is_empty() && choice.arguments.is_empty();
    let mut all_jobs = Vec::new();
    if follows_files {
        all_jobs.extend(
            plan.jobs
                .iter()
                .map(|job| (job.input.name(), job.flags.to_string())),
        );
    }
    let scope = Scope {
        functions: settings.functions.clone(),
        paths: arguments.paths.clone(),
        all_jobs,
    };
    if let Some(shard) = &arguments.shard {
        let report = &arguments.report;
        let options = (
            &settings,
            report.fail_on.unwrap_or_default(),
            &report.allow,
            &report.baseline,
            super::args::VERSION,
        );
        let files = report.baseline.iter().chain(&compiler);
        let files: Vec<_> = files.map(|path| Input::File(path.into())).collect();
        plan.keep_shard(shard.clone(), options, &files);
    }

    let mut report = Report::new(&plan, &settings);
    let (planned, progress) = (plan.jobs.len() as u64, progress_bar(plan.jobs.len()));
    isolate::catch_interrupt();
    driver::run_jobs(
        plan.jobs.into_iter(),
        &settings,
        arguments.workers.limits(),
        |job, outcome| {
            progress.set_message(job.input.name().escape_debug().to_string());
            progress.inc(1);
            report.add(&job, &settings, outcome);
        },
    );
    report.summary.not_run = planned - progress.position();
    drop(progress);
    arguments.report.deliver(report, baseline, &scope)
}
