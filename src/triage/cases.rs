//! What there is to compare: the jobs of both sides, in pairs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Side;
use crate::driver::{self, InputKind, Job, Skipped, TargetChoice, Task, Unreadable, kind_of_file};

/// One input for one target. A folder may lack a file that the other has.
pub struct Case {
    pub file: String,
    pub old: Option<Job>,
    pub new: Option<Job>,
}

pub struct Cases {
    pub files: u64,
    pub cases: Vec<Case>,
    pub skipped: Vec<Skipped>,
    pub unreadable: Vec<Unreadable>,
    /// The files in folders that hold nothing to compare.
    pub passed_over: Vec<String>,
}

impl Cases {
    /// For two compilers.
    pub fn of_sources(paths: &[PathBuf], choice: &TargetChoice) -> Cases {
        let plan = driver::plan(paths, choice, Task::Compile);
        let case = |job: Job| Case {
            file: job.input.name(),
            old: Some(job.clone()),
            new: Some(job),
        };
        let cases = plan.jobs.into_iter().map(case).collect();
        Cases {
            files: plan.files,
            cases,
            skipped: plan.skipped,
            unreadable: plan.unreadable,
            passed_over: plan.passed_over,
        }
    }

    /// The files that the comparison reads.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let jobs = self
            .cases
            .iter()
            .flat_map(|case| case.old.iter().chain(&case.new));
        let skipped = self.skipped.iter().map(|line| Path::new(&line.file));
        jobs.filter_map(|job| job.input.path()).chain(skipped)
    }

    /// For two folders, whose files pair up by their paths, or for two files.
    pub fn of_compiled_code(old: &Side, new: &Side, choice: &TargetChoice) -> Cases {
        let mut paired: BTreeMap<_, [Option<Job>; 2]> = BTreeMap::new();
        let (mut unreadable, mut passed_over) = (Vec::new(), Vec::new());
        for (index, side) in [old, new].into_iter().enumerate() {
            let plan = driver::plan(std::slice::from_ref(&side.path), choice, Task::Verify);
            unreadable.extend(
                plan.unreadable
                    .into_iter()
                    .filter(|input| !is_source(Path::new(&input.file))),
            );
            passed_over.extend(plan.passed_over);
            for job in plan.jobs {
                let path = match &job.input {
                    crate::driver::Input::File(path) => PathBuf::from(path),
                    other => PathBuf::from(other.name()),
                };
                if is_source(&path) {
                    passed_over.push(job.input.name());
                } else {
                    let within = path.strip_prefix(&side.path).unwrap_or(&path).to_owned();
                    // A library may have several code objects for one GPU, which pair up in their order.
                    let mut key = (within, job.flags.cpu.clone(), 0);
                    while paired.get(&key).is_some_and(|jobs| jobs[index].is_some()) {
                        key.2 += 1;
                    }
                    paired.entry(key).or_default()[index] = Some(job);
                }
            }
        }
        passed_over.dedup();
        let files = paired
            .keys()
            .map(|(path, ..)| path)
            .collect::<std::collections::BTreeSet<_>>()
            .len() as u64;
        let case = |[old, new]: [Option<Job>; 2]| Case {
            file: new
                .as_ref()
                .or(old.as_ref())
                .map(|job| job.input.name())
                .unwrap_or_default(),
            old,
            new,
        };
        Cases {
            files,
            cases: paired.into_values().map(case).collect(),
            skipped: Vec::new(),
            unreadable,
            passed_over,
        }
    }
}

fn is_source(path: &Path) -> bool {
    path.is_file()
        && matches!(
            kind_of_file(path),
            Ok(Some(InputKind::Ir | InputKind::Bitcode | InputKind::Mir))
        )
}
