//! GitHub Actions' workflow commands, which annotate a pull request.

use std::io::{self, Write};

use super::grouping::by_cause;
use super::plain::{details, headline};
use super::{Report, counted, one_line, printable, text};
use crate::finding::Severity;

/// GitHub shows no more than this of one step's errors, of its warnings, and of its notices.
const MAX_OF_A_KIND: usize = 10;

struct Annotation<'a> {
    /// A file, a line in it, and what to call the annotation.
    place: Option<(&'a str, Option<u32>, &'a str)>,
    headline: String,
    message: String,
}

pub(super) fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut left_out = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let command = match severity {
            Severity::Note if !verbose => continue,
            Severity::Note => "notice",
            other => other.name(),
        };
        let mut annotations = annotations(report, severity);
        left_out.extend(annotations.drain(annotations.len().min(MAX_OF_A_KIND)..));
        for Annotation { place, message, .. } in annotations {
            let properties = match place {
                Some((file, line, title)) => format!(
                    "file={},line={},title=wavediff {}",
                    property(file.strip_prefix("./").unwrap_or(file)),
                    line.unwrap_or(1),
                    property(title)
                ),
                None => "title=wavediff".to_owned(),
            };
            writeln!(out, "::{command} {properties}::{}", data(&message))?;
        }
    }
    if verbose {
        for annotation in &left_out {
            let (file, line, title) = annotation.place.unwrap_or_default();
            let (line, headline) = (line.unwrap_or(1), &annotation.headline);
            let text = one_line(&format!("{file}:{line}: {title}: {headline}"));
            writeln!(out, "also: {text}")?;
        }
    } else if !left_out.is_empty() {
        let more = counted(left_out.len() as u64, "more annotation");
        writeln!(out, "... and {more} (--verbose lists all)")?;
    }
    text::write_summary(report, verbose, out)
}

/// Only the first few are shown, so each cause has its turn before any has a second.
fn annotations(report: &Report, severity: Severity) -> Vec<Annotation<'_>> {
    let (mut problems, mut failed) = (Vec::new(), &[][..]);
    if severity == Severity::Error {
        (problems, failed) = (report.problems(), &report.failed);
    }
    let problems = problems.into_iter().map(|message| Annotation {
        place: None,
        headline: message.clone(),
        message,
    });
    let own = report.findings.iter().filter(|it| it.severity == severity);
    let groups = by_cause(&own.collect::<Vec<_>>());
    let firsts = groups.iter().map(|group| group[0]);
    let others = groups.iter().flat_map(|group| group[1..].iter().copied());
    let findings = firsts.chain(others).map(|finding| Annotation {
        place: Some((&finding.file, finding.line, &finding.rule)),
        headline: headline(finding),
        message: details(finding),
    });
    let failed = failed.iter().map(|job| Annotation {
        place: Some((&job.file, job.line, "failed job")),
        headline: job.message.lines().next().unwrap_or_default().to_owned(),
        message: printable(&job.message),
    });
    problems.chain(findings).chain(failed).collect()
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
