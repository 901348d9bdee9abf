//! Assembly and code objects: text or bytes to a model.
//!
//! The reader knows the assembler's syntax and nothing of what an instruction does, so it takes the
//! output of any compiler, hand-written code and `llvm-objdump` listings alike.

mod code_object;
mod expression;
mod operand;
mod parse;
mod split;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use code_object::{CodeObject, code_objects};
pub use operand::{Operand, Value};
pub use parse::{parse, parse_by_function, parse_fragment};
use smallvec::SmallVec;

#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The processor that a directive names, such as `gfx942`.
    pub gpu: Option<String>,
    /// It has the labels that LLVM's assembly printer makes.
    pub is_from_llvm: bool,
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
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub line: u32,
    /// As written, without comments.
    pub text: Cow<'a, str>,
    pub body: Body,
    /// From a disassembler's comment.
    pub address: Option<u64>,
    /// From the last `.loc`.
    pub location: Option<Location>,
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

impl Statement<'_> {
    pub fn mnemonic(&self) -> &str {
        &self.text[..operand::name_length(&self.text)]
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
        let (name, rest) = text.split_at(operand::name_length(text));
        (name, rest.trim_matches([':', '(', ')', ' ']))
    }

    /// The symbols that an operand mentions.
    pub fn symbols_in(&self, operand: &Operand) -> impl Iterator<Item = &str> {
        let text = if operand.value == Value::Symbolic {
            self.text_of(operand)
        } else {
            ""
        };
        text.split(|c: char| c.is_ascii() && !operand::is_name_byte(c as u8))
            .filter(|word| !word.is_empty())
    }
}
