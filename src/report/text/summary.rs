//! The closing lines: first what was covered and what was not, then what was found.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::{BOLD, counted, style_of};
use crate::finding::Severity;
use crate::report::Report;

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

    let unchecked = report
        .findings
        .iter()
        .filter(|finding| finding.rule == crate::check::UNCHECKED.id)
        .count() as u64;
    let gaps = [
        (summary.not_run, "job", "not run after the interrupt"),
        (summary.failed, "job", "failed"),
        (summary.skipped, "RUN line", "skipped"),
        (unchecked, "result", "unchecked"),
    ];
    let gaps: Vec<_> = gaps
        .iter()
        .filter(|gap| gap.0 > 0)
        .map(|(count, noun, fate)| format!("{} {fate}", counted(*count, noun)))
        .collect();
    if !gaps.is_empty() {
        let hint = if summary.skipped > 0 && !verbose {
            " (--verbose says why)"
        } else {
            ""
        };
        writeln!(out, "{BOLD}Not covered:{BOLD:#} {}{hint}.", gaps.join(", "))?;
    }

    for (pass, counts) in &report.passes {
        let (matching, differs) = ((counts.matching, "match"), (counts.differs, "differ"));
        write_row(
            pass.name(),
            [
                matching,
                (counts.equivalent, "equivalent"),
                differs,
                (counts.unchecked, "unchecked"),
            ],
            out,
        )?;
    }
    let checker = report.checker;
    let proved = [
        (checker.safe, "safe"),
        (checker.hazardous, "unsafe"),
        (checker.unproved, "unproved"),
    ];
    write_row(
        "checker",
        proved.into_iter().chain([(checker.unchecked, "unchecked")]),
        out,
    )?;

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
    if summary.allowed > 0 {
        write!(out, "; {} allowed", HumanCount(summary.allowed))?;
    }
    if summary.baselined > 0 {
        write!(out, "; {} in the baseline", HumanCount(summary.baselined))?;
    }
    writeln!(out, ".")?;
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
    if report.checked_nothing() && summary.failed == 0 && summary.errors == 0 {
        writeln!(
            out,
            "Nothing was checked: no input had a function to check."
        )?;
    }
    Ok(())
}

fn write_row<'a>(
    title: &str,
    counts: impl IntoIterator<Item = (u64, &'a str)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let parts = counts.into_iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts
        .map(|(count, verdict)| format!("{} {verdict}", HumanCount(count)))
        .collect();
    writeln!(
        out,
        "  {title:13} {}",
        if parts.is_empty() {
            "nothing to check".to_owned()
        } else {
            parts.join(", ")
        }
    )
}
