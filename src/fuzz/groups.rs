//! Findings by cause. Each group keeps one test in the output folder, from the moment it is found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::driver::{FailureKind, Input, Job, Outcome, Settings, file};
use crate::finding::Finding;
use crate::isa::Opcode;
use crate::llvm::Flags;
use crate::llvm::isolate::is_interrupted;
use crate::reduce::{self, Case, Cause, Reducer, Symptom, lit, signature};

/// Of the words of a cause that go into a file's name.
const MAX_NAME_WORDS: usize = 8;

#[derive(Serialize)]
pub struct Group {
    pub name: String,
    pub detail: String,
    pub programs: u64,
    pub gpus: BTreeSet<String>,
    /// The first program that showed it.
    pub first: u64,
    /// The shortest program that showed it, from which the test is made.
    pub example: u64,
    pub test: PathBuf,
    pub reduced: bool,
    /// For a wrong value that has been reduced, the pass after which the code is first wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// Why the reduction did not run to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<String>,
    #[serde(skip)]
    case: Case,
    /// How the job failed, if that is what the group is about.
    #[serde(skip)]
    failure: Option<FailureKind>,
}

pub struct Groups<'a> {
    folder: &'a Path,
    seed: u64,
    settings: &'a Settings,
    by_cause: BTreeMap<Cause, Group>,
}

impl<'a> Groups<'a> {
    pub fn new(folder: &'a Path, seed: u64, settings: &'a Settings) -> Result<Self> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        Ok(Groups {
            folder,
            seed,
            settings,
            by_cause: BTreeMap::new(),
        })
    }

    pub fn count(&self) -> usize {
        self.by_cause.len()
    }

    /// Takes the findings of one program.
    pub fn add(&mut self, index: u64, job: &Job, symptoms: Vec<Symptom>) -> Result<()> {
        let first_of_each: BTreeMap<_, _> = symptoms
            .into_iter()
            .rev()
            .map(|symptom| (first_cause(&symptom.finding, job), symptom))
            .collect();
        for (cause, Symptom { finding, failure }) in first_of_each {
            let case = Case::new(job, finding)?;
            if !self.by_cause.contains_key(&cause) {
                let group = Group {
                    name: cause.name.clone(),
                    detail: cause.detail.clone(),
                    programs: 0,
                    gpus: BTreeSet::new(),
                    first: index,
                    example: index,
                    test: self.fresh_path(&cause),
                    reduced: false,
                    pass: None,
                    cut_short: None,
                    case: case.clone(),
                    failure,
                };
                self.by_cause.insert(cause.clone(), group);
            }
            let group = self.by_cause.get_mut(&cause).expect("it was just made");
            group.programs += 1;
            group.gpus.extend(job.flags.cpu.clone());
            let rank = |case: &Case| (std::cmp::Reverse(case.finding.severity), case.text.len());
            if group.programs == 1 || rank(&case) < rank(&group.case) {
                (group.example, group.case) = (index, case);
                group.save(self.seed, self.settings)?;
            }
        }
        Ok(())
    }

    fn fresh_path(&self, cause: &Cause) -> PathBuf {
        let words = cause
            .detail
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let stem = words
            .take(MAX_NAME_WORDS)
            .fold(cause.name.clone(), |stem, word| format!("{stem}-{word}"));
        let names =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let mut paths = names.map(|name| self.folder.join(name.to_lowercase() + ".ll"));
        // An earlier hunt's test for the same cause gives way, and a file of the user's does not.
        let is_free = |path: &PathBuf| {
            let is_ours =
                || std::fs::read_to_string(path).is_ok_and(|text| lit::is_written_by_us(&text));
            self.by_cause.values().all(|group| group.test != *path) && (!path.exists() || is_ours())
        };
        paths.find(is_free).expect("numbers do not run out")
    }

    /// Reduces `workers` groups at a time, and calls `done` after each.
    pub fn reduce(
        &mut self,
        reducer: &Reducer,
        workers: usize,
        done: impl Fn() + Sync,
    ) -> Result<()> {
        let (seed, settings) = (self.seed, self.settings);
        let queue = Mutex::new(self.by_cause.values_mut());
        let next = || queue.lock().ok()?.next();
        let work = || -> Result<()> {
            while !is_interrupted()
                && let Some(group) = next()
            {
                if reduce::is_reducible(&group.case.finding, group.failure) {
                    let reduced = reducer.reduce(group.case.clone(), |_| {})?;
                    (group.case, group.cut_short, group.reduced) =
                        (reduced.case, reduced.cut_short, true);
                    group.save(seed, settings)?;
                    if is_wrong_value(&group.case.finding) {
                        group.pass = signature::blamed_pass(&group.case, settings, reducer.timeout);
                    }
                }
                done();
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("a reduction does not panic"))
        })
    }

    /// Gives each reduced wrong value its signature for a cause, so that one bug is one group.
    pub fn merge_alike(&mut self) -> Result<()> {
        let mut groups = Vec::new();
        for (cause, group) in std::mem::take(&mut self.by_cause) {
            if group.reduced && is_wrong_value(&group.case.finding) {
                groups.push(group);
            } else {
                self.by_cause.insert(cause, group);
            }
        }
        groups.sort_by_key(|group| group.case.text.len());
        for group in &groups {
            std::fs::remove_file(&group.test)
                .with_context(|| format!("cannot remove {}", group.test.display()))?;
        }
        for mut group in groups {
            let pass = group.pass.as_deref().unwrap_or("no pass");
            let selector = selector(&group.case.flags);
            group.detail = format!(
                "{} in {selector}, {pass}",
                signature::form(&group.case.text)
            );
            let cause = Cause {
                name: group.name.clone(),
                detail: group.detail.clone(),
            };
            if let Some(kept) = self.by_cause.get_mut(&cause) {
                kept.programs += group.programs;
                kept.gpus.append(&mut group.gpus);
                kept.first = kept.first.min(group.first);
                continue;
            }
            group.test = self.fresh_path(&cause);
            group.save(self.seed, self.settings)?;
            self.by_cause.insert(cause, group);
        }
        Ok(())
    }

    pub fn into_list(self) -> Vec<Group> {
        self.by_cause.into_values().collect()
    }
}

fn is_wrong_value(finding: &Finding) -> bool {
    finding.witness.is_some() && finding.known_bug.is_none()
}

pub fn selector(flags: &Flags) -> &'static str {
    if flags.global_isel {
        "global-isel"
    } else {
        "selection-dag"
    }
}

/// Until it is reduced, a wrong value goes by the instruction at which it seems to go astray.
fn first_cause(finding: &Finding, job: &Job) -> Cause {
    let mut cause = Cause::of(finding);
    if is_wrong_value(finding) {
        let marked = finding.excerpt.iter().find(|line| line.primary);
        let opcode = marked.and_then(|line| Opcode::first_in(&line.text));
        let mnemonic = opcode.map_or("", |opcode| opcode.mnemonic);
        cause.detail = format!("{mnemonic} in {}", selector(&job.flags));
    }
    cause
}

impl Group {
    /// Its test as a job, with the finding that the test is there for.
    pub fn as_job(&self, seed: u64, settings: &Settings) -> (Job, Outcome) {
        let job = Job {
            input: Input::File(self.test.clone().into()),
            flags: self.case.flags.clone(),
            run_line: None,
            object: None,
            build: Default::default(),
        };
        let (finding, mut outcome) = (self.case.finding.clone(), Outcome::default());
        if let Some(kind) = self.failure {
            outcome = Outcome::of_failure(kind, finding.message);
        } else {
            let lines = crate::syntax::mir::definition_lines(&self.text(seed, settings));
            let line = finding
                .function
                .as_ref()
                .and_then(|function| lines.get(function).copied());
            outcome.findings.push(Finding { line, ..finding });
        }
        outcome.label_findings(&job, settings);
        (job, outcome)
    }

    fn text(&self, seed: u64, settings: &Settings) -> String {
        let origin = lit::Origin::Generated {
            program: self.example,
            seed,
        };
        lit::write(&self.case, settings, &self.test.to_string_lossy(), origin)
    }

    fn save(&self, seed: u64, settings: &Settings) -> Result<()> {
        file::replace(&self.test, self.text(seed, settings).as_bytes())
            .with_context(|| format!("cannot write {}", self.test.display()))
    }
}
