//! Adds up the verdicts of all cases.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::change::{Change, Class};
use super::groups::Groups;
use super::pair::{Verdict, is_unsafe};
use super::result::{Changed, Entry, Summary, Triage};
use super::{Cases, Judged, Options, totals, unjudged};
use crate::checks::{Check, CheckCounts};
use crate::driver::{Unreadable, shell_word};
use crate::finding::{Finding, LLVM_CRASH};

const SCHEMA: u32 = 1;

pub struct Collector {
    triage: Triage,
    groups: Groups,
}

impl Collector {
    pub fn new(options: &Options, cases: &Cases) -> Collector {
        let triage = Triage {
            schema: SCHEMA,
            old: options.old.label(),
            new: options.new.label(),
            assembly_only: options.is_quick,
            summary: Summary {
                files: cases.files,
                skipped: cases.skipped.len(),
                passed_over: cases.passed_over.len(),
                ..Summary::default()
            },
            checks: options
                .checks
                .iter()
                .map(|check| (*check, CheckCounts::default()))
                .collect(),
            changed: Changed::default(),
            unjudged: BTreeMap::new(),
            not_checked: Vec::new(),
            classes: Class::ALL.map(|class| (class, 0)).into(),
            groups: Vec::new(),
            totals: totals::empty(),
            findings: Vec::new(),
            functions: Vec::new(),
            skipped: cases.skipped.clone(),
            passed_over: cases.passed_over.clone(),
            unmatched_functions: options.functions.clone(),
            interrupted: false,
        };
        Collector {
            triage,
            groups: Groups::default(),
        }
    }

    pub fn add_unreadable(&mut self, input: Unreadable) {
        let change =
            Change::new(Class::CouldNotCompare, "the file cannot be read").because(input.reason);
        let verdicts = vec![Verdict::without_code(None, change)];
        self.add(Judged {
            file: input.file,
            has_failed: true,
            verdicts,
            ..Judged::default()
        });
    }

    pub fn add(&mut self, mut case: Judged) {
        self.triage.summary.jobs += 1;
        self.triage.summary.failed += usize::from(case.has_failed);
        for verdict in std::mem::take(&mut case.verdicts) {
            self.count(&case, &verdict);
            if verdict.class != Class::Unchanged {
                self.list(&case, verdict);
            }
        }
    }

    fn count(&mut self, case: &Judged, verdict: &Verdict) {
        let summary = &mut self.triage.summary;
        summary.regressions += usize::from(verdict.class.is_regression());
        summary.uncompared +=
            usize::from(verdict.class == Class::CouldNotCompare && !verdict.is_refused_by_both);
        let Some(function) = &verdict.function else {
            summary.jobs_not_compared += usize::from(verdict.class == Class::CouldNotCompare);
            return;
        };
        self.triage
            .unmatched_functions
            .retain(|name| name != function);
        // A function that only the old side has got no verdicts.
        let values = if verdict.proofs.is_empty() {
            None
        } else {
            verdict.values
        };
        let outcomes = verdict
            .proofs
            .iter()
            .copied()
            .chain(values.map(|values| (Check::Values, values)));
        for (check, outcome) in outcomes {
            if let Some(counts) = self.triage.checks.get_mut(&check) {
                counts.count(outcome);
            }
        }
        summary.functions += 1;
        *self.triage.classes.entry(verdict.class).or_default() += 1;
        if let Some(pair) = &verdict.pair {
            summary.waits_changed += usize::from(!pair.wait_changes.is_empty());
            summary.isolated += usize::from(pair.isolated.is_some());
            summary.still_unsafe += usize::from(is_unsafe(&pair.old) && is_unsafe(&pair.new));
            totals::add(&mut self.triage.totals, &case.file, &pair.old, &pair.new);
        }
    }

    /// Counts a changed function. If it stays unjudged, this gives the reason.
    fn settle(&mut self, verdict: &Verdict) -> Option<String> {
        verdict.function.as_ref()?;
        // With no code on one side nothing is known to have changed. It counts as not compared.
        if verdict.class == Class::CouldNotCompare && verdict.proofs.is_empty() {
            return None;
        }
        let changed = &mut self.triage.changed;
        if verdict.class.is_regression() {
            changed.regressed += 1;
        } else if verdict.class == Class::NewlyFixed && !unjudged::may_hide_a_wrong_value(verdict) {
            changed.fixed += 1;
        } else if let Some(reason) = unjudged::reason(verdict, &self.triage.checks) {
            changed.unjudged += 1;
            *self.triage.unjudged.entry(reason.clone()).or_default() += 1;
            return Some(reason);
        } else {
            changed.judged += 1;
        }
        None
    }

    fn list(&mut self, case: &Judged, verdict: Verdict) {
        let unjudged = self.settle(&verdict);
        let only = verdict
            .function
            .as_ref()
            .map(|name| format!(" {}", shell_word(&format!("--function={name}"))));
        let telling = verdict
            .changes
            .iter()
            .find(|change| change.cause.class == verdict.class);
        let entry = Entry {
            file: case.file.clone(),
            function: verdict.function,
            cpu: verdict.cpu.or_else(|| case.cpu.clone()),
            run_line: case.run_line,
            class: verdict.class,
            waits_changed: verdict
                .pair
                .as_ref()
                .is_some_and(|pair| !pair.wait_changes.is_empty()),
            message: telling.and_then(|change| change.detail.clone()),
            unjudged,
            replay: format!("{}{}", case.replay, only.unwrap_or_default()),
        };
        let crash = match &entry.message {
            Some(why) if entry.class == Class::NewlyCrashes => Some(LLVM_CRASH.finding(why)),
            _ => None,
        };
        let hazards = verdict
            .changes
            .iter()
            .filter_map(|change| change.hazard.as_deref().cloned());
        self.triage
            .findings
            .extend(hazards.chain(crash).map(|finding| Finding {
                file: entry.file.clone(),
                function: entry.function.clone(),
                cpu: entry.cpu.clone(),
                replay: entry.replay.clone(),
                ..finding
            }));
        let pair = verdict.pair.map(Rc::new);
        for change in verdict.changes {
            self.groups
                .add(self.triage.functions.len(), change, pair.as_ref());
        }
        self.triage.functions.push(entry);
    }

    pub fn finish(mut self, not_run: usize, interrupted: bool) -> Triage {
        self.triage.summary.not_run = not_run;
        Triage {
            interrupted,
            groups: self.groups.finish(&self.triage.functions),
            ..self.triage
        }
    }
}
