//! `reduce`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{ScopeArgs, TargetArgs, WorkerArgs, external_compiler, seconds};
use super::guard::{Product, protect};
use super::output::{file_named, write_code, write_to};
use super::report::allowed_names;
use crate::driver::{self, Job, Settings, Task};
use crate::finding::{Finding, LLVM_CRASH};
use crate::llvm::isolate;
use crate::reduce::survey::{self, Presence};
use crate::reduce::{self, Case, Cause, Reducer, Symptom, lit, signature};
use crate::report::filing::{self, Filing};
use crate::report::{continued, counted, one_line};

#[derive(Args)]
pub struct Arguments {
    /// IR or MIR, or - for standard input
    file: PathBuf,
    /// Write the test to this file, and a report beside it with the extension .md
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep a finding of this rule or known bug [default: the first of the worst]
    #[arg(long, value_name = "NAME")]
    finding: Option<String>,
    /// Pass over the findings of a rule or of a known LLVM bug; `known` stands for all known bugs
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<String>,
    /// Say in the report whether these compilers have the finding too
    #[arg(long, value_name = "LLC", value_delimiter = ',', requires = "output")]
    also_llc: Vec<PathBuf>,
    /// Stop after this many seconds, with the smallest input so far
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    time: Duration,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    workers: WorkerArgs,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let settings = arguments.scope.settings(Task::Check)?;
    protect(
        arguments.output.as_deref(),
        Product::Test,
        [&*arguments.file],
    )?;
    let others = arguments.also_llc.iter().map(|llc| external_compiler(llc));
    let others = others.collect::<Result<Vec<_>>>()?;
    let llvm_reduce = reduce::find_llvm_reduce(&settings.compiler)?;
    let name = arguments.file.display();
    let (job, finding) = choose_finding(arguments, &settings).with_context(|| name.to_string())?;
    let case = Case::new(&job, finding).with_context(|| name.to_string())?;
    let (cause, lines) = (Cause::of(&case.finding), case.text.lines().count());

    isolate::catch_interrupt();
    let (timeout, budget) = (arguments.workers.timeout, arguments.time);
    let reducer = Reducer {
        llvm_reduce,
        settings: &settings,
        timeout,
        budget,
    };
    let style = ProgressStyle::with_template("Reducing {prefix}: {pos} lines after {elapsed}")?;
    let progress = ProgressBar::no_length()
        .with_style(style)
        .with_prefix(cause.name.clone());
    progress.set_position(lines as u64);
    progress.enable_steady_tick(Duration::from_millis(500));
    let reduced = reducer.reduce(case, |case| {
        progress.set_position(case.text.lines().count() as u64)
    })?;
    progress.finish_and_clear();

    let path = arguments
        .output
        .as_deref()
        .map_or("%s".into(), |path| path.to_string_lossy());
    let test = lit::write(&reduced.case, &settings, &path, lit::Origin::File);
    if let Err(error) = write_code(arguments.output.as_deref(), &test) {
        // A reduction can take minutes, and should not be lost to a full disk.
        if arguments.output.is_some() {
            write_code(None, &test)?;
        }
        return Err(error);
    }
    let (before, after) = (counted(lines as u64, "line"), test.lines().count());
    anstream::eprintln!("Reduced {} from {before} to {after}.", cause.name);
    if let Some(reason) = reduced.cut_short {
        anstream::eprintln!("The test may not be the smallest: {}.", continued(&reason));
    }
    if let Some(output) = file_named(arguments.output.as_deref()).filter(|output| output.is_file())
    {
        let mut compilers = vec![(settings.compiler.release()?, Presence::Present)];
        for other in &others {
            let presence =
                survey::presence(&reduced.case, other, &settings, arguments.workers.limits());
            compilers.push((other.release()?, presence));
        }
        let name = output.file_name().unwrap_or_default().to_string_lossy();
        let witness = reduced.case.finding.witness.as_ref();
        let filing = Filing {
            pass: witness.and_then(|_| signature::blamed_pass(&reduced.case, &settings, timeout)),
            case: &reduced.case,
            test: &test,
            name: &name,
            compilers,
        };
        write_report(output, &filing)?;
    }
    Ok(0)
}

/// A file of the user's that has the report's name stays as it is.
fn write_report(test: &Path, filing: &Filing) -> Result<()> {
    let path = test.with_extension("md");
    let is_ours =
        || std::fs::read_to_string(&path).is_ok_and(|text| text.contains(filing::SIGNATURE));
    if path.exists() && !is_ours() {
        anstream::eprintln!(
            "No report was written, as {} is another file.",
            one_line(&path.to_string_lossy())
        );
        return Ok(());
    }
    write_to(Some(&path), |out| filing::write(filing, out))
}

fn choose_finding(arguments: &Arguments, settings: &Settings) -> Result<(Job, Finding)> {
    ensure!(
        !arguments.file.is_dir(),
        "this is a folder, and `reduce` takes one file"
    );
    let plan = driver::plan(
        std::slice::from_ref(&arguments.file),
        &arguments.target.choice(),
        Task::Check,
    );
    if let Some(unreadable) = plan.unreadable.first() {
        bail!("{}", unreadable.reason);
    }
    ensure!(
        !plan.jobs.is_empty(),
        "no RUN line compiles it for an AMD GPU: pass --mcpu"
    );
    let (allowed, mut found) = (allowed_names(&arguments.allow)?, Vec::new());
    // The functions of the jobs that ran to their end, if any did.
    let mut names: Option<BTreeSet<String>> = None;
    driver::run_jobs(
        plan.jobs.into_iter(),
        settings,
        arguments.workers.limits(),
        |job, mut outcome| {
            if outcome.failure.is_none()
                && outcome
                    .findings
                    .iter()
                    .all(|finding| finding.rule != LLVM_CRASH.id)
            {
                names.get_or_insert_default().append(&mut outcome.names);
            }
            found.extend(
                reduce::take_symptoms(&mut outcome)
                    .into_iter()
                    .map(|symptom| (job.clone(), symptom)),
            );
        },
    );
    if let Some(names) = names
        && let Some(missing) = settings
            .functions
            .iter()
            .find(|name| !names.contains(*name))
    {
        bail!("it has no function named {missing}");
    }
    let is_wanted = |Symptom { finding, failure }: &Symptom| {
        arguments
            .finding
            .as_ref()
            .is_none_or(|name| is_named(finding, name))
            && !allowed.iter().any(|name| is_named(finding, name))
            && reduce::is_reducible(finding, *failure)
    };
    let wanted = found.iter().filter(|(_, symptom)| is_wanted(symptom));
    let rank = |symptom: &Symptom| (Reverse(symptom.finding.severity), symptom.failure.is_some());
    if let Some((job, symptom)) = wanted.min_by_key(|(_, symptom)| rank(symptom)) {
        return Ok((job.clone(), symptom.finding.clone()));
    }
    for (_, Symptom { finding, failure }) in &found {
        ensure!(
            reduce::is_reducible(finding, *failure),
            "{}",
            finding.message
        );
    }
    let names: BTreeSet<_> = found
        .iter()
        .map(|(_, symptom)| Cause::of(&symptom.finding).name)
        .collect();
    ensure!(
        names.is_empty(),
        "it has no such finding, only {}",
        Vec::from_iter(names).join(", ")
    );
    bail!("it has no finding to reduce")
}

pub(super) fn is_named(finding: &Finding, name: &str) -> bool {
    finding.rule == name || finding.known_bug.as_deref() == Some(name)
}
