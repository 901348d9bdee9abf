//! From a byte that the assembler read to the lines that the user wrote.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::syntax::asm::name::name_length;

/// A byte of one of the assembler's buffers, which count from 1. Buffer 0 stands for none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub buffer: u32,
    pub offset: u32,
}

/// A file, or the text that a macro or a repetition expanded to.
pub struct Buffer {
    /// `None` for an expansion.
    path: Option<String>,
    pub(super) bytes: Vec<u8>,
    line_starts: Vec<u32>,
    /// What included or expanded it.
    parent: Spot,
    /// For a macro, where its body is written.
    body: Spot,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub file: String,
    pub line: u32,
}

/// Where the user wrote a statement of an expanded file.
#[derive(Clone, Debug, Default)]
pub struct Written {
    /// In the file that the user named.
    pub line: u32,
    /// The macros and included files that lead from that line to the statement, innermost first.
    pub frames: Vec<Frame>,
    /// The instruction, if it stands on that line as it is.
    pub text: Option<String>,
}

impl Buffer {
    pub fn new(path: Option<String>, bytes: Vec<u8>, parent: Spot, body: Spot) -> Buffer {
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|end| end as u32 + 1);
        Buffer {
            path,
            line_starts: std::iter::once(0).chain(ends).collect(),
            bytes,
            parent,
            body,
        }
    }

    /// Lines count from 1.
    pub(super) fn line(&self, number: u32) -> Cow<'_, str> {
        let start = |index: u32| {
            let known = self.line_starts.get(index as usize);
            known.map_or(self.bytes.len(), |start| *start as usize)
        };
        String::from_utf8_lossy(&self.bytes[start(number - 1)..start(number)])
    }

    fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// How many lines lie between a `.rept` or an `.irp` and its `.endr`.
    fn repeated_lines(&self, opening: u32) -> u32 {
        let mut depth = 1;
        for number in opening + 1..self.line_count() {
            let line = self.line(number);
            let line = line.trim_start();
            match &line[..name_length(line)] {
                ".rept" | ".rep" | ".irp" | ".irpc" => depth += 1,
                ".endr" if depth == 1 => return number - opening - 1,
                ".endr" => depth -= 1,
                _ => {}
            }
        }
        0
    }
}

/// A line of a buffer.
#[derive(Clone, Copy)]
struct Line {
    buffer: u32,
    number: u32,
}

/// A line of the C preprocessor's output, such as `# 12 "macros.h" 1`.
struct Marker {
    /// Its own line.
    at: u32,
    /// What the next line is.
    next: Frame,
    /// In a header: the line of the user's file that included it.
    included_at: Option<u32>,
}

pub(super) struct Places<'a> {
    buffers: &'a [Buffer],
    markers: Vec<Marker>,
    /// For each repetition, how many lines its body has.
    body_lengths: FxHashMap<u32, u32>,
}

impl<'a> Places<'a> {
    pub fn new(buffers: &'a [Buffer]) -> Self {
        Places {
            buffers,
            markers: markers_of(&buffers[0]),
            body_lengths: FxHashMap::default(),
        }
    }

    fn buffer(&self, number: u32) -> &'a Buffer {
        &self.buffers[number as usize - 1]
    }

    fn line_at(&self, spot: Spot) -> Option<Line> {
        let buffer = self.buffers.get((spot.buffer as usize).checked_sub(1)?)?;
        let starts = &buffer.line_starts;
        Some(Line {
            buffer: spot.buffer,
            number: starts.partition_point(|start| *start <= spot.offset) as u32,
        })
    }

    fn parent_of(&self, line: Line) -> Option<Line> {
        self.line_at(self.buffer(line.buffer).parent)
    }

    /// Whether the statement stands in a file as it is, and in no expansion.
    pub fn is_in_file(&self, spot: Spot) -> bool {
        self.buffer(spot.buffer).path.is_some()
    }

    /// The line of the first buffer that was being read.
    pub fn outermost_line(&self, spot: Spot) -> u32 {
        let chain = std::iter::successors(self.line_at(spot), |line| self.parent_of(*line));
        chain.last().map_or(0, |line| line.number)
    }

    /// The line of a file of which this one is a copy.
    fn original(&mut self, line: Line) -> Option<Line> {
        let buffer = self.buffer(line.buffer);
        if buffer.path.is_some() {
            return Some(line);
        }
        let mut copied = match self.line_at(buffer.body) {
            Some(body) => body,
            None => {
                let opening = self.parent_of(line)?;
                let outer = self.buffer(opening.buffer);
                let length = self.body_lengths.entry(line.buffer);
                let length = *length.or_insert_with(|| outer.repeated_lines(opening.number));
                let within = (line.number - 1)
                    .checked_rem(length)
                    .map_or(0, |nth| nth + 1);
                let number = opening.number + within;
                return self.original(Line { number, ..opening });
            }
        };
        copied.number += line.number - 1;
        self.original(copied)
    }

    fn marker_before(&self, line: Line) -> Option<&Marker> {
        if line.buffer != 1 {
            return None;
        }
        let count = self.markers.partition_point(|it| it.at < line.number);
        self.markers[..count].last()
    }

    /// For a line of a file.
    fn frame(&self, line: Line) -> Frame {
        match self.marker_before(line) {
            Some(marker) => Frame {
                file: marker.next.file.clone(),
                line: marker.next.line + (line.number - marker.at - 1),
            },
            None => Frame {
                file: self.buffer(line.buffer).path.clone().unwrap_or_default(),
                line: line.number,
            },
        }
    }

    pub fn written_at(&mut self, spot: Spot) -> Option<Frame> {
        let line = self.original(self.line_at(spot)?)?;
        Some(self.frame(line))
    }

    pub fn written(&mut self, spot: Spot) -> Written {
        let mut lines = Vec::new();
        let (mut next, mut opens_repetition) = (self.line_at(spot), false);
        while let Some(line) = next {
            // The line within a repetition says more than the one that opens it.
            if !opens_repetition {
                lines.extend(self.original(line));
            }
            let buffer = self.buffer(line.buffer);
            opens_repetition = buffer.path.is_none() && buffer.body.buffer == 0;
            next = self.parent_of(line);
        }
        let Some(outermost) = lines.pop() else {
            return Written::default();
        };
        let included_at = self.marker_before(outermost).and_then(|it| it.included_at);
        if included_at.is_some() {
            lines.push(outermost);
        }
        Written {
            line: included_at.unwrap_or_else(|| self.frame(outermost).line),
            frames: lines.into_iter().map(|line| self.frame(line)).collect(),
            text: None,
        }
    }
}

/// The first marker names the user's file. Text that does not start with one was not preprocessed.
fn markers_of(buffer: &Buffer) -> Vec<Marker> {
    let mut markers: Vec<Marker> = Vec::new();
    for at in 1..buffer.line_count() {
        let Some(next) = marker(&buffer.line(at)) else {
            if markers.is_empty() {
                break;
            }
            continue;
        };
        let is_own = markers.first().is_none_or(|it| it.next.file == next.file);
        let included_at = match markers.last() {
            Some(last) if !is_own => {
                let reached = last.next.line + (at - last.at - 1);
                Some(last.included_at.unwrap_or(reached))
            }
            _ => None,
        };
        markers.push(Marker {
            at,
            next,
            included_at,
        });
    }
    markers
}

fn marker(line: &str) -> Option<Frame> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some(Frame {
        file: rest.rsplit_once('"')?.0.to_owned(),
        line: number.parse().ok()?,
    })
}
