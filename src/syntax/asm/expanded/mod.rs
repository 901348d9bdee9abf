//! What the assembler made of a file, as plain assembly again.
//!
//! LLVM expands the macros, conditions and includes, and lays the code out. This writes the result
//! as a text that has none of them, for the ordinary reader, and keeps for each of its lines where
//! the user wrote it.
//!
//! The instructions are the disassembly of the object, so the file gets the verdict that its object
//! gets. If the assembler refused one, as it does those of a newer LLVM, the addresses are not the
//! real ones. Then each instruction stays as it was written, and only labels say where jumps go.

mod places;

use std::borrow::Cow;

use object::{Object, ObjectSection, SectionIndex};
pub use places::{Buffer, Frame, Spot, Written};
use rustc_hash::FxHashSet;

use super::code_object::elf;
use super::comments::Comments;
use super::name::name_length;
use super::parse::is_remark;
use super::relocation::relocate;
use super::{Module, parse, parse_fragment};
use places::Places;

/// The directives that the reader needs, other than AMD's own.
const DECLARATIONS: [&str; 7] = [
    ".globl", ".global", ".type", ".size", ".ident", ".file", ".loc",
];

/// The record of one run of the assembler.
#[derive(Default)]
pub struct Assembled {
    pub buffers: Vec<Buffer>,
    /// In the order in which they took effect.
    pub events: Vec<Event>,
    pub object: Vec<u8>,
    /// The code was laid out with no error, such as a branch that has no target.
    pub is_whole: bool,
}

/// A statement that took effect.
pub struct Event {
    pub kind: EventKind,
    pub start: Spot,
    pub length: u32,
    /// In a code section: the section's number in the object, and the address in it.
    pub place: Option<(u32, u64)>,
    /// A `.set` line for each symbol that it uses.
    pub symbols: String,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "the C++ shim makes these")]
pub enum EventKind {
    Label,
    Directive,
    Instruction,
    /// An instruction that the assembler does not take.
    Refused,
}

pub struct Expanded {
    text: String,
    /// One for each line of the text.
    lines: Vec<Written>,
}

/// Gives the text and the length of the instruction at the start of some bytes.
pub type Decode<'d> = &'d dyn Fn(&[u8]) -> Option<(String, usize)>;

impl Expanded {
    /// Its lines are those of the user's file.
    pub fn module(&self) -> Module<'_> {
        let mut module = parse(&self.text);
        for function in &mut module.functions {
            function.line = self.lines[function.line as usize - 1].line;
            for statement in &mut function.statements {
                let written = &self.lines[statement.line as usize - 1];
                (statement.line, statement.written) = (written.line, Some(written));
            }
            function.add_labels(&[]);
        }
        module.functions.sort_by_key(|function| function.line);
        module
    }
}

impl Assembled {
    pub fn refusals(&self) -> usize {
        let is_refused = |event: &&Event| event.kind == EventKind::Refused;
        self.events.iter().filter(is_refused).count()
    }

    /// The message with the file and the line of a spot in front.
    pub fn message_at(&self, spot: Spot, message: &str) -> String {
        match Places::new(&self.buffers).written_at(spot) {
            Some(Frame { file, line }) => format!("{file}:{line}: {message}"),
            None => message.to_owned(),
        }
    }

    fn text_of(&self, event: &Event) -> Cow<'_, str> {
        let bytes = &self.buffers[event.start.buffer as usize - 1].bytes;
        String::from_utf8_lossy(&bytes[event.start.offset as usize..][..event.length as usize])
    }

    /// The directives that took effect and that describe the target.
    pub fn target_directives(&self) -> String {
        let mut lines = String::new();
        for event in &self.events {
            let text = self.text_of(event);
            if event.kind == EventKind::Directive && is_amds(&text) {
                lines.extend([&event.symbols, &*text, "\n"]);
            }
        }
        lines
    }

    /// `decode` is `None` if nothing can disassemble code for this GPU.
    pub fn expand(&self, decode: Option<Decode>) -> Expanded {
        let file = elf(&self.object).ok();
        let mut writer = Writer {
            assembled: self,
            decode: if file.is_some() { decode } else { None },
            has_addresses: decode.is_some()
                && file.is_some()
                && self.is_whole
                && self.refusals() == 0,
            places: Places::new(&self.buffers),
            objects: self.objects(),
            expanded: Expanded {
                text: String::new(),
                lines: Vec::new(),
            },
        };
        let steps = self.in_layout_order(&mut writer.places);
        for steps in steps.chunk_by(|a, b| a.section == b.section) {
            let number = SectionIndex(steps[0].section as usize);
            let mut code = Code::default();
            if let Some(file) = &file
                && let Ok(section) = file.section_by_index(number)
            {
                code.bytes = Cow::Borrowed(section.data().unwrap_or_default());
                code.unlinked_jumps = relocate(file, &section, &mut code.bytes);
            }
            writer.section(steps, &code);
        }
        writer.expanded
    }

    /// The labels that `.type` calls data.
    fn objects(&self) -> FxHashSet<String> {
        let mut names = FxHashSet::default();
        for event in &self.events {
            if let Some((name, kind)) = self
                .text_of(event)
                .strip_prefix(".type")
                .and_then(|rest| rest.split_once(','))
                && kind.contains("object")
            {
                names.insert(name.trim().to_owned());
            }
        }
        names
    }

    /// A statement outside the code stays behind the one that it followed.
    fn in_layout_order(&self, places: &mut Places) -> Vec<Step<'_>> {
        let mut steps = Vec::with_capacity(self.events.len());
        let (mut place, mut line) = ((0, 0), 0);
        for event in &self.events {
            place = event.place.unwrap_or(place);
            let previous = std::mem::replace(&mut line, places.outermost_line(event.start));
            steps.push(Step {
                event,
                section: place.0,
                address: place.1,
                lines_before: previous + 1..line,
            });
        }
        steps.sort_by_key(|step| (step.section, step.address));
        steps
    }
}

fn is_amds(directive: &str) -> bool {
    directive.starts_with(".amd") || directive.starts_with(".hsa")
}

struct Step<'a> {
    event: &'a Event,
    section: u32,
    address: u64,
    /// The lines of the first buffer between the statement before and this one.
    lines_before: std::ops::Range<u32>,
}

#[derive(Default)]
struct Code<'a> {
    bytes: Cow<'a, [u8]>,
    unlinked_jumps: Vec<u64>,
}

struct Writer<'a> {
    assembled: &'a Assembled,
    decode: Option<Decode<'a>>,
    /// The object's addresses are those that the code will have.
    has_addresses: bool,
    places: Places<'a>,
    objects: FxHashSet<String>,
    expanded: Expanded,
}

impl Writer<'_> {
    fn write(&mut self, text: &str, written: &Written) {
        for line in text.lines() {
            self.expanded.text.extend([line, "\n"]);
            self.expanded.lines.push(written.clone());
        }
    }

    fn section(&mut self, steps: &[Step], code: &Code) {
        let opening = format!(".section .text.{}", steps[0].section);
        self.write(&opening, &Written::default());
        // The address up to which the bytes have been written.
        let mut done = 0;
        // Numbers are data under a label of data, and directly behind a jump or an end.
        let mut is_in_data = false;
        for (index, step) in steps.iter().enumerate() {
            let (event, whole) = (step.event, self.assembled.text_of(step.event));
            let mut written = self.places.written(event.start);
            for line in step.lines_before.clone() {
                let line = self.assembled.buffers[0].line(line);
                if is_remark(line.trim()) {
                    self.write(&line, &written);
                }
            }
            let mut later = steps[index + 1..].iter().map(|next| next.event.place);
            let end = later.find_map(|place| Some(place?.1 as usize));
            let bytes = done.max(step.address as usize)..end.unwrap_or(code.bytes.len());
            let text = Comments::default().code_of(&whole);
            let word = text[..name_length(&text)].to_ascii_lowercase();
            match event.kind {
                EventKind::Directive if is_amds(&word) => {
                    self.write(&event.symbols, &written);
                    self.write(&whole, &written);
                }
                EventKind::Directive if DECLARATIONS.contains(&&*word) => {
                    self.write(&text, &written)
                }
                _ if event.place.is_none() => {}
                EventKind::Label => {
                    let label = text.split_inclusive(':').next().unwrap_or_default();
                    is_in_data = self.objects.contains(label.trim_end_matches(':'));
                    self.write(label, &written);
                }
                EventKind::Directive if self.decode.is_none() || is_in_data => {
                    // Without an object, nothing says which directives lay down bytes.
                    if !bytes.is_empty() || code.bytes.is_empty() && self.lays_down_bytes(&text) {
                        self.write(&text, &written);
                    }
                }
                EventKind::Directive => done = self.disassemble(code, bytes, &written),
                EventKind::Instruction | EventKind::Refused => {
                    is_in_data = parse_fragment(&word).iter().any(|it| it.ends_flow());
                    if written.frames.is_empty() && self.places.is_in_file(event.start) {
                        written.text = Some(text.to_string());
                    }
                    let is_linked = !code.unlinked_jumps.contains(&step.address);
                    if self.has_addresses && is_linked && self.decoded(code, bytes.start).is_some()
                    {
                        done = self.disassemble(code, bytes, &written);
                    } else {
                        self.write(&event.symbols, &written);
                        self.instruction(&text, step.address as usize, &written);
                    }
                }
            }
        }
    }

    fn lays_down_bytes(&self, directive: &str) -> bool {
        let statements = parse_fragment(directive);
        statements
            .iter()
            .any(|it| it.is_data() || it.mnemonic() == ".incbin")
    }

    fn decoded(&self, code: &Code, address: usize) -> Option<(String, usize)> {
        self.decode?(code.bytes.get(address..)?)
    }

    /// Writes the instructions that start within these bytes, and returns where the last one ends.
    fn disassemble(
        &mut self,
        code: &Code,
        bytes: std::ops::Range<usize>,
        written: &Written,
    ) -> usize {
        let mut address = bytes.start;
        while address < bytes.end {
            let length = match self.decoded(code, address) {
                Some((text, length)) => {
                    self.instruction(&text, address, written);
                    length
                }
                None => {
                    let word = &code.bytes[address..bytes.end.min(address + 4)];
                    let value = word
                        .iter()
                        .rfold(0, |all, byte| all << 8 | u32::from(*byte));
                    self.write(&format!(".long {value:#010x}"), written);
                    word.len()
                }
            };
            address += length;
        }
        address
    }

    fn instruction(&mut self, text: &str, address: usize, written: &Written) {
        if self.has_addresses {
            self.write(&format!("{text} // {address:012X}:"), written);
        } else {
            self.write(text, written);
        }
    }
}
