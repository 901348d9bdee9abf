//! The two sides of a function next to each other, around one change.

use std::collections::BTreeSet;

use serde::Serialize;

use super::align::align;
use super::change::Focus;
use super::tally::without_registers;
use crate::driver::profile::{Line, Profile, Role};

/// Rows on each side of the change. Producers and consumers further away are added, and what lies
/// between is left out.
const REACH: usize = 6;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    pub old: Option<Cell>,
    pub new: Option<Cell>,
    /// It shows the change that the group is about.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_focus: bool,
    /// The two lines differ, but only in their registers or their encoding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_renamed: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// In the function, from 1.
    pub number: usize,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

/// What a wait on this line is for, or what is missing before this line. Lines go by their numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// Such as `vmcnt(0)`.
    pub wait: String,
    pub is_missing: bool,
    pub producer: Option<usize>,
    /// `None` if assembly shows no need for the wait.
    pub consumer: Option<usize>,
}

impl Row {
    pub fn is_changed(&self) -> bool {
        self.old.as_ref().map(|cell| &cell.text) != self.new.as_ref().map(|cell| &cell.text)
    }

    /// Whether it is shown as a difference. Other registers are noise, unless they are the very change.
    pub fn is_marked(&self) -> bool {
        self.is_changed() && (self.is_focus || !self.is_renamed)
    }

    pub fn cells(&self) -> [Option<&Cell>; 2] {
        [self.old.as_ref(), self.new.as_ref()]
    }
}

pub fn rows(old: &Profile, new: &Profile, focus: &Focus) -> Vec<Row> {
    let (mut before, mut after) = (cells(old), cells(new));
    let row = |(was, is): (Option<usize>, Option<usize>)| Row {
        old: was.and_then(|at| before[at].take()),
        new: is.and_then(|at| after[at].take()),
        is_focus: false,
        is_renamed: was.zip(is).is_some_and(|(was, is)| {
            let (was, is) = (&old.lines[was].text, &new.lines[is].text);
            was != is && without_registers(was) == without_registers(is)
        }),
    };
    let centre = focus.old.first().or(focus.new.first()).unwrap_or(&0);
    let pairings = align(&old.lines, &new.lines, *centre);
    let mut rows: Vec<_> = pairings.into_iter().map(row).collect();
    for (side, lines) in [&focus.old, &focus.new].into_iter().enumerate() {
        let is_candidate = |row: &&mut Row| {
            row.cells()[side].is_some_and(|cell| lines.contains(&(cell.number - 1)))
        };
        let candidates = rows.iter_mut().filter(is_candidate);
        if let Some(row) = candidates.min_by_key(|row| likeness(row)) {
            row.is_focus = true;
        }
    }
    let mut centres: Vec<_> = (0..rows.len()).filter(|at| rows[*at].is_focus).collect();
    if centres.is_empty() {
        centres.extend((0..rows.len()).min_by_key(|at| likeness(&rows[*at])));
    }
    let is_near = |index: usize| centres.iter().any(|at| index.abs_diff(*at) <= REACH);
    let near = rows.iter().enumerate().filter(|(index, _)| is_near(*index));
    let linked = linked_lines(near.map(|(_, row)| row));
    rows.into_iter()
        .enumerate()
        .filter(|(index, row)| is_near(*index) || is_linked(row, &linked))
        .map(|(_, row)| row)
        .collect()
}

/// The row that shows a change best has the lowest.
fn likeness(row: &Row) -> u8 {
    if row.old.is_none() || row.new.is_none() {
        0
    } else if row.is_renamed {
        2
    } else if row.is_changed() {
        1
    } else {
        3
    }
}

/// Each row, after the number of lines that were left out before it.
pub fn with_folds<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<(usize, &'a Row)> {
    let mut last = [None; 2];
    let mut folds = Vec::new();
    for row in rows {
        let mut folded = 0;
        for (last, cell) in last.iter_mut().zip(row.cells()) {
            if let Some(cell) = cell
                && let Some(previous) = last.replace(cell.number)
            {
                folded = folded.max(cell.number - previous - 1);
            }
        }
        if folded > 0 {
            // A side with no line in this row would report the same fold once more.
            last = row.cells().map(|cell| cell.map(|cell| cell.number));
        }
        folds.push((folded, row));
    }
    folds
}

/// The producers and consumers that these rows name, as a side and a line number.
pub fn linked_lines<'a>(rows: impl Iterator<Item = &'a Row>) -> BTreeSet<(usize, usize)> {
    let cells = rows
        .flat_map(|row| (0..).zip(row.cells()))
        .filter_map(|(side, cell)| Some((side, cell?)));
    let links = cells.flat_map(|(side, cell)| cell.links.iter().map(move |link| (side, link)));
    links
        .flat_map(|(side, link)| {
            [link.producer, link.consumer]
                .into_iter()
                .flatten()
                .map(move |number| (side, number))
        })
        .collect()
}

pub fn is_linked(row: &Row, linked: &BTreeSet<(usize, usize)>) -> bool {
    (0..)
        .zip(row.cells())
        .any(|(side, cell)| cell.is_some_and(|cell| linked.contains(&(side, cell.number))))
}

fn cells(profile: &Profile) -> Vec<Option<Cell>> {
    let cell = |(line, number): (&Line, usize)| {
        let colon = if line.role == Role::Label && !line.text.starts_with(';') {
            ":"
        } else {
            ""
        };
        Cell {
            number,
            text: format!("{}{colon}", line.text),
            links: Vec::new(),
        }
    };
    let mut cells: Vec<_> = profile.lines.iter().zip(1..).map(cell).collect();
    let number = |line: Option<usize>| line.map(|line| line + 1);
    for wait in &profile.waits {
        let link = |producer, consumer| Link {
            wait: format!("{}({})", wait.counter, wait.count),
            is_missing: false,
            producer,
            consumer,
        };
        let links = &mut cells[wait.line].links;
        links.extend(
            wait.reasons
                .iter()
                .map(|reason| link(number(reason.producer), Some(reason.consumer + 1))),
        );
        links.extend(wait.reasons.is_empty().then(|| link(None, None)));
    }
    for hazard in &profile.hazards {
        let Some(line) = hazard.consumer else {
            continue;
        };
        let wait = hazard
            .finding
            .needs
            .clone()
            .unwrap_or_else(|| hazard.finding.rule.clone());
        cells[line].links.push(Link {
            wait,
            is_missing: true,
            producer: number(hazard.producer),
            consumer: Some(line + 1),
        });
    }
    cells.into_iter().map(Some).collect()
}
