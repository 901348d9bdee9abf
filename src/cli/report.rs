//! The flags that decide what becomes of a report, and `merge`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::guard::{Product, protect};
use super::output;
use crate::driver;
use crate::finding::{BUGS, Severity};
use crate::report::{self, Baseline, Format, Presentation, Report, Scope};

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    #[arg(long, value_enum, default_value_t, help = "The report's format")]
    pub format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Exit with 1 on a finding of this severity or worse [default: error; for `merge`, the run's own]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<Severity>,
    /// Accept the findings of a rule or of a known LLVM bug; `known` stands for all known bugs
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Accept the findings and failed jobs listed in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Rewrite the baseline to accept what this run finds
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
    /// Keep so many of the notes on speed, those that are worth the most [default: 200; for `merge`, the run's own]
    #[arg(long, value_name = "N")]
    pub max_notes: Option<usize>,
    /// List every finding, failed job, skipped RUN line and file passed over
    #[arg(short, long)]
    pub verbose: bool,
}

/// Spells out `known`, and refuses a mistyped name, which would silently allow nothing.
pub fn allowed_names(given: &[String]) -> Result<Vec<String>> {
    let bugs = || BUGS.iter().map(|bug| bug.name);
    let names: Vec<_> = driver::rules().map(|rule| rule.id).chain(bugs()).collect();
    let mut allowed = Vec::new();
    for name in given {
        if name == "known" {
            let of_llvm = BUGS.iter().filter(|bug| bug.is_llvms());
            allowed.extend(of_llvm.map(|bug| bug.name.to_owned()));
        } else if names.contains(&name.as_str()) {
            allowed.push(name.clone());
        } else if let Some(nearest) = names
            .iter()
            .min_by_key(|other| strsim::levenshtein(other, name))
        {
            bail!("--allow: no rule or known bug is named `{name}`; did you mean `{nearest}`?");
        }
    }
    Ok(allowed)
}

impl ReportArgs {
    /// Refuses what it can before the run, not after it.
    pub fn prepare<'a>(
        &'a self,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Option<Baseline>> {
        allowed_names(&self.allow)?;
        let read = inputs.chain(self.baseline.as_deref());
        protect(self.output.as_deref(), Product::Report, read)?;
        self.baseline
            .as_deref()
            .map(|path| Baseline::open(path, self.update_baseline))
            .transpose()
    }

    /// Prints the report, and returns the exit status.
    pub fn deliver(
        &self,
        mut report: Report,
        baseline: Option<Baseline>,
        scope: &Scope,
    ) -> Result<u8> {
        report.fail_on = self.fail_on.unwrap_or(report.fail_on);
        report.allow(&allowed_names(&self.allow)?);
        let mut saved = Ok(());
        if let Some(mut baseline) = baseline {
            if self.update_baseline {
                saved = self.update(&mut baseline, &report, scope);
            }
            if saved.is_ok() {
                baseline.apply(&mut report, scope);
            }
        }
        report.max_notes = self.max_notes.or(report.max_notes);
        report.condense();
        report.recount();
        let mut status = report.exit_status();
        if let Err(error) = saved {
            super::complain(&error);
            status = if status == 1 { 1 } else { 2 };
        }
        let verbose = self.verbose || report.fail_on == Severity::Note;
        let write = |format, out: &mut dyn Write| {
            report::write(&report, Presentation { format, verbose }, out)
        };
        Ok(output::deliver(
            self.output.as_deref(),
            status,
            |out| write(self.format, out),
            |out| write(Format::Text, out),
        ))
    }

    fn update(&self, baseline: &mut Baseline, report: &Report, scope: &Scope) -> Result<()> {
        let is_cut_short = report.summary.not_run > 0 || crate::llvm::isolate::is_interrupted();
        ensure!(
            !is_cut_short,
            "the run was interrupted, so the baseline stays as it was"
        );
        ensure!(
            report.summary.baselined == 0,
            "these reports were made with --baseline: make them without it to update one"
        );
        baseline.update(report, scope, report.fail_on.min(Severity::Warning))
    }
}

#[derive(Args)]
pub struct MergeArguments {
    /// JSON reports of `check` or `verify`: all shards of one run, or whole runs
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn merge(arguments: &MergeArguments) -> Result<u8> {
    let baseline = arguments
        .report
        .prepare(arguments.reports.iter().map(PathBuf::as_path))?;
    arguments.report.deliver(
        report::merge(&arguments.reports)?,
        baseline,
        &Scope::default(),
    )
}
