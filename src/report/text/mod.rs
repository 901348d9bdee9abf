//! The report for people: the findings, what failed, and a summary that starts with the coverage.

mod diagnostic;
mod summary;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub(super) use summary::write as write_summary;

use super::Report;
use super::baseline::Entry;
use crate::finding::{Finding, Severity};

const BOLD: Style = Style::new().bold();
/// Without `--verbose`, of the findings of each severity and of the failed jobs.
const MAX_LISTED: usize = 20;

fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::BrightRed.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Note => AnsiColor::BrightGreen.on_default().bold(),
    }
}

/// `3 files`, `1,204 jobs`, `1 function`
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Keeps the control characters in a name or a message from acting on a terminal or breaking XML.
pub fn printable(text: &str) -> String {
    let shown = |c: char| {
        if (c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')) && c != '\n' && c != '\t' {
            c.escape_default().collect()
        } else {
            c.to_string()
        }
    };
    text.chars().map(shown).collect()
}

pub(super) fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let limit = if verbose { usize::MAX } else { MAX_LISTED };
    let severities = [Severity::Note, Severity::Warning, Severity::Error];
    // Notes would bury what matters, so they are only counted. Errors come last, next to the summary.
    for severity in severities
        .into_iter()
        .filter(|severity| verbose || *severity != Severity::Note)
    {
        let findings: Vec<_> = report
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .collect();
        write_findings(&findings, verbose, out)?;
    }
    let failed = style_of(Severity::Error);
    for job in report.failed.iter().take(limit) {
        let line = job.line.map(|line| format!(":{line}")).unwrap_or_default();
        let cpu = job
            .cpu
            .as_ref()
            .map(|cpu| format!(" ({cpu})"))
            .unwrap_or_default();
        let text = printable(&format!("{}{line}{cpu}: {}", job.file, job.message));
        writeln!(
            out,
            "{failed}failed{failed:#}: {}",
            text.lines()
                .take(limit.min(6))
                .collect::<Vec<_>>()
                .join("\n    ")
        )?;
    }
    write_remainder(report.failed.len(), limit, "failed job", out)?;
    for line in report.skipped.iter().filter(|_| verbose) {
        writeln!(
            out,
            "{BOLD}skipped{BOLD:#}: {}",
            printable(&format!("{}:{}: {}", line.file, line.line, line.reason))
        )?;
    }
    for Entry { key, .. } in report.stale.iter().take(limit) {
        let function = key
            .function
            .as_ref()
            .map(|function| format!(" in `{function}`"))
            .unwrap_or_default();
        let place = format!("{} {}", key.file, key.flags);
        writeln!(
            out,
            "{BOLD}stale{BOLD:#}: {}",
            printable(&format!("{}: {}{function}", place.trim_end(), key.rule))
        )?;
    }
    write_remainder(report.stale.len(), limit, "stale line", out)?;
    if !report.failed.is_empty() || !report.stale.is_empty() {
        writeln!(out)?;
    }
    summary::write(report, verbose, out)
}

/// Prints findings in order, but those of one known bug as a single group.
pub fn write_findings(findings: &[&Finding], verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut group_of_bug = rustc_hash::FxHashMap::default();
    for finding in findings {
        let fresh = groups.len();
        match finding
            .known_bug
            .as_ref()
            .map_or(fresh, |bug| *group_of_bug.entry(bug).or_insert(fresh))
        {
            index if index == fresh => groups.push(vec![finding]),
            index => groups[index].push(finding),
        }
    }
    let limit = if verbose { usize::MAX } else { MAX_LISTED };
    groups
        .iter()
        .take(limit)
        .try_for_each(|group| diagnostic::write(group, verbose, out))?;
    let unlisted: usize = groups.iter().skip(limit).map(Vec::len).sum();
    write_remainder(
        unlisted,
        0,
        findings
            .first()
            .map_or("", |finding| finding.severity.name()),
        out,
    )
}

fn write_remainder(total: usize, listed: usize, noun: &str, out: &mut dyn Write) -> io::Result<()> {
    match total.saturating_sub(listed) {
        0 => Ok(()),
        more => {
            writeln!(
                out,
                "... and {} (--verbose lists all)\n",
                counted(more as u64, &format!("more {noun}"))
            )
        }
    }
}
