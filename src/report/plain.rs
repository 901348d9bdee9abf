//! A finding as uncoloured text, for the formats that embed it.

use super::{one_line, printable};
use crate::finding::{Bug, Finding, Side};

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

/// The message with its function and GPU, on one line.
pub(super) fn headline(finding: &Finding) -> String {
    let function = finding
        .function
        .as_ref()
        .map(|function| format!(" in `{function}`"));
    let cpu = finding.cpu.as_ref().map(|cpu| format!(" for {cpu}"));
    let place: String = function.into_iter().chain(cpu).collect();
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
    lines.extend(
        finding
            .known_bug
            .iter()
            .map(|name| format!("{}: {name}", bug_title(name))),
    );
    lines.push(format!("replay: {}", one_line(&finding.replay)));
    format!("{}\n{}", headline(finding), printable(&lines.join("\n")))
}
