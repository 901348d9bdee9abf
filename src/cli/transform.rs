//! The commands that print one file's code.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::args::{ScopeArgs, TargetArgs, WorkerArgs};
use super::guard::{Product, protect};
use super::output::write_code;
use crate::driver::{self, Limits, Outcome, STAND_INS, Settings, TargetChoice, Task};
use crate::finding::{LLVM_CRASH, Quirks, Severity};
use crate::passes::Pass;
use crate::report::{continued, one_line};

#[derive(Args)]
pub struct Arguments {
    /// The input, or - for standard input
    file: PathBuf,
    /// Turn off the quirks that copy LLVM 22's bugs, and put in missing wait states
    #[arg(long, long_help = fix_help())]
    fix: bool,
    /// Print the time inside each of our passes on standard error
    #[arg(long)]
    time_passes: bool,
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

fn fix_help() -> String {
    let quirks = Quirks::of_version(crate::llvm::MAJOR)
        .iter()
        .map(|quirk| format!("\n- {}: {}", quirk.name(), quirk.reason()));
    format!(
        "Have `compile` put in the wait states that LLVM leaves out, and turn off the quirks that \
         copy LLVM 22's bugs:{}",
        quirks.collect::<String>()
    )
}

pub fn run(task: Task, arguments: &Arguments) -> Result<u8> {
    ensure!(
        task != Task::Opt || !arguments.scope.pass.is_empty(),
        "say which pass to run, such as --pass waitcnt"
    );
    ensure!(
        arguments.scope.llc.is_none(),
        "`{}` cannot use --llc",
        task.command()
    );
    ensure!(
        arguments.target.mcpu.len() <= 1,
        "`{}` takes one GPU",
        task.command()
    );
    if task == Task::Compile {
        ensure!(
            arguments.scope.function.is_empty(),
            "`compile` takes the whole module, not --function"
        );
        let can_stand_in = |pass: &&Pass| STAND_INS.iter().any(|(stand_in, _)| stand_in == *pass);
        if let Some(pass) = arguments.scope.pass.iter().find(|pass| !can_stand_in(pass)) {
            bail!(
                "{} is part of instruction selection, and cannot stand in for LLVM's",
                pass.name()
            );
        }
    }
    let settings = Settings {
        trials: 0,
        fix: arguments.fix,
        ..arguments.scope.settings(task)?
    };
    let product = if task == Task::Opt {
        Product::Mir
    } else {
        Product::Assembly
    };
    protect(arguments.output.as_deref(), product, [&*arguments.file])?;
    let outcome = run_first_job(
        &arguments.file,
        &arguments.target.choice(),
        &settings,
        arguments.workers.limits(),
    )?;
    for finding in &outcome.findings {
        anstream::eprintln!(
            "{}: {}: {}",
            finding.severity.name(),
            one_line(&finding.file),
            continued(&finding.message)
        );
        if finding.severity == Severity::Error {
            return Ok(1);
        }
    }
    if arguments.time_passes {
        for (pass, time) in &outcome.pass_times {
            anstream::eprintln!("{}: {:.6} s", pass.name(), time.as_secs_f64());
        }
    }
    write_code(arguments.output.as_deref(), &outcome.output)?;
    Ok(0)
}

/// Of a file with several RUN lines, takes the first that compiles it.
pub fn run_first_job(
    file: &std::path::Path,
    choice: &TargetChoice,
    settings: &Settings,
    limits: Limits,
) -> Result<Outcome> {
    let name = file.display();
    ensure!(
        !file.is_dir(),
        "{name} is a folder: `{}` takes one file",
        settings.task.command()
    );
    let plan = driver::plan(&[file.to_owned()], choice, settings.task);
    if let Some(unreadable) = plan.unreadable.first() {
        bail!("{name}: {}", unreadable.reason);
    }
    ensure!(
        !plan.jobs.is_empty(),
        "{name}: no RUN line compiles it for an AMD GPU: pass --mcpu"
    );
    let mut result = Outcome::default();
    driver::run_jobs(
        plan.jobs.into_iter().take(1),
        settings,
        limits,
        |_, outcome| result = outcome,
    );
    if let Some(failure) = &result.failure {
        // LLVM starts some of its messages with the file's name.
        let message = &failure.message;
        ensure!(!message.starts_with(&format!("{name}:")), "{message}");
        bail!("{name}: {message}");
    }
    let has_crashed = result
        .findings
        .iter()
        .any(|finding| finding.rule == LLVM_CRASH.id);
    for function in &settings.functions {
        ensure!(
            has_crashed || result.names.contains(function),
            "{name} has no function named {function}"
        );
    }
    Ok(result)
}
