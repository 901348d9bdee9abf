//! One finding, laid out like a rustc diagnostic.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{BOLD, counted, style_of};
use crate::finding::{Bug, Finding, Side};
use crate::report::plain::{MAX_LINES_LISTED, shared_cure};
use crate::report::{bug_title, continued, one_line, printable};

const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
/// Of the other places with the same cause, without `--verbose`.
const MAX_OTHER_PLACES: usize = 3;

fn place(finding: &Finding) -> String {
    let member = finding.member.as_ref().map(|name| format!("({name})"));
    let line = finding.line.map(|line| format!(":{line}"));
    let function = finding
        .function
        .as_ref()
        .map(|function| format!(" in `{function}`"));
    let cpu = finding.cpu.as_ref().map(|cpu| format!(" for {cpu}"));
    one_line(
        &[Some(finding.file.clone()), member, line, function, cpu]
            .into_iter()
            .flatten()
            .collect::<String>(),
    )
}

/// Shows the first finding of `group` in full, and where the others are.
pub(super) fn write(group: &[&Finding], verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let Some((finding, others)) = group.split_first() else {
        return Ok(());
    };
    let style = style_of(finding.severity);
    let width = finding
        .excerpt
        .iter()
        .map(|line| line.number.to_string().len())
        .max()
        .unwrap_or(1);
    let margin = " ".repeat(width);
    let (severity, rule, message) = (
        finding.severity.name(),
        one_line(&finding.rule),
        continued(&finding.message),
    );
    writeln!(
        out,
        "{style}{severity}[{rule}]{style:#}{BOLD}: {message}{BOLD:#}"
    )?;
    writeln!(out, "{margin}{GUTTER}-->{GUTTER:#} {}", place(finding))?;
    if !finding.excerpt.is_empty() || !finding.diff.is_empty() {
        writeln!(out, "{margin} {GUTTER}|{GUTTER:#}")?;
        write_excerpt(finding, width, out)?;
        write_diff(finding, &margin, out)?;
        writeln!(out, "{margin} {GUTTER}|{GUTTER:#}")?;
    }
    let mut footer = |title: &str, text: &str| {
        let text = printable(text).replace('\n', &format!("\n{margin}     "));
        writeln!(
            out,
            "{margin} {GUTTER}={GUTTER:#} {BOLD}{title}{BOLD:#}: {text}"
        )
    };
    finding
        .notes
        .iter()
        .try_for_each(|note| footer("note", &continued(note)))?;
    if let Some(cure) = shared_cure(
        finding,
        if verbose {
            usize::MAX
        } else {
            MAX_LINES_LISTED
        },
    ) {
        footer("help", &one_line(&cure))?;
    }
    if let Some(source) = &finding.source {
        footer(
            "source",
            &format!(
                "{}:{}:{}",
                one_line(&source.file),
                source.line,
                source.column
            ),
        )?;
    }
    if let Some(name) = &finding.known_bug {
        let name = one_line(name);
        let mut lines = vec![format!("{name} (accept it with --allow {name})")];
        if let Some(bug) = Bug::named(&name) {
            lines.push(bug.summary.to_owned());
            lines.extend(bug.report.map(str::to_owned));
        }
        footer(&bug_title(&name), &lines.join("\n"))?;
    }
    if !others.is_empty() {
        let limit = if verbose {
            usize::MAX
        } else {
            MAX_OTHER_PLACES
        };
        let mut lines = vec![counted(others.len() as u64, "more finding")];
        lines.extend(others.iter().take(limit).map(|other| place(other)));
        lines.extend((others.len() > limit).then(|| "... (--verbose lists all)".to_owned()));
        let title = if finding.known_bug.is_some() {
            "same bug"
        } else {
            "same cause"
        };
        footer(title, &lines.join("\n"))?;
    }
    footer("replay", &one_line(&finding.replay))?;
    writeln!(out)
}

fn write_excerpt(finding: &Finding, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut previous = None;
    for line in &finding.excerpt {
        if previous
            .replace(line.number)
            .is_some_and(|previous| line.number.checked_sub(1) != Some(previous))
        {
            writeln!(out, "{GUTTER}...{GUTTER:#}")?;
        }
        let text = one_line(&line.text).replace('\t', "    ");
        writeln!(
            out,
            "{GUTTER}{:>width$} |{GUTTER:#} {}",
            line.number,
            text.trim_end()
        )?;
        if let Some(label) = &line.label {
            let (mark, style) = if line.primary {
                ("^", style_of(finding.severity))
            } else {
                ("-", GUTTER)
            };
            let indent = &text[..text.len() - text.trim_start().len()];
            let marks = mark.repeat(text.trim().chars().count());
            writeln!(
                out,
                "{GUTTER}{:width$} |{GUTTER:#} {indent}{style}{marks} {}{style:#}",
                "",
                one_line(label)
            )?;
        }
    }
    Ok(())
}

fn write_diff(finding: &Finding, margin: &str, out: &mut dyn Write) -> io::Result<()> {
    for line in &finding.diff {
        let (label, style) = match line.side {
            Side::Both => ("", Style::new()),
            Side::Wavediff => ("- wavediff", AnsiColor::Red.on_default()),
            Side::Llvm => ("+ LLVM", AnsiColor::Green.on_default()),
        };
        writeln!(
            out,
            "{margin} {GUTTER}|{GUTTER:#} {style}{label:10} {}{style:#}",
            one_line(&line.text)
        )?;
    }
    Ok(())
}
