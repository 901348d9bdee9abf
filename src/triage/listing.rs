//! The two sides of a function next to each other, around one change.

use std::collections::BTreeSet;

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::change::Focus;
use crate::driver::profile::{Line, Profile, Role};

/// Rows on each side of the change. Producers and consumers further away are added.
const REACH: usize = 40;
/// Lines further from the change are not aligned, which keeps the diff's cost bounded.
const ALIGNED_LINES: usize = 2000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    pub old: Option<Cell>,
    pub new: Option<Cell>,
    /// It shows the change that the group is about.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_focus: bool,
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

    pub fn cells(&self) -> [Option<&Cell>; 2] {
        [self.old.as_ref(), self.new.as_ref()]
    }
}

pub fn rows(old: &Profile, new: &Profile, focus: Focus) -> Vec<Row> {
    let (mut before, mut after) = (cells(old), cells(new));
    let row = |(was, is): (Option<usize>, Option<usize>)| Row {
        old: was.and_then(|at| before[at].take()),
        new: is.and_then(|at| after[at].take()),
        is_focus: was.is_some() && was == focus.old || is.is_some() && is == focus.new,
    };
    let rows: Vec<_> = align(old, new, focus).into_iter().map(row).collect();
    let centre = rows
        .iter()
        .position(|row| row.is_focus)
        .or(rows.iter().position(Row::is_changed))
        .unwrap_or(0);
    let is_near = |index: usize, row: &Row| index.abs_diff(centre) <= REACH || row.is_focus;
    let linked = linked_lines(
        rows.iter()
            .enumerate()
            .filter(|(index, row)| is_near(*index, row))
            .map(|(_, row)| row),
    );
    rows.into_iter()
        .enumerate()
        .filter(|(index, row)| is_near(*index, row) || is_linked(row, &linked))
        .map(|(_, row)| row)
        .collect()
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

/// Pairs lines by mnemonic, so that a change of registers leaves them side by side.
fn align(old: &Profile, new: &Profile, focus: Focus) -> Vec<(Option<usize>, Option<usize>)> {
    let start = focus
        .old
        .or(focus.new)
        .unwrap_or(0)
        .saturating_sub(ALIGNED_LINES / 2);
    let window = |profile: &Profile| {
        start.min(profile.lines.len())..(start + ALIGNED_LINES).min(profile.lines.len())
    };
    let (before, after) = (window(old), window(new));
    let [was, is] = [&old.lines[before.clone()], &new.lines[after.clone()]]
        .map(|lines| lines.iter().map(Line::mnemonic).collect::<Vec<_>>());
    let mut stretches = vec![(0..before.start, 0..after.start)];
    for (tag, old, new) in capture_diff_slices(Algorithm::Myers, &was, &is)
        .iter()
        .map(|op| op.as_tag_tuple())
    {
        let (old, new) = (
            old.start + before.start..old.end + before.start,
            new.start + after.start..new.end + after.start,
        );
        stretches.push(match tag {
            DiffTag::Delete => (old, 0..0),
            DiffTag::Insert => (0..0, new),
            DiffTag::Equal | DiffTag::Replace => (old, new),
        });
    }
    stretches.push((before.end..old.lines.len(), after.end..new.lines.len()));
    let side_by_side = |(mut old, mut new): (std::ops::Range<usize>, std::ops::Range<usize>)| {
        (0..old.len().max(new.len())).map(move |_| (old.next(), new.next()))
    };
    stretches.into_iter().flat_map(side_by_side).collect()
}
