//! A finding as uncoloured text, for the formats that embed it.

use super::{one_line, printable};
use crate::finding::{Bug, Cure, Finding, Side};

/// What to call a known bug: with its status, unless LLVM's maintainers have acknowledged it.
pub fn bug_title(name: &str) -> String {
    match Bug::named(name) {
        Some(bug) if !bug.is_llvms() => format!("known fault ({})", bug.status.words()),
        Some(bug) if !bug.is_confirmed() => {
            format!("known LLVM bug ({})", bug.status.words())
        }
        _ => "known LLVM bug".to_owned(),
    }
}

/// Of the lines of the findings that stand under another.
pub(super) const MAX_LINES_LISTED: usize = 8;

/// A sentence on the findings that stand under this one, if there are any.
pub(super) fn shared_cure(finding: &Finding, most_lines: usize) -> Option<String> {
    let more = Some(finding.also.len()).filter(|count| *count > 0)?;
    let opening = match &finding.cure {
        Some(Cure { before_line, wait }) => {
            format!("{wait} before line {before_line} cures this and {more} more")
        }
        None => format!("{more} more here break the same rule"),
    };
    let marked = |other: &Finding| {
        other
            .excerpt
            .iter()
            .find(|it| it.primary)
            .map(|it| it.number)
    };
    let lines = std::collections::BTreeSet::from_iter(finding.also.iter().filter_map(marked));
    let mut listed: Vec<_> = lines.iter().take(most_lines).map(u32::to_string).collect();
    listed.extend((lines.len() > most_lines).then(|| "...".to_owned()));
    Some(format!(
        "{opening}, at {} {}",
        if lines.len() == 1 { "line" } else { "lines" },
        listed.join(", ")
    ))
}

/// The message with its function and GPU, on one line.
pub(super) fn headline(finding: &Finding) -> String {
    let function = finding
        .function
        .as_ref()
        .map(|function| format!(" in `{function}`"));
    let cpu = finding.cpu.as_ref().map(|cpu| format!(" for {cpu}"));
    let member = finding.member.as_ref().map(|name| format!(" of {name}"));
    let place: String = function.into_iter().chain(member).chain(cpu).collect();
    let place = if place.is_empty() {
        place
    } else {
        format!(" ({})", place.trim_start())
    };
    one_line(&format!("{}{place}", finding.message))
}

/// The headline, then all that backs it.
pub(super) fn details(finding: &Finding) -> String {
    let mut lines = Vec::new();
    for line in finding
        .excerpt
        .iter()
        .filter_map(|line| Some((line.text.trim(), line.label.as_ref()?)))
    {
        lines.push(format!("  {}  <- {}", line.0, line.1));
    }
    lines.extend(finding.diff.iter().map(|line| match line.side {
        Side::Both => format!("           {}", line.text),
        Side::Wavediff => format!("- wavediff {}", line.text),
        Side::Llvm => format!("+ LLVM     {}", line.text),
    }));
    lines.extend(finding.notes.iter().cloned());
    lines.extend(shared_cure(finding, MAX_LINES_LISTED));
    lines.extend(
        finding
            .known_bug
            .iter()
            .map(|name| format!("{}: {name}", bug_title(name))),
    );
    lines.push(format!("replay: {}", one_line(&finding.replay)));
    format!("{}\n{}", headline(finding), printable(&lines.join("\n")))
}
