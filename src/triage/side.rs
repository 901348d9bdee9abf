//! One side of the comparison, and the jobs that can be asked of it.

use std::path::PathBuf;

use crate::check::profile::{Profile, Step};
use crate::check::{Job, Outcome, Settings, Task};
use crate::driver::Runner;
use crate::llvm::{Compiler, Error};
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

/// A side at work on one job.
#[derive(Clone)]
pub struct Build<'a> {
    pub side: &'a Side,
    pub job: Job,
    /// Empty for all.
    pub functions: Vec<String>,
}

impl<'a> Build<'a> {
    pub fn new(side: &'a Side, mut job: Job, functions: &[String]) -> Self {
        side.arguments
            .iter()
            .for_each(|argument| job.flags.add(argument));
        Build {
            side,
            job,
            functions: functions.to_vec(),
        }
    }

    pub fn with_argument(&self, argument: &str) -> Self {
        let mut build = self.clone();
        build.job.flags.add(argument);
        build
    }

    /// The same build of MIR that one of the sides printed.
    pub fn of_mir(&self, mir: &str) -> Self {
        let mut build = self.clone();
        build.job.input = crate::check::Input::Memory {
            name: "late.mir".to_owned(),
            bytes: mir.into(),
        };
        build
            .job
            .flags
            .arguments
            .retain(|argument| !argument.trim_start_matches('-').starts_with("start-"));
        build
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
            checks: crate::check::Check::all().to_vec(),
            fix: false,
        }
    }

    pub fn run(&self, task: Task, passes: &[Pass], runner: &mut Runner) -> Result<Outcome, Error> {
        let mut outcome = runner.run(&self.job, &self.settings(task, passes));
        let crash = outcome
            .findings
            .iter()
            .find(|finding| finding.rule == crate::check::LLVM_CRASH.id);
        match (crash, outcome.failure.take()) {
            (Some(crash), _) => Err(Error::Crashed(crash.message.clone())),
            (None, Some(message)) => Err(Error::Rejected(message)),
            (None, None) => Ok(outcome),
        }
    }

    pub fn output(&self, step: Step, runner: &mut Runner) -> Result<String, Error> {
        Ok(self.run(Task::Profile(step), &[], runner)?.output)
    }

    pub fn profiles(&self, runner: &mut Runner) -> Result<Vec<Profile>, Error> {
        serde_json::from_str(&self.output(Step::Profiles, runner)?)
            .map_err(|error| Error::Rejected(format!("a fault in wavediff itself: {error}")))
    }
}
