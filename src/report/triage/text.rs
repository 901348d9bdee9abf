//! A triage on one screen: with the code of each group's example if that fits, else a line for each.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::wording::{
    Section, caveats, conclusion, count, extent, number, scope, sections, unjudged,
};
use crate::report::{coverage, one_line, text::row};
use crate::triage::listing::{Cell, Row, is_linked, linked_lines, with_folds};
use crate::triage::{Class, Example, Group, Triage};

const SCREEN_LINES: usize = 60;
const BOLD: Style = Style::new().bold();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const CLASSES_PER_LINE: usize = 4;
/// Rows of code on each side of a change.
const CONTEXT: usize = 1;
const MAX_SNIPPET: usize = 90;
/// So many reasons for unjudged functions are given.
const MAX_REASONS: usize = 3;
/// A compact group is its title and one example.
const LINES_PER_GROUP: usize = 2;

pub(super) fn write(triage: &Triage, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let (head, foot, sections) = (head(triage), foot(triage, verbose), sections(triage));
    let room = SCREEN_LINES.saturating_sub(head.len() + foot.len());
    let mut body = detailed(triage, &sections, verbose);
    if body.len() > room && !verbose {
        body = compact(triage, &sections, room);
    }
    [head, body, foot]
        .concat()
        .iter()
        .try_for_each(|line| writeln!(out, "{line}"))
}

fn head(triage: &Triage) -> Vec<String> {
    let (old, new) = (one_line(&triage.old), one_line(&triage.new));
    let mut lines = vec![format!(
        "{BOLD}Compared{BOLD:#} {old} (old) with {new} (new): {}.",
        scope(triage)
    )];
    lines.extend(triage.not_checked.iter().cloned());
    for (check, counts) in &triage.checks {
        lines.push(row(
            &format!("{} (new)", check.name()),
            coverage::verdicts(counts),
        ));
    }
    let classes = triage
        .classes
        .iter()
        .filter(|(_, functions)| **functions > 0);
    let classes: Vec<_> = classes
        .map(|(class, functions)| format!("{} {}", number(*functions), class.phrase()))
        .collect();
    lines.extend(
        classes
            .chunks(CLASSES_PER_LINE)
            .map(|row| format!("  {}", row.join(", "))),
    );
    lines.push(String::new());
    lines
}

fn foot(triage: &Triage, verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if triage.count(Class::Unchanged) < triage.compared() {
        let row = |[name, old, new, change, helped, hurt]: [&str; 6]| {
            format!("{name:16} {old:>9} {new:>9} {change:>8} {helped:>7} {hurt:>7}")
        };
        lines.push(format!(
            "{BOLD}{}  worst{BOLD:#}",
            row(["Totals", "old", "new", "change", "helped", "hurt"])
        ));
        for total in &triage.totals {
            let [old, new, helped, hurt] =
                [total.old, total.new, total.helped, total.hurt].map(number);
            let start = row([
                &format!("  {}", total.name),
                &old,
                &new,
                &total.difference(),
                &helped,
                &hurt,
            ]);
            let cases = total
                .worst
                .iter()
                .take(if verbose { usize::MAX } else { 1 });
            let mut worst = cases.map(|case| {
                one_line(&format!(
                    "  {} -> {} in {}: {} ({})",
                    case.old, case.new, case.file, case.function, case.cpu
                ))
            });
            lines.push(format!("{start}{}", worst.next().unwrap_or_default()));
            lines.extend(worst.map(|case| row([""; 6]) + &case));
        }
    }
    if verbose {
        for line in &triage.skipped {
            lines.push(one_line(&format!(
                "skipped: {}:{}: {}",
                line.file, line.line, line.reason
            )));
        }
        let files = triage.passed_over.iter();
        lines.extend(files.map(|file| format!("passed over: {}", one_line(file))));
    }
    let reasons = unjudged(triage);
    let shown = if verbose { usize::MAX } else { MAX_REASONS };
    let reasons = reasons.iter().take(shown);
    lines.extend(reasons.map(|reason| one_line(reason)));
    lines.extend(caveats(triage));
    let style = if triage.summary.regressions > 0 {
        AnsiColor::BrightRed.on_default().bold()
    } else {
        BOLD
    };
    lines.push(format!("{style}{}{style:#}", conclusion(triage)));
    lines
}

fn title(group: &Group) -> String {
    one_line(&format!("  {}: {}", group.title, extent(group)))
}

fn detailed(triage: &Triage, sections: &[Section], verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for section in sections {
        lines.push(format!("{BOLD}{}{BOLD:#}", section.title));
        for group in &section.groups {
            lines.push(title(group));
            let Some(example) = group.examples.first() else {
                continue;
            };
            let entry = &triage.functions[example.member];
            let origin = if example.is_isolated {
                ", both from the same MIR"
            } else {
                ""
            };
            lines.push(format!("    e.g. {}{origin}", one_line(&entry.place())));
            lines.extend(
                example
                    .message
                    .iter()
                    .map(|message| format!("    {}", one_line(message))),
            );
            lines.extend(excerpt(&example.code));
            if verbose || group.class.is_regression() {
                lines.push(format!("    replay: {}", one_line(&entry.replay)));
            }
            let others = group
                .members
                .iter()
                .filter(|member| verbose && **member != example.member);
            lines.extend(others.map(|member| {
                format!("    also {}", one_line(&triage.functions[*member].place()))
            }));
        }
        lines.push(String::new());
    }
    lines
}

/// The rows of the change and their neighbours, with the producers and consumers that they name.
fn excerpt(rows: &[Row]) -> Vec<String> {
    let linked = linked_lines(rows.iter().filter(|row| row.is_focus));
    let is_near = |index: usize| {
        rows[index.saturating_sub(CONTEXT)..]
            .iter()
            .take(index.min(CONTEXT) + CONTEXT + 1)
            .any(|row| row.is_focus)
    };
    let mut lines = Vec::new();
    let shown = rows.iter().enumerate();
    let shown = shown.filter(|(index, row)| is_near(*index) || is_linked(row, &linked));
    for (folded, row) in with_folds(shown.map(|(_, row)| row)) {
        if folded > 0 {
            lines.push("        ...".to_owned());
        }
        let marks = if row.is_marked() {
            [Some(('-', REMOVED)), Some(('+', ADDED))]
        } else {
            [None, Some((' ', Style::new()))]
        };
        for (cell, (mark, style)) in row
            .cells()
            .into_iter()
            .zip(marks)
            .filter_map(|(cell, mark)| cell.zip(mark))
        {
            let missing = cell
                .links
                .iter()
                .find(|link| link.is_missing && mark != '-');
            let remark = missing
                .map(|link| format!("    <- needs {}", link.wait))
                .unwrap_or_default();
            lines.push(format!(
                "      {style}{mark} {}{style:#}{remark}",
                one_line(&cell.text)
            ));
        }
    }
    lines
}

fn compact(triage: &Triage, sections: &[Section], room: usize) -> Vec<String> {
    // A heading for each section, and a blank line after the last.
    let shares = share(
        sections,
        room.saturating_sub(sections.len() + 1) / LINES_PER_GROUP,
    );
    let mut lines = Vec::new();
    for (section, shown) in sections.iter().zip(shares) {
        let rest = match section.groups.len() {
            all if all > shown => {
                format!(" ({shown} of {}; --verbose shows all)", count(all, "group"))
            }
            _ => String::new(),
        };
        lines.push(format!("{BOLD}{}{BOLD:#}{rest}", section.title));
        for group in &section.groups[..shown] {
            lines.push(title(group));
            lines.extend(group.examples.first().map(|example| {
                one_line(&format!(
                    "    e.g. {}{}",
                    triage.functions[example.member].place(),
                    snippet(example)
                ))
            }));
        }
    }
    lines.push(String::new());
    lines
}

/// How many groups each section shows: one each, then what matters most, then in turns.
fn share(sections: &[Section], mut room: usize) -> Vec<usize> {
    let wish = |section: &Section| match section.groups[0].class {
        class if class.is_regression() => 8,
        class if class.is_wait_change() => 4,
        _ => 2,
    };
    let mut shares = vec![0; sections.len()];
    let mut grant = |limit: &dyn Fn(&Section) -> usize| {
        for (section, share) in sections.iter().zip(&mut shares) {
            let more = limit(section)
                .min(section.groups.len())
                .saturating_sub(*share)
                .min(room);
            *share += more;
            room -= more;
        }
    };
    grant(&|_| 1);
    grant(&wish);
    for turn in 2..SCREEN_LINES {
        grant(&|_| turn);
    }
    shares
}

fn difference(old: Option<&Cell>, new: Option<&Cell>) -> String {
    match (old, new) {
        (Some(old), Some(new)) => format!("{} -> {}", old.text, new.text),
        (Some(old), None) => format!("- {}", old.text),
        (None, Some(new)) => format!("+ {}", new.text),
        (None, None) => String::new(),
    }
}

/// Both sides have this line, so what differs is its place, or else the code near it.
fn around(rows: &[Row], old: &Cell, new: &Cell) -> String {
    let next = |side: usize, cell: &Cell| {
        let mut cells = rows.iter().filter_map(|row| row.cells()[side]);
        let text = &cells.find(|other| other.number == cell.number + 1)?.text;
        // A comment that marks a place, such as a shader's end, has no mnemonic to stand for it.
        if text.starts_with(';') {
            Some(text.as_str())
        } else {
            text.split(' ').next()
        }
    };
    if let (Some(was), Some(is)) = (next(0, old), next(1, new))
        && was != is
    {
        return format!("{} is before {is}, not {was}", new.text);
    }
    let centre = rows.iter().position(|row| row.is_focus).unwrap_or(0);
    let changed = rows.iter().enumerate().filter(|(_, row)| row.is_changed());
    let nearest = changed.min_by_key(|(index, row)| (row.is_renamed, index.abs_diff(centre)));
    nearest
        .map(|(_, row)| difference(row.old.as_ref(), row.new.as_ref()))
        .unwrap_or_default()
}

fn snippet(example: &Example) -> String {
    let focus = |side: usize| {
        example
            .code
            .iter()
            .filter(|row| row.is_focus)
            .find_map(|row| row.cells()[side])
    };
    let text = match (&example.message, focus(0), focus(1)) {
        (Some(message), ..) => message.clone(),
        (None, Some(old), Some(new)) if old.text == new.text => around(&example.code, old, new),
        (None, old, new) => difference(old, new),
    };
    if text.is_empty() {
        return text;
    }
    let more = if text.chars().count() > MAX_SNIPPET {
        "..."
    } else {
        ""
    };
    format!(
        ": {}{more}",
        text.chars().take(MAX_SNIPPET).collect::<String>()
    )
}
