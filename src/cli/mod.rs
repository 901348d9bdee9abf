//! Flags to settings, settings to a run, and the run to an exit status.

mod args;
mod check;
mod explain;
mod fuzz;
mod generate;
mod guard;
mod output;
mod reduce;
mod report;
mod transform;
mod triage;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::driver::{self, Task};
use args::{Cli, Command};

/// Runs the `wavediff` command on this process's arguments.
///
/// It starts copies of the running executable as workers, so call it first thing in `main`.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let result = if arguments
        .get(1)
        .is_some_and(|first| first == driver::WORKER_ARGUMENT)
    {
        driver::serve().map(|()| 0).map_err(anyhow::Error::from)
    } else {
        run(Cli::parse_from(args::with_llc_spellings(arguments)).command)
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        complain(&error);
        2
    }))
}

fn run(command: Command) -> anyhow::Result<u8> {
    match command {
        Command::Check(arguments) => check::run(Task::Check, &arguments),
        Command::Verify(arguments) => check::run(Task::Verify, &arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Opt(arguments) => transform::run(Task::Opt, &arguments),
        Command::Compile(arguments) => transform::run(Task::Compile, &arguments),
        Command::Triage(arguments) => triage::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments),
        Command::Fuzz(arguments) => fuzz::run(&arguments),
        Command::Merge(arguments) => report::merge(&arguments),
        Command::Completions { shell } => print_completions(shell),
        Command::Gen(arguments) => generate::run(&arguments),
    }
}

fn complain(error: &anyhow::Error) {
    let style = anstyle::AnsiColor::BrightRed.on_default().bold();
    let _ = writeln!(
        anstream::stderr(),
        "{style}error{style:#}: {}",
        crate::report::continued(&format!("{error:#}"))
    );
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wavediff", &mut script);
    output::write_to(None, |out| out.write_all(&script)).map(|()| 0)
}
