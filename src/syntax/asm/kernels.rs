//! What a file says about how to start each of its kernels: the descriptor and the metadata.
//!
//! Sources: "Kernel Descriptor" and "Code Object V3 and Above Metadata" in AMDGPUUsage.

use std::cell::OnceCell;
use std::ops::Range;

use object::Object;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Declared;
use super::code_object::{descriptors, elf};
use super::comments::comment_start;

/// What a kernel can ask for in its first SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserValue {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

/// In the order of their registers and of their bits, each with its name and its number of SGPRs.
pub const USER_VALUES: [(UserValue, &str, usize); 7] = [
    (UserValue::ScratchBuffer, "private_segment_buffer", 4),
    (UserValue::DispatchPacket, "dispatch_ptr", 2),
    (UserValue::Queue, "queue_ptr", 2),
    (UserValue::Arguments, "kernarg_segment_ptr", 2),
    (UserValue::DispatchId, "dispatch_id", 2),
    (UserValue::FlatScratch, "flat_scratch_init", 2),
    (UserValue::ScratchSize, "private_segment_size", 1),
];

const METADATA_NOTE: u32 = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// Each with its number of registers.
    pub user_values: Vec<(UserValue, usize)>,
    /// The words of the arguments that follow them.
    pub preloaded: Range<u32>,
    /// Where the system's SGPRs start.
    pub user_sgprs: usize,
    pub has_group_id: [bool; 3],
    pub has_group_info: bool,
    /// In how many dimensions a work-item is told its id.
    pub id_dimensions: usize,
    /// In bytes, without what a launch adds.
    pub lds_size: u32,
    pub has_scratch: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".args")]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".group_segment_fixed_size")]
    pub lds_size: Option<u32>,
    #[serde(rename = ".private_segment_fixed_size")]
    pub scratch_size: Option<u32>,
    #[serde(rename = ".kernarg_segment_size")]
    pub size_of_arguments: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_work_items: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_size: Option<[u32; 3]>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Argument {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
}

impl Argument {
    pub fn kind(&self) -> Passed {
        match &*self.value_kind {
            "by_value" => Passed::Number,
            "global_buffer" => Passed::Pointer,
            "dynamic_shared_pointer" => Passed::LdsPointer,
            kind => match kind.rsplit_once('_') {
                Some((stem, axis)) => Passed::along(stem, axis).unwrap_or(Passed::Other),
                None => Passed::Other,
            },
        }
    }
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passed {
    Number,
    Pointer,
    /// To LDS that the launch adds.
    LdsPointer,
    /// The runtime adds these three. The size and the count are those along an axis.
    GroupSize(usize),
    GroupCount(usize),
    /// It is 0 in a grid of whole groups that starts at the origin.
    Leftover,
    Other,
}

impl Passed {
    /// Whether the caller gives it, and not the runtime.
    pub fn is_explicit(self) -> bool {
        matches!(self, Passed::Number | Passed::Pointer | Passed::LdsPointer)
    }

    fn along(stem: &str, axis: &str) -> Option<Passed> {
        let axis = ["x", "y", "z"].iter().position(|name| *name == axis)?;
        match stem {
            "hidden_group_size" => Some(Passed::GroupSize(axis)),
            "hidden_block_count" => Some(Passed::GroupCount(axis)),
            "hidden_remainder" | "hidden_global_offset" => Some(Passed::Leftover),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Metadata>,
}

/// One of the comments that stand for `llvm.amdgcn.asyncmark` and for the wait on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsyncMark {
    Set,
    /// With how many of the last marks it does not wait for.
    Wait(u16),
}

#[derive(Clone, Copy)]
enum File<'a> {
    Text(&'a str),
    Object(&'a [u8]),
}

/// Reads each part when it is first asked for, as most functions need none.
pub struct Kernels<'a> {
    file: File<'a>,
    declared: OnceCell<Declared<'a>>,
    encoded: OnceCell<FxHashMap<String, &'a [u8]>>,
    metadata: OnceCell<FxHashMap<String, Metadata>>,
    marks: OnceCell<Vec<(u32, AsyncMark)>>,
}

impl<'a> Kernels<'a> {
    fn new(file: File<'a>) -> Self {
        Kernels {
            file,
            declared: OnceCell::new(),
            encoded: OnceCell::new(),
            metadata: OnceCell::new(),
            marks: OnceCell::new(),
        }
    }

    pub fn of_text(text: &'a str) -> Self {
        Kernels::new(File::Text(text))
    }

    pub fn of_object(bytes: &'a [u8]) -> Self {
        Kernels::new(File::Object(bytes))
    }

    /// `None` also if a field cannot be worked out.
    pub fn descriptor(&self, name: &str) -> Option<Descriptor> {
        match self.file {
            File::Text(text) => {
                Descriptor::of_fields(self.declared.get_or_init(|| Declared::read(text)), name)
            }
            File::Object(_) => Descriptor::of_bytes(self.encoded_descriptor(name)?),
        }
    }

    /// `None` in assembly too.
    pub(super) fn encoded_descriptor(&self, name: &str) -> Option<&[u8]> {
        let File::Object(bytes) = self.file else {
            return None;
        };
        let read = || {
            elf(bytes)
                .map(|file| descriptors(&file))
                .unwrap_or_default()
        };
        self.encoded.get_or_init(read).get(name).copied()
    }

    pub fn metadata(&self, name: &str) -> Option<&Metadata> {
        let read = || {
            let documents = match self.file {
                File::Text(text) => documents_in_text(text),
                File::Object(bytes) => documents_in_notes(bytes).unwrap_or_default(),
            };
            let kernels = documents.into_iter().flat_map(|document| document.kernels);
            kernels
                .map(|kernel| (kernel.symbol.trim_end_matches(".kd").to_owned(), kernel))
                .collect()
        };
        self.metadata.get_or_init(read).get(name)
    }

    /// The marks within these lines, each with its own. An object has lost them.
    pub fn async_marks(&self, lines: Range<u32>) -> &[(u32, AsyncMark)] {
        let marks = self.marks.get_or_init(|| match self.file {
            File::Text(text) if text.contains("asyncmark") => {
                let numbered = (1..).zip(text.lines());
                numbered
                    .filter_map(|(number, line)| Some((number, async_mark(line)?)))
                    .collect()
            }
            _ => Vec::new(),
        });
        let before = |end: u32| marks.partition_point(|(line, _)| *line < end);
        &marks[before(lines.start)..before(lines.end.max(lines.start))]
    }
}

fn async_mark(line: &str) -> Option<AsyncMark> {
    let comment = line.trim_ascii().strip_prefix(';')?.trim_ascii();
    if comment == "asyncmark" {
        return Some(AsyncMark::Set);
    }
    let count = comment.strip_prefix("wait_asyncmark(")?.strip_suffix(')')?;
    count.parse().ok().map(AsyncMark::Wait)
}

fn documents_in_text(text: &str) -> Vec<Document> {
    let read = |block: &str| {
        let (yaml, _) = block.split_once(".end_amdgpu_metadata")?;
        let lines: Vec<_> = yaml.trim_ascii_end().lines().map(without_comment).collect();
        serde_norway::from_str(&lines.join("\n")).ok()
    };
    text.split(".amdgpu_metadata")
        .skip(1)
        .filter_map(read)
        .collect()
}

/// The assembler drops its own comments before it reads the YAML. A `;` between single quotes starts none.
fn without_comment(line: &str) -> &str {
    let code = &line[..comment_start(line)];
    if code.matches('\'').count() % 2 == 1 {
        line
    } else {
        code
    }
}

fn documents_in_notes(bytes: &[u8]) -> Option<Vec<Document>> {
    use object::read::elf::SectionHeader;

    let file = elf(bytes).ok()?;
    let mut documents = Vec::new();
    for section in file.sections() {
        let notes = section.elf_section_header().notes(file.endian(), bytes);
        for note in notes.ok()?.into_iter().flatten().map_while(Result::ok) {
            if note.name() == b"AMDGPU" && note.n_type(file.endian()).0 == METADATA_NOTE {
                documents.extend(rmp_serde::from_slice::<Document>(note.desc()).ok());
            }
        }
    }
    Some(documents)
}

impl Descriptor {
    /// From `.amdhsa_kernel`. `None` if there is none, or a field cannot be worked out.
    pub fn of_fields(declared: &Declared, name: &str) -> Option<Descriptor> {
        let number = |field: &str| {
            let value = declared.field(name, &format!(".amdhsa_{field}"), &|_, _| None)?;
            u32::try_from(value).ok()
        };
        let mut user_values = Vec::new();
        for (value, field, count) in USER_VALUES {
            if number(&format!("user_sgpr_{field}"))? != 0 {
                user_values.push((value, count));
            }
        }
        let first = number("user_sgpr_kernarg_preload_offset")?.min(511);
        let length = number("user_sgpr_kernarg_preload_length")?.min(32);
        let user_sgprs = if declared.has_field(name, ".amdhsa_user_sgpr_count") {
            number("user_sgpr_count")? as usize
        } else {
            user_values.iter().map(|(_, count)| count).sum::<usize>() + length as usize
        };
        let has_id = |axis| Some(number(&format!("system_sgpr_workgroup_id_{axis}"))? != 0);
        Some(Descriptor {
            user_values,
            preloaded: first..first + length,
            user_sgprs: user_sgprs.min(32),
            has_group_id: [has_id('x')?, has_id('y')?, has_id('z')?],
            has_group_info: number("system_sgpr_workgroup_info")? != 0,
            id_dimensions: number("system_vgpr_workitem_id")?.min(2) as usize + 1,
            lds_size: number("group_segment_fixed_size")?,
            // The size may depend on a callee in another file.
            has_scratch: number("private_segment_fixed_size") != Some(0),
        })
    }

    fn of_bytes(bytes: &[u8]) -> Option<Descriptor> {
        let words = bytes.get(..64)?.as_chunks::<4>().0;
        let word = |offset: usize| u32::from_le_bytes(words[offset / 4]);
        let (resources, properties) = (word(52), word(56));
        let is_asked = |(bit, _): &(u32, _)| properties >> bit & 1 == 1;
        let asked = (0..).zip(USER_VALUES).filter(is_asked);
        let (length, first) = ((properties >> 16 & 0x7f).min(32), properties >> 23);
        // Only gfx1250 can have 32, for which it takes one more bit.
        let user_sgprs = match resources >> 1 & 63 {
            32 if length > 0 => 32,
            count => count as usize & 31,
        };
        Some(Descriptor {
            user_values: asked.map(|(_, (value, _, count))| (value, count)).collect(),
            preloaded: first..first + length,
            user_sgprs,
            has_group_id: [7, 8, 9].map(|bit| resources >> bit & 1 == 1),
            has_group_info: resources >> 10 & 1 == 1,
            id_dimensions: (resources >> 11 & 3).min(2) as usize + 1,
            lds_size: word(0),
            has_scratch: word(4) != 0,
        })
    }
}
