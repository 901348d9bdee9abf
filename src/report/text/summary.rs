//! The closing lines: first what was covered and what was not, then what was found.

use std::cmp::Reverse;
use std::io::{self, Write};

use indicatif::HumanCount;

use super::{BOLD, counted, style_of};
use crate::checks::values::RunTotals;
use crate::finding::{Severity, is_unread_function};
use crate::report::{Report, coverage, one_line};

pub fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let summary = &report.summary;
    let (functions, jobs) = (
        counted(summary.functions, "function"),
        counted(summary.jobs, "job"),
    );
    writeln!(
        out,
        "{BOLD}Checked{BOLD:#} {functions} in {jobs} from {}.",
        counted(summary.files, "file")
    )?;

    if let Some(gaps) = report.gaps() {
        let has_more = summary.skipped + summary.passed_over > 0 && !verbose;
        let hint = if has_more {
            " --verbose lists them."
        } else {
            ""
        };
        writeln!(out, "{gaps}{hint}")?;
    }
    if summary.repeats > 0 {
        let inputs = counted(summary.repeats, "input");
        writeln!(
            out,
            "Reported once: the code that {inputs} had in common with others."
        )?;
    }
    write_rows(report, out)?;
    write_runs(&report.runs, verbose, out)?;
    for limit in report.limits() {
        writeln!(out, "{limit}")?;
    }
    write_tally(report, verbose, out)?;
    if !report.stale.is_empty() {
        let lines = counted(report.stale.len() as u64, "stale line");
        writeln!(
            out,
            "The baseline has {lines}, which --update-baseline removes."
        )?;
    }
    if let Some(shard) = &report.shard {
        writeln!(out, "This is shard {} of {}.", shard.index, shard.count)?;
    }
    if report.findings.iter().any(is_unread_function) {
        writeln!(
            out,
            "A function that could not be read fails the run, until --allow unchecked or a baseline accepts it."
        )?;
    }
    for problem in report.problems() {
        writeln!(out, "{problem}")?;
    }
    Ok(())
}

fn write_rows(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (pass, counts) in &report.passes {
        let verdicts = [
            (counts.matching, "match"),
            (counts.equivalent, "equivalent"),
            (counts.differs, "differ"),
            (counts.unchecked, "unchecked"),
        ];
        writeln!(out, "{}", row(pass.name(), verdicts))?;
    }
    for (check, counts) in &report.checks {
        writeln!(out, "{}", row(check.name(), coverage::verdicts(counts)))?;
    }
    Ok(())
}

fn write_runs(runs: &RunTotals, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    if let Some(percent) = (100 * runs.blocks_reached).checked_div(runs.blocks) {
        let (trials, values) = (
            counted(runs.trials, "trial"),
            counted(runs.compared, "value"),
        );
        writeln!(
            out,
            "Values are tested, not proved: {trials} compared {values}, and reached {percent}% of the blocks."
        )?;
    }
    let mut reasons: Vec<_> = runs.not_run.iter().collect();
    reasons.sort_by_key(|(_, count)| Reverse(**count));
    for (reason, count) in reasons.iter().take(if verbose { usize::MAX } else { 1 }) {
        let hint = if reasons.len() > 1 && !verbose {
            " --verbose lists the other reasons."
        } else {
            ""
        };
        writeln!(
            out,
            "{} not run: {}.{hint}",
            counted(**count, "function"),
            one_line(reason)
        )?;
    }
    Ok(())
}

fn write_tally(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let summary = &report.summary;
    let tally = |count, severity: Severity| {
        let style = if count > 0 {
            style_of(severity)
        } else {
            anstyle::Style::new()
        };
        format!("{style}{}{style:#}", counted(count, severity.name()))
    };
    let (errors, warnings) = (
        tally(summary.errors, Severity::Error),
        tally(summary.warnings, Severity::Warning),
    );
    write!(
        out,
        "{errors}, {warnings}, {}",
        tally(summary.notes, Severity::Note)
    )?;
    if summary.notes > 0 && !verbose {
        write!(out, " (--verbose shows notes)")?;
    }
    if summary.omitted_notes > 0 {
        write!(
            out,
            "; {} beyond --max-notes",
            counted(summary.omitted_notes, "note")
        )?;
    }
    if summary.allowed > 0 {
        write!(out, "; {} allowed", HumanCount(summary.allowed))?;
    }
    if summary.baselined > 0 {
        write!(out, "; {} in the baseline", HumanCount(summary.baselined))?;
    }
    writeln!(out, ".")
}

/// A line of the table of passes and checks.
pub fn row(title: &str, counts: [(u64, &str); 4]) -> String {
    let parts = counts.into_iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts
        .map(|(count, verdict)| format!("{} {verdict}", HumanCount(count)))
        .collect();
    if parts.is_empty() {
        format!("  {title:13} nothing to check")
    } else {
        format!("  {title:13} {}", parts.join(", "))
    }
}
