//! `triage`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::args::{CheckArgs, TargetArgs, WorkerArgs, external_compiler};
use super::guard::{Product, protect};
use super::output::{deliver, progress_bar};
use super::report::allowed_names;
use crate::driver::{InputKind, kind_of_file};
use crate::finding::Severity;
use crate::llvm::isolate;
use crate::report;
use crate::report::triage::Format;
use crate::triage::{self, Cases, Options, Side};

/// Tells `git bisect run` to skip the commit.
const UNTESTABLE: u8 = 125;

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if a function is newly unsafe or newly crashes; else 2 if something that not \
                        both compilers reject could not be compared, the usage was wrong or nothing was compared; else 0."
)]
pub struct Arguments {
    /// Files, folders to search, or - for standard input; none if the sides are assembly
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The llc before the change, or a folder or file of its assembly
    #[arg(long, value_name = "LLC")]
    old: Option<PathBuf>,
    /// The llc after the change, or a folder or file of its assembly
    #[arg(long, value_name = "LLC")]
    new: Option<PathBuf>,
    /// Give this option to the old side alone; one of --old and --new is then enough
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    old_arg: Vec<String>,
    /// Give this option to the new side alone
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    new_arg: Vec<String>,
    /// Only this function; may be repeated
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    function: Vec<String>,
    #[command(flatten)]
    checks: CheckArgs,
    /// Compile once on each side, and judge the assembly alone: no fences, no isolation, no blame
    #[arg(long)]
    quick: bool,
    /// For `git bisect run`: exit with 125, not 2, when the new compiler cannot be tested
    #[arg(long)]
    bisect: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    workers: WorkerArgs,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
struct ReportArgs {
    #[arg(long, value_enum, default_value_t, help = "The report's format")]
    format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// With `warning`, also exit with 1 on newly unproved code; with `note`, on stronger waits too
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    fail_on: Severity,
    /// Overlook the hazards of a rule or of a known LLVM bug; `known` stands for all known bugs, and `unchecked` for what cannot be compared
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<String>,
    /// Show every group with its code and its functions, however long that gets
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    match compare(arguments) {
        Ok(2) if arguments.bisect => Ok(UNTESTABLE),
        Err(error) if arguments.bisect => {
            super::complain(&error.context("cannot test this compiler"));
            Ok(UNTESTABLE)
        }
        result => result,
    }
}

fn compare(arguments: &Arguments) -> Result<u8> {
    let options = arguments.options()?;
    let choice = arguments.target.choice();
    let cases = if options.compiles {
        Cases::of_sources(&arguments.paths, &choice)
    } else {
        Cases::of_compiled_code(&options.old, &options.new, &choice)
    };
    let sides = [&options.old.path, &options.new.path]
        .map(|side| which::which(side).unwrap_or(side.clone()));
    let named = sides.iter().chain(&arguments.paths).map(PathBuf::as_path);
    protect(
        arguments.report.output.as_deref(),
        Product::Report,
        cases.paths().chain(named),
    )?;
    isolate::catch_interrupt();
    let progress = progress_bar(cases.cases.len());
    let mut triage = triage::run(cases, &options, arguments.workers.limits(), |file| {
        progress.set_message(file.escape_debug().to_string());
        progress.inc(1);
    });
    drop(progress);
    triage.not_checked = report::triage::limits(&triage);
    let ReportArgs {
        format,
        output,
        verbose,
        fail_on,
        ..
    } = &arguments.report;
    Ok(deliver(
        output.as_deref(),
        triage.exit_status(*fail_on, options.allows_gaps()),
        |out| report::triage::write(&triage, *format, *verbose, out),
        |out| report::triage::write(&triage, Format::Text, *verbose, out),
    ))
}

fn is_compiled_code(path: &Path, has_sources: bool) -> bool {
    let has_code = || match kind_of_file(path) {
        // A compiler may be a script that quotes assembly.
        Ok(Some(InputKind::Assembly)) => which::which(path).is_err(),
        // It may also have a bundle's magic words among its strings.
        Ok(Some(InputKind::Binary)) => !has_sources,
        _ => false,
    };
    path.is_dir()
        || InputKind::of_extension(path).is_some_and(InputKind::is_compiled)
        || path.is_file() && has_code()
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        let has_own_arguments = !self.old_arg.is_empty() || !self.new_arg.is_empty();
        let (old, new) = match (&self.old, &self.new) {
            (Some(old), Some(new)) => (old, new),
            (Some(both), None) | (None, Some(both)) if has_own_arguments => (both, both),
            _ => {
                bail!(
                    "name both sides with --old and --new, or one compiler and its --old-arg or --new-arg"
                )
            }
        };
        let is_code = |side| is_compiled_code(side, !self.paths.is_empty());
        let compiles = !is_code(old) && !is_code(new);
        if compiles {
            ensure!(
                !self.paths.is_empty(),
                "name the files or folders that both compilers are to compile"
            );
            external_compiler(old)?;
            external_compiler(new)?;
        } else {
            if let Some(missing) = [old, new]
                .into_iter()
                .find(|side| side.components().count() > 1 && !side.exists())
            {
                bail!("{} does not exist", missing.display());
            }
            ensure!(
                is_code(old) && is_code(new) && old.is_dir() == new.is_dir(),
                "--old and --new must be two compilers, two folders of compiled code or two files of it"
            );
            ensure!(
                self.paths.is_empty() && !has_own_arguments,
                "--old and --new are compiled code, so there is nothing to compile: leave out PATH, --old-arg and --new-arg"
            );
        }
        Ok(Options {
            old: Side {
                path: old.clone(),
                arguments: self.old_arg.clone(),
            },
            new: Side {
                path: new.clone(),
                arguments: self.new_arg.clone(),
            },
            compiles,
            functions: self.function.clone(),
            checks: self.checks.chosen(),
            trials: self.checks.trials,
            launch: self.checks.launch.stated(),
            allowed: allowed_names(&self.report.allow)?,
            is_quick: self.quick || !compiles,
        })
    }
}
