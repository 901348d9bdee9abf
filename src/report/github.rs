//! GitHub Actions' workflow commands, which annotate a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::plain::details;
use super::{Report, counted, one_line, printable, text};
use crate::finding::Severity;

/// GitHub shows no more than this of one job's annotations.
const MAX_ANNOTATIONS: usize = 50;

pub(super) fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let shown = report
        .findings
        .iter()
        .filter(|finding| verbose || finding.severity > Severity::Note);
    let findings = shown.map(|finding| {
        (
            finding.severity,
            &finding.file,
            finding.line,
            finding.rule.as_str(),
            details(finding),
        )
    });
    let failed = report.failed.iter().map(|job| {
        (
            Severity::Error,
            &job.file,
            job.line,
            "failed job",
            printable(&job.message),
        )
    });
    let mut annotations: Vec<_> = findings.chain(failed).collect();
    annotations.sort_by_key(|(severity, ..)| Reverse(*severity));
    let limit = if verbose { usize::MAX } else { MAX_ANNOTATIONS };
    for (severity, file, line, title, message) in annotations.iter().take(limit) {
        let command = if *severity == Severity::Note {
            "notice"
        } else {
            severity.name()
        };
        let file = property(file.strip_prefix("./").unwrap_or(file));
        writeln!(
            out,
            "::{command} file={file},line={},title=wavediff {}::{}",
            line.unwrap_or(1),
            property(title),
            data(message)
        )?;
    }
    if let Some(more @ 1..) = annotations.len().checked_sub(limit) {
        writeln!(
            out,
            "... and {} (--verbose lists all)",
            counted(more as u64, "more annotation")
        )?;
    }
    for problem in report.problems() {
        writeln!(out, "::error title=wavediff::{}", data(&problem))?;
    }
    text::write_summary(report, verbose, out)
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&one_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
