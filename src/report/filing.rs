//! A reduced finding as a report in Markdown, ready for LLVM's tracker.

use std::io::{self, Write};

use super::{one_line, printable, write_findings};
use crate::finding::{Bug, Finding};
use crate::reduce::Case;
use crate::reduce::survey::Presence;

/// By this line a later report knows that it may take an earlier one's place.
pub const SIGNATURE: &str = "Reduced and reported by wavediff. Nothing ran on a GPU.";

pub struct Filing<'a> {
    pub case: &'a Case,
    /// The lit test, and the name of its file.
    pub test: &'a str,
    pub name: &'a str,
    /// For a wrong value, the pass after which the code is first wrong.
    pub pass: Option<String>,
    /// Each compiler's release, the one that made the finding first.
    pub compilers: Vec<(String, Presence)>,
}

/// The fence is longer than any run of backticks in the text, which so stays text.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", printable(text.trim_end()))
}

fn cell(text: &str) -> String {
    format!("`{}`", one_line(text).replace(['`', '|'], "'"))
}

pub fn write(filing: &Filing, out: &mut dyn Write) -> io::Result<()> {
    let Filing {
        case,
        test,
        name,
        pass,
        compilers,
    } = filing;
    let finding = Finding {
        file: (*name).to_owned(),
        line: None,
        replay: String::new(),
        ..case.finding.clone()
    };
    let rule = crate::driver::rules().find(|rule| rule.id == finding.rule);
    let summary = rule.map_or("The compile fails.", |rule| rule.summary);
    writeln!(
        out,
        "# [AMDGPU] {}: {summary}\n",
        cell(finding.cpu.as_deref().unwrap_or("default GPU"))
    )?;

    let command = format!(
        "llc {} -o - {}",
        case.flags,
        crate::driver::shell_word(name)
    );
    writeln!(
        out,
        "## Command\n\n{}\n\n## Input\n\n{}\n",
        fenced("sh", &command),
        fenced("llvm", test)
    )?;

    let mut diagnostic = anstream::StripStream::new(Vec::new());
    write_findings(&[&finding], false, &mut diagnostic)?;
    let diagnostic = diagnostic.into_inner();
    let diagnostic = String::from_utf8_lossy(&diagnostic);
    let lines: Vec<_> = diagnostic
        .lines()
        .filter(|line| !line.contains("= replay:"))
        .collect();
    writeln!(
        out,
        "## What goes wrong\n\n{}\n",
        fenced("", &lines.join("\n"))
    )?;
    if let Some(witness) = &finding.witness {
        let [right, wrong] = [&witness.expected, &witness.found]
            .map(|bits| cell(bits.as_deref().unwrap_or("nothing")));
        writeln!(
            out,
            "In lane {}, the right result is {right}, and the code gives {wrong}.\n",
            witness.lane
        )?;
    }
    if let Some(pass) = pass {
        writeln!(
            out,
            "By `-opt-bisect-limit`, the fault comes with {}.\n",
            cell(pass)
        )?;
    }
    writeln!(out, "{}\n", source_of_rule(&finding))?;
    if let Some(report) = finding
        .known_bug
        .as_deref()
        .and_then(Bug::named)
        .and_then(|bug| bug.report)
    {
        writeln!(out, "This has been reported: {report}\n")?;
    }

    writeln!(out, "## Compilers\n\n| Compiler | Has it |\n|---|---|")?;
    for (release, presence) in compilers {
        let answer = match presence {
            Presence::Present => "yes".to_owned(),
            Presence::Absent => "no".to_owned(),
            Presence::Unknown(reason) => format!("unknown: {}", cell(reason)),
        };
        writeln!(out, "| {} | {answer} |", cell(release))?;
    }
    writeln!(out, "\n{SIGNATURE}")
}

fn source_of_rule(finding: &Finding) -> &'static str {
    use crate::checks::Check;
    if Check::Values.has_made(finding) {
        "The IR was interpreted by LLVM's language reference, and the code by AMD's ISA manuals and the calling convention of AMDGPUUsage."
    } else if Check::Spacing.has_made(finding) {
        "The note on sources says which of AMD's ISA manuals, LLVM's own hazard passes and Mesa's ACO ask for this distance."
    } else if finding.producer.is_none() {
        "wavediff's `docs/rules.md` states the rule."
    } else {
        "The rule is that of AMDGPUUsage's memory model, and of the chapters on data dependencies in AMD's ISA manuals."
    }
}
