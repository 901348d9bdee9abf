//! The report for people: the findings, what failed, and a summary that starts with the coverage.

mod diagnostic;
mod summary;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub(super) use summary::{row, write as write_summary};

use super::grouping::by_cause;
use super::key::Entry;
use super::{Report, continued, one_line};
use crate::finding::{Finding, Severity};

const BOLD: Style = Style::new().bold();
/// Without `--verbose`, of the findings of each severity and of the failed jobs.
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_LINES: usize = 6;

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
        let place = one_line(&format!("{}{line}{cpu}", job.file));
        let message: Vec<_> = job.message.lines().take(MAX_MESSAGE_LINES).collect();
        writeln!(
            out,
            "{failed}failed{failed:#}: {place}: {}",
            continued(&message.join("\n"))
        )?;
    }
    write_remainder(report.failed.len(), limit, "failed job", out)?;
    if verbose {
        for line in &report.skipped {
            let text = one_line(&format!("{}:{}: {}", line.file, line.line, line.reason));
            writeln!(out, "{BOLD}skipped{BOLD:#}: {text}")?;
        }
        for repeat in &report.repeats {
            let text = one_line(&format!("{}: as {}", repeat.file, repeat.same_as));
            writeln!(out, "{BOLD}repeated{BOLD:#}: {text}")?;
        }
        for file in &report.passed_over {
            writeln!(out, "{BOLD}passed over{BOLD:#}: {}", one_line(file))?;
        }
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
            one_line(&format!("{}: {}{function}", place.trim_end(), key.rule))
        )?;
    }
    write_remainder(report.stale.len(), limit, "stale line", out)?;
    if !report.failed.is_empty() || !report.stale.is_empty() {
        writeln!(out)?;
    }
    summary::write(report, verbose, out)
}

/// Prints the most urgent findings first, and those of one cause as a single group.
pub fn write_findings(findings: &[&Finding], verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut groups = by_cause(findings);
    if verbose {
        // Only a known bug needs no second look at the code.
        let apart = |group: Vec<_>| match group[..] {
            [
                &Finding {
                    known_bug: None, ..
                },
                ..,
            ] => group.chunks(1).map(<[_]>::to_vec).collect(),
            _ => vec![group],
        };
        groups = groups.into_iter().flat_map(apart).collect();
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
