//! The result of a triage, which is also its JSON format.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::Class;
use super::listing::Row;
use super::totals::Total;
use crate::checks::{Check, CheckCounts};
use crate::driver::Skipped;
use crate::finding::{Finding, Severity};

#[derive(Debug, Serialize)]
pub struct Triage {
    pub schema: u32,
    pub old: String,
    pub new: String,
    /// Nothing but assembly was judged, so the waits that fences need were not.
    pub assembly_only: bool,
    pub summary: Summary,
    /// The new side's functions.
    pub checks: BTreeMap<Check, CheckCounts>,
    pub changed: Changed,
    /// The unjudged functions, by their reasons.
    pub unjudged: BTreeMap<String, usize>,
    /// Sentences on what was not checked, for people who read the JSON.
    pub not_checked: Vec<String>,
    /// Functions.
    pub classes: BTreeMap<Class, usize>,
    /// By class, and within a class the largest first.
    pub groups: Vec<Group>,
    pub totals: Vec<Total>,
    /// The hazards and crashes that only the new side has.
    pub findings: Vec<Finding>,
    /// All but the unchanged.
    pub functions: Vec<Entry>,
    pub skipped: Vec<Skipped>,
    /// The files in folders that hold nothing to compare.
    pub passed_over: Vec<String>,
    /// The names given to `--function` that neither side has.
    pub unmatched_functions: Vec<String>,
    pub interrupted: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub files: u64,
    pub jobs: usize,
    pub functions: usize,
    /// RUN lines.
    pub skipped: usize,
    /// Jobs that gave no code on either side, and files that only the old side has.
    pub jobs_not_compared: usize,
    /// Inputs that cannot be read, and jobs that only the new side refuses.
    pub failed: usize,
    /// Functions and jobs that could not be compared, less the jobs that both compilers reject.
    pub uncompared: usize,
    /// Jobs that never started, because the run was interrupted.
    pub not_run: usize,
    pub passed_over: usize,
    pub regressions: usize,
    /// Functions, of any class.
    pub waits_changed: usize,
    /// Of those, the functions that were compiled again from the same MIR.
    pub isolated: usize,
    /// Functions with an error on both sides.
    pub still_unsafe: usize,
}

/// The functions whose code changed.
#[derive(Debug, Default, Serialize)]
pub struct Changed {
    pub regressed: usize,
    pub fixed: usize,
    /// The proofs hold, and a run shows the new code right, or equal to the old.
    pub judged: usize,
    pub unjudged: usize,
}

/// One function for one target, or a job without any.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub file: String,
    pub function: Option<String>,
    pub cpu: Option<String>,
    /// The line of the RUN line.
    pub run_line: Option<u32>,
    pub class: Class,
    pub waits_changed: bool,
    /// Why it could not be compared, or what its hazard is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Why it counts as unjudged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<String>,
    pub replay: String,
}

/// The functions that changed for one cause. A function with several causes is in several groups.
#[derive(Debug, Serialize)]
pub struct Group {
    pub class: Class,
    pub title: String,
    /// The counters, mnemonics or known bugs involved, commonest first.
    pub variants: Vec<String>,
    /// For new hazards, the first pass after which they are there, commonest first.
    pub passes: Vec<String>,
    pub functions: usize,
    pub files: usize,
    pub cpus: Vec<String>,
    /// Positions in `Triage::functions`.
    pub members: Vec<usize>,
    /// The shortest first.
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize)]
pub struct Example {
    /// A position in `Triage::functions`.
    pub member: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The code is what the two compilers made of the same MIR.
    pub is_isolated: bool,
    pub code: Vec<Row>,
}

impl Entry {
    /// Such as `k.ll: rotate (gfx942)`.
    pub fn place(&self) -> String {
        let function = self
            .function
            .as_ref()
            .map(|function| format!(": {function}"));
        let cpu = self.cpu.as_ref().map(|cpu| format!(" ({cpu})"));
        [Some(self.file.clone()), function, cpu]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Triage {
    pub fn count(&self, class: Class) -> usize {
        self.classes.get(&class).copied().unwrap_or(0)
    }

    pub fn compared(&self) -> usize {
        self.summary.functions - self.count(Class::CouldNotCompare) - self.count(Class::Added)
    }

    pub fn exit_status(&self, fail_on: Severity, allows_gaps: bool) -> u8 {
        let has = |class| self.groups.iter().any(|group| group.class == class);
        let is_worse = self.summary.regressions > 0
            || fail_on <= Severity::Warning && has(Class::NewlyUnproved)
            || fail_on == Severity::Note && has(Class::WaitsStronger);
        let is_incomplete = self.summary.failed > 0
            || self.summary.uncompared > 0 && !allows_gaps
            || self.interrupted
            || !self.unmatched_functions.is_empty()
            || self.summary.functions == 0
            || self.compared() == 0 && !allows_gaps;
        if is_worse {
            1
        } else if is_incomplete {
            2
        } else {
            0
        }
    }
}
