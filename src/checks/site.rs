//! Where in a function a finding lies: its line, its excerpt and its source. All checks share this.

use crate::code::{Function, Gap, ItemId, Origin};
use crate::finding::{ExcerptLine, Finding, UNCHECKED};
use crate::isa::Class;
use crate::syntax::asm::Statement;
use crate::syntax::mir::{Facts, SourceLocation};

/// An excerpt shows the lines between two of its marks if there are no more than this many.
const MAX_LINES_BETWEEN: u32 = 3;
const MAX_BLOCKS_LISTED: usize = 8;

/// Who made the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    /// With its major version, if that is known.
    Llvm(Option<u32>),
    Other,
}

/// Where a function came from.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub name: &'a str,
    pub maker: Maker,
    /// Its lines are those of the user's file.
    pub is_in_file: bool,
    /// For source locations in assembly.
    pub files: &'a [(u32, &'a str)],
    /// For source locations in MIR.
    pub facts: Option<&'a Facts>,
}

/// A function together with where it came from.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub code: &'a Function<'a>,
    pub place: Place<'a>,
}

/// A line of an excerpt that is underlined.
pub struct Mark {
    op: ItemId,
    label: String,
    is_primary: bool,
}

pub fn mark(op: ItemId, label: impl Into<String>) -> Mark {
    Mark {
        op,
        label: label.into(),
        is_primary: false,
    }
}

pub fn primary(op: ItemId, label: impl Into<String>) -> Mark {
    Mark {
        is_primary: true,
        ..mark(op, label)
    }
}

pub fn unchecked(name: &str, gap: &Gap, is_in_file: bool) -> Finding {
    let finding = UNCHECKED.finding(format!("the code was not checked: {}", gap.reason));
    Finding {
        function: Some(name.to_owned()),
        line: if is_in_file { gap.line } else { None },
        ..finding
    }
}

impl Site<'_> {
    /// Gives a finding its function, its excerpt, and the position of its primary mark.
    pub fn locate(&self, finding: Finding, marks: Vec<Mark>, mut notes: Vec<String>) -> Finding {
        let op = marks
            .iter()
            .find(|mark| mark.is_primary)
            .map_or(0, |mark| mark.op);
        let source = self
            .source(op)
            .or_else(|| marks.iter().find_map(|mark| self.source(mark.op)));
        let origin = &self.code.item(op).origin;
        for mark in &marks {
            notes.extend(self.expansion(mark.op).filter(|note| !notes.contains(note)));
        }
        match origin {
            _ if self.place.is_in_file => {}
            Origin::Assembly(statement) => notes.extend(
                statement
                    .address
                    .map(|address| format!("at address {address:#x}")),
            ),
            Origin::End(_) => {}
            _ => notes.push("seen in the MIR after wait insertion".to_owned()),
        }
        Finding {
            function: Some(self.place.name.to_owned()),
            line: if self.place.is_in_file {
                origin.line()
            } else {
                None
            },
            source,
            excerpt: self.excerpt(marks),
            notes,
            ..finding
        }
    }

    /// Outside the user's file, lines count from the function's start, as `explain` prints them.
    pub fn number(&self, op: ItemId) -> u32 {
        let line_of = |op| self.code.item(op).origin.line();
        let line = || line_of(op).or_else(|| Some(line_of(self.code.next_instruction(op)?)? - 1));
        let own = self.place.is_in_file.then(line).flatten();
        own.unwrap_or(self.code.original(op) + 1)
    }

    pub fn line(&self, op: ItemId) -> String {
        match self.code.item(op).class {
            Class::Label => format!("{}:", self.code.text(op)),
            _ => format!("    {}", self.code.text(op)),
        }
    }

    /// Names the blocks that start with these items. `None` for a path within one block.
    pub fn path(&self, firsts: &[ItemId]) -> Option<String> {
        let block = |first: &ItemId| match self.code.item(*first).class {
            Class::Label => self.code.text(*first).into_owned(),
            _ => format!("line {}", self.number(*first)),
        };
        let (last, earlier) = firsts
            .split_last()
            .filter(|(_, earlier)| !earlier.is_empty())?;
        let mut blocks: Vec<_> = earlier.iter().take(MAX_BLOCKS_LISTED).map(block).collect();
        blocks.extend((earlier.len() > MAX_BLOCKS_LISTED).then(|| "...".to_owned()));
        Some(format!("path: {} -> {}", blocks.join(" -> "), block(last)))
    }

    fn excerpt(&self, mut marks: Vec<Mark>) -> Vec<ExcerptLine> {
        marks.sort_by_key(|mark| (mark.op, !mark.is_primary));
        marks.dedup_by_key(|mark| mark.op);
        let plain = |op| ExcerptLine {
            number: self.number(op),
            text: self.line(op),
            label: None,
            primary: false,
        };
        let mut lines = Vec::new();
        let mut next = None;
        for Mark {
            op,
            label,
            is_primary,
        } in marks
        {
            let between = next.replace(op + 1).unwrap_or(op)..op;
            if between.len() as u32 <= MAX_LINES_BETWEEN {
                lines.extend(between.map(plain));
            }
            lines.push(ExcerptLine {
                label: Some(label),
                primary: is_primary,
                ..plain(op)
            });
        }
        lines
    }

    /// The way from the user's line into the macro or the included file that holds an instruction.
    fn expansion(&self, op: ItemId) -> Option<String> {
        let Origin::Assembly(statement) = self.code.item(op).origin else {
            return None;
        };
        let frames = statement.written?.frames.iter();
        let places: Vec<_> = frames
            .map(|frame| format!("{}:{}", frame.file, frame.line))
            .collect();
        let (name, line) = (statement.mnemonic(), statement.line);
        (!places.is_empty()).then(|| {
            let way = places.join(", from ");
            format!("`{name}` is written at {way}, from line {line}")
        })
    }

    fn source(&self, op: ItemId) -> Option<SourceLocation> {
        match self.code.item(op).origin {
            Origin::Assembly(statement) => source_of(statement, self.place.files),
            Origin::Mir(instr) | Origin::Inline(instr, _) => {
                self.place.facts?.sources.get(&instr.id?).cloned()
            }
            Origin::Block(_) | Origin::End(_) => None,
        }
    }
}

/// Where the source of a statement is: by its `.loc`, or else in the macro that it came from.
pub fn source_of(statement: &Statement, files: &[(u32, &str)]) -> Option<SourceLocation> {
    let Some(location) = statement.location else {
        let frame = statement.written?.frames.first()?;
        return Some(SourceLocation {
            file: frame.file.clone(),
            line: frame.line,
            column: 1,
        });
    };
    let (_, file) = files.iter().find(|(number, _)| *number == location.file)?;
    Some(SourceLocation {
        file: (*file).to_owned(),
        line: location.line,
        column: location.column,
    })
}
