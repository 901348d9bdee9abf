//! One side of the comparison, and the jobs that can be asked of it.

use std::fmt;
use std::path::PathBuf;

use super::Options;
use crate::checks::Check;
use crate::checks::sharing::Stated;
use crate::driver::profile::Profile;
use crate::driver::{Failure, Job, Outcome, Runner, Settings, Step, Task};
use crate::llvm::Compiler;
use crate::passes::Pass;

#[derive(Clone, Debug)]
pub struct Side {
    /// An `llc`, or compiled code: a folder or one file.
    pub path: PathBuf,
    /// In `llc`'s spelling.
    pub arguments: Vec<String>,
}

impl Side {
    pub fn label(&self) -> String {
        [
            &[self.path.to_string_lossy().into_owned()],
            &self.arguments[..],
        ]
        .concat()
        .join(" ")
    }
}

/// Why a side has no code for a job.
#[derive(Debug)]
pub enum Error {
    Crashed(String),
    Failed(Failure),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Crashed(message) | Error::Failed(Failure { message, .. }) => {
                out.write_str(message)
            }
        }
    }
}

/// A side at work on one job.
#[derive(Clone)]
pub struct Build<'a> {
    pub side: &'a Side,
    pub job: Job,
    /// Empty for all.
    pub functions: Vec<String>,
    checks: &'a [Check],
    trials: u32,
    launch: &'a Stated,
    original_ir: Option<String>,
}

impl<'a> Build<'a> {
    pub fn new(side: &'a Side, mut job: Job, options: &'a Options) -> Self {
        for argument in &side.arguments {
            job.flags.add(argument);
        }
        Build {
            side,
            job,
            functions: options.functions.clone(),
            checks: &options.checks,
            trials: options.trials,
            launch: &options.launch,
            original_ir: None,
        }
    }

    /// A build that is compared with no other.
    pub fn alone(side: &'a Side, job: Job, settings: &'a Settings) -> Self {
        Build {
            side,
            job,
            functions: Vec::new(),
            checks: &[Check::Values],
            trials: settings.trials,
            launch: &settings.launch,
            original_ir: None,
        }
    }

    pub fn with_argument(&self, argument: &str) -> Self {
        let mut build = self.clone();
        build.job.flags.add(argument);
        build
    }

    /// The same build of IR or MIR that one of the sides printed. The file's name tells which.
    pub fn of_printed(&self, name: &str, text: &str) -> Self {
        let mut build = self.clone();
        build.job.input = crate::driver::Input::Memory {
            name: name.to_owned(),
            bytes: text.into(),
        };
        build
            .job
            .flags
            .arguments
            .retain(|argument| !argument.trim_start_matches('-').starts_with("start-"));
        build
    }

    pub fn checking(&self, checks: &'a [Check]) -> Self {
        Build {
            checks,
            ..self.clone()
        }
    }

    /// Its code is run against this IR, whatever its input is.
    pub fn run_against(&self, ir: &str) -> Self {
        Build {
            original_ir: Some(ir.to_owned()),
            ..self.clone()
        }
    }

    pub fn only(&self, functions: impl IntoIterator<Item = String>) -> Self {
        Build {
            functions: functions.into_iter().collect(),
            ..self.clone()
        }
    }

    pub fn settings(&self, task: Task, passes: &[Pass]) -> Settings {
        let compiler = Compiler::External(self.side.path.clone());
        Settings {
            task,
            compiler,
            passes: passes.to_vec(),
            functions: self.functions.clone(),
            checks: self.checks.to_vec(),
            trials: self.trials,
            launch: self.launch.clone(),
            fix: false,
            sources: Default::default(),
            original_ir: self.original_ir.clone(),
        }
    }

    pub fn run(&self, task: Task, passes: &[Pass], runner: &mut Runner) -> Result<Outcome, Error> {
        let mut outcome = runner.run(&self.job, &self.settings(task, passes));
        let crash = outcome
            .findings
            .iter()
            .find(|finding| finding.rule == crate::finding::LLVM_CRASH.id);
        match (crash, outcome.failure.take()) {
            (Some(crash), _) => Err(Error::Crashed(crash.message.clone())),
            (None, Some(failure)) => Err(Error::Failed(failure)),
            (None, None) => Ok(outcome),
        }
    }

    pub fn step(&self, step: Step, runner: &mut Runner) -> Result<Outcome, Error> {
        self.run(Task::Profile(step), &[], runner)
    }

    /// The passes after which the compiler can be told to stop, in their order.
    pub fn stops(&self, runner: &mut Runner) -> Vec<String> {
        let listed = self.step(Step::Passes, runner);
        let all = listed.unwrap_or_default().compiler_passes;
        // A name that comes twice is an analysis, or else `-stop-after` would take the first.
        let is_unique = |pass: &&String| all.iter().filter(|other| other == pass).count() == 1;
        all.iter().filter(is_unique).cloned().collect()
    }

    pub fn profiles(&self, runner: &mut Runner) -> Result<Vec<Profile>, Error> {
        Ok(self.step(Step::Profiles, runner)?.profiles)
    }
}
