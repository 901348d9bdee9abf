//! Flags to settings, settings to a run, and the run to an exit status.

mod args;
mod benchmark;
mod check;
mod explain;
mod fuzz;
mod generate;
mod guard;
mod launch;
mod output;
mod reduce;
mod report;
mod transform;
mod triage;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::driver::{self, Task};
use args::VERSION;

/// A second opinion on LLVM's AMDGPU back end, with no GPU
#[derive(Parser)]
#[command(name = "wavediff", version = VERSION)]
#[command(
    after_help = "Exit status: 1 if there is a finding at or above --fail-on; else 2 if a job failed, a \
                        function could not be read or found, the usage was wrong or nothing was checked; else 0."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Diff our passes against LLVM's, and check the final code
    Check(check::Arguments),
    /// Only check the final code; also takes assembly, objects, libraries, archives and wheels
    Verify(check::Arguments),
    /// Print the code with the reason for each wait
    Explain(explain::Arguments),
    /// Run our pass alone on MIR, and print the result
    Opt(transform::Arguments),
    /// Make assembly with our wave-reduce, memory-model and waitcnt in place of LLVM's
    Compile(transform::Arguments),
    /// Compare two compilers: what changed, and did anything get worse?
    Triage(triage::Arguments),
    /// Shrink an input to the smallest with the same finding, as a lit test
    Reduce(reduce::Arguments),
    /// Generate random programs, check them, and reduce what is found
    Fuzz(fuzz::Arguments),
    /// Write the test inputs of one family
    Gen(generate::Arguments),
    /// Join the JSON reports of shards, or convert a report to another format
    Merge(report::MergeArguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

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
    } else if arguments
        .get(1)
        .is_some_and(|first| first == benchmark::ARGUMENT)
    {
        benchmark::run(&arguments[2..])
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
