//! What a run did not check, in the words that every format uses.

use super::{Report, counted, one_line};
use crate::checks::{Check, CheckCounts};

/// The cells of a check's row.
pub(super) fn verdicts(counts: &CheckCounts) -> [(u64, &'static str); 4] {
    [
        (counts.passed, "passed"),
        (counts.failed, "failed"),
        (counts.unproved, "unproved"),
        (counts.unchecked, "unchecked"),
    ]
}

/// Sentences on the questions that were not asked: for want of IR, or by choice.
pub(super) fn limits(checks: &[Check], functions_without_ir: u64) -> Vec<String> {
    let mut sentences = Vec::new();
    let unseen: Vec<_> = checks
        .iter()
        .filter_map(|check| check.needs_ir_for())
        .collect();
    if functions_without_ir > 0 && !unseen.is_empty() {
        let functions = counted(functions_without_ir, "function");
        sentences.push(format!(
            "No IR for {functions}: {} were not checked.",
            listed(&unseen)
        ));
    }
    let left_out = Check::all().iter().filter(|check| !checks.contains(check));
    let left_out: Vec<_> = left_out.map(|check| check.name()).collect();
    if !left_out.is_empty() {
        sentences.push(format!("This run left out {}.", listed(&left_out)));
    }
    sentences
}

/// `a, b and c`
fn listed(words: &[&str]) -> String {
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

pub fn no_such_function(name: &str) -> String {
    format!("No function is named `{}`.", one_line(name))
}

impl Report {
    pub(super) fn limits(&self) -> Vec<String> {
        let checks: Vec<_> = self.checks.keys().copied().collect();
        limits(&checks, self.summary.without_ir)
    }

    /// A sentence on the parts of the input that got no verdict, if there are any.
    pub(super) fn gaps(&self) -> Option<String> {
        let summary = &self.summary;
        let options = self.skipped.iter().filter(|it| it.line == 0).count() as u64;
        let unpredicted = self.passes.values().map(|counts| counts.unchecked).sum();
        let gaps = [
            (summary.not_run, "job", "not run after the interrupt"),
            (summary.failed, "job", "failed"),
            (
                summary.skipped.saturating_sub(options),
                "RUN line",
                "skipped",
            ),
            (options, "compiler option", "left out"),
            (summary.passed_over, "file", "passed over"),
            (self.checker.unchecked, "function", "unchecked"),
            (unpredicted, "prediction", "not made"),
        ];
        let gaps: Vec<_> = gaps
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, fate)| format!("{} {fate}", counted(*count, noun)))
            .collect();
        (!gaps.is_empty()).then(|| format!("Not covered: {}.", gaps.join(", ")))
    }

    /// Sentences on what fails the run, though no finding or failed job shows it.
    pub(super) fn problems(&self) -> Vec<String> {
        let summary = &self.summary;
        let missing = self.missing_functions().iter();
        let mut problems: Vec<_> = missing.map(|name| no_such_function(name)).collect();
        if summary.not_run > 0 {
            problems.push("The run was interrupted.".to_owned());
        } else if self.checked_nothing() && summary.failed == 0 && summary.errors == 0 {
            problems.push("Nothing was checked: no input had a function to check.".to_owned());
        }
        problems
    }
}
