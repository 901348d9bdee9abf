//! Assembly and code objects: text or bytes to a model.
//!
//! The reader knows the assembler's syntax and nothing of what an instruction does, so it takes the
//! output of any compiler, hand-written code and `llvm-objdump` listings alike.

mod code_object;
mod comments;
mod container;
mod data;
mod data_digest;
mod declared;
mod expanded;
mod expression;
mod join;
mod kernels;
mod labels;
mod name;
mod operand;
mod parse;
mod pixel_inputs;
mod printed_descriptor;
mod relocation;
mod split;
mod targets;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use code_object::{CodeObject, MachineCode, code_object, gpu_of, kernels_of};
pub use container::{Content, OFFLOAD_MAGIC, ObjectPlace, entries};
pub use data::Datum;
pub use data_digest::DataDigests;
pub use declared::{Declared, SCRATCH_RESOURCE_SYMBOLS};
pub use expanded::{Assembled, Buffer, Event, EventKind, Expanded, Spot, Written};
pub use expression::constant;
pub use join::join_connected;
pub use kernels::{
    Argument, AsyncMark, Descriptor, Kernels, Metadata, Passed, USER_VALUES, UserValue,
};
pub use name::replace_names;
pub use operand::{Operand, Signs, Value};
pub use parse::{parse, parse_by_function, parse_fragment};
pub use printed_descriptor::Granules;
use smallvec::SmallVec;
pub use targets::{RETURN_ADDRESS, Target, Targets};

use crate::gpu::Gpu;

/// The encodings of `s_nop 0` and `s_code_end`, with which assemblers fill the room between functions.
const PADDING_WORDS: [u32; 2] = [0xbf80_0000, 0xbf9f_0000];

/// The label that the disassembly of a symbol starts with.
const ENTRY_LABEL: &str = "entry";

/// A pattern for the lines that only assembly for an AMD GPU has, and that all of it has.
pub const SURE_SIGN: &str =
    r"(?m)^\s*(\.amdgcn_target|\.amdhsa_kernel|s_endpgm|s_set_?pc_[bi]64|s_wait\w+)\b";

/// Enough to tell a line of assembly from one of IR or MIR.
pub fn starts_like_assembly(line: &str) -> bool {
    ["s_", "v_", ".amdgcn_target"]
        .iter()
        .any(|start| line.starts_with(start))
}

#[derive(Debug, Default)]
pub struct Module<'a> {
    /// What was parsed. In a file with macros that is their expansion.
    pub text: &'a str,
    /// The processor that a directive names, such as `gfx942`.
    pub gpu: Option<String>,
    /// The modes that it names, as features such as `-xnack`.
    pub modes: Vec<String>,
    /// Another processor that an earlier directive named.
    earlier_gpu: Option<String>,
    /// The version of LLVM that `.ident` names.
    pub llvm_major: Option<u32>,
    /// It has the labels that LLVM's assembly printer makes.
    pub is_from_llvm: bool,
    /// It has macros, conditions, raw words or the like, which only an assembler can make code of.
    pub needs_assembler: bool,
    /// It has lines such as `#define`, which an assembler takes for comments.
    pub needs_preprocessor: bool,
    /// Some kernel descriptor asks for 64 lanes.
    pub has_wave64: bool,
    pub functions: Vec<Function<'a>>,
    /// The names that `.file` gives to the numbers in `Location::file`.
    pub files: Vec<(u32, &'a str)>,
}

#[derive(Debug, Default)]
pub struct Function<'a> {
    /// Empty for code that comes before any label.
    pub name: &'a str,
    pub line: u32,
    pub statements: Vec<Statement<'a>>,
    /// It has a kernel descriptor.
    pub is_kernel: bool,
    /// Its descriptor turns on threadgroup split mode, in which there is no LDS.
    pub splits_workgroups: bool,
    /// A `.size` directive says that it ends here, so it is no excerpt.
    pub is_whole: bool,
    /// The later symbols that it runs into, whose statements follow its own.
    pub other_names: Vec<&'a str>,
    /// The addresses or labels of those of them that are kernels, where the hardware may start too.
    pub other_starts: Vec<Target<'a>>,
    /// LLVM made it, so it keeps the calling convention and never runs past its end.
    pub is_compiled: bool,
    /// It is known to be entered by a call, whether or not it returns.
    pub is_called: bool,
    /// `None` if no kernel descriptor says.
    pub is_wave64: Option<bool>,
    /// The same for functions that are laid out one after another.
    pub section: u32,
    /// In a code object, the address behind its last byte.
    pub end_address: Option<u64>,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub line: u32,
    /// As written, without comments.
    pub text: Cow<'a, str>,
    /// For an instruction that uses symbols: its text with the values that they have there.
    pub resolved: Option<Box<str>>,
    pub body: Body,
    /// From a disassembler's comment.
    pub address: Option<u64>,
    /// From the last `.loc`.
    pub location: Option<Location>,
    /// In a file that the assembler has expanded.
    pub written: Option<&'a Written>,
}

#[derive(Debug)]
pub enum Body {
    /// The text is its name.
    Label,
    Instruction(SmallVec<[Operand; 4]>),
    /// The compiler's comments around inline assembly.
    InlineStart,
    InlineEnd,
    /// The compiler's comment where a shader part falls into the next.
    Epilog,
    /// Something that may stand for instructions, and why we cannot tell which.
    Opaque(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl Module<'_> {
    /// The GPU that the code is for, given the one that the user chose, if any.
    pub fn gpu_given(&self, chosen: Option<&str>) -> Result<&'static Gpu, String> {
        let known = |name| Gpu::named(name).ok_or_else(|| Gpu::unknown_message(name));
        if let (Some(first), Some(last)) = (&self.earlier_gpu, &self.gpu) {
            return Err(format!(
                "the file has code for both {first} and {last}: give each GPU a file of its own"
            ));
        }
        match (chosen.filter(|name| !name.is_empty()), self.gpu.as_deref()) {
            (Some(chosen), Some(own)) if known(chosen)? != known(own)? => Err(format!(
                "the file is for {own}, but --mcpu says {chosen}: leave --mcpu out"
            )),
            (Some(name), _) | (None, Some(name)) => known(name),
            (None, None) => {
                Err("the assembly names no GPU: pass --mcpu, such as --mcpu gfx942".to_owned())
            }
        }
    }
}

/// The LLVM version in a compiler's identification, such as `AMD clang version 19.0.0git`.
///
/// Linked bitcode brings identifications of its own. LLVM reads only what is older than itself, so
/// the newest is the compiler's. A linker's version says nothing about the code.
fn llvm_major(identification: &str) -> Option<u32> {
    let after = |words| identification.split(words).skip(1);
    after("clang version ")
        .chain(after("LLVM version "))
        .filter_map(|version| version.split_once('.')?.0.parse().ok())
        .max()
}

impl<'a> Statement<'a> {
    fn label(name: Cow<'a, str>, line: u32) -> Self {
        Statement {
            line,
            text: name,
            resolved: None,
            body: Body::Label,
            address: None,
            location: None,
            written: None,
        }
    }

    /// The label that disassembled code starts with.
    fn entry() -> Self {
        Statement::label(ENTRY_LABEL.into(), 1)
    }

    /// As the user knows it, who may have written symbols where `text` has numbers.
    pub fn shown(&self) -> &str {
        let written = self.written.and_then(|written| written.text.as_deref());
        written.unwrap_or(&self.text)
    }

    pub fn mnemonic(&self) -> &str {
        &self.text[..name::name_length(&self.text)]
    }

    pub fn operands(&self) -> &[Operand] {
        match &self.body {
            Body::Instruction(operands) => operands,
            _ => &[],
        }
    }

    pub fn text_of(&self, operand: &Operand) -> &str {
        &self.text[operand.start as usize..operand.end as usize]
    }

    /// The operand's name and argument, for `name:argument`, `name(argument)` and plain `name`.
    pub fn parts_of(&self, operand: &Operand) -> (&str, &str) {
        let text = self.text_of(operand);
        let (name, rest) = text.split_at(name::name_length(text));
        (name, rest.trim_matches([':', '(', ')', ' ']))
    }

    /// The symbols that an operand mentions.
    pub fn symbols_in(&self, operand: &Operand) -> impl Iterator<Item = &str> {
        let text = if operand.value == Value::Symbolic {
            self.text_of(operand)
        } else {
            ""
        };
        text.split(|c: char| c.is_ascii() && !name::is_name_byte(c as u8))
            .filter(|word| !word.is_empty())
    }
}
