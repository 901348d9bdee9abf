//! Everything that touches LLVM: the linked library through inkwell and the C++ shim, or an
//! external `llc`. Only the files here that call C or C++ may use `unsafe`.

mod assemble;
mod bitcode;
mod disassemble;
mod edit;
mod expand;
mod external;
mod ffi;
mod flags;
pub mod generic;
mod ir_api;
pub mod isolate;
mod lines;
mod linked;
mod live;
mod reprint;
mod retarget;
#[cfg(test)]
pub mod samples;
mod selection;
mod session;
mod source;
mod spelling;
mod tables;
mod text_facts;
mod trace;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use assemble::refused_instructions;
pub use bitcode::survey_bitcode;
pub use disassemble::{Disassembler, decompress_bundle, encoding_cpu};
pub use expand::Assembly;
pub use external::{Invocation, is_unknown_intrinsic};
pub use flags::Flags;
pub use ir_api::{freeze, offset_pointer, set_failure_ordering, set_sync_scope};
pub use lines::LineTable;
pub use session::initialize;
pub use source::{Language, Source};
pub use tables::{data_layout, opcodes, require_known, subtarget};
pub use text_facts::{NAMES_WAITS, Unreadable, functions_of_mir, snapshots_of_mir};
pub use trace::{Observer, Stage, Stages, Trace};

pub const MAJOR: u32 = 22;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compiler {
    #[default]
    Linked,
    External(PathBuf),
}

impl Compiler {
    pub fn major(&self) -> Result<u32, Error> {
        match self {
            Compiler::External(llc) => external::major(llc),
            Compiler::Linked => Ok(MAJOR),
        }
    }

    /// Such as `LLVM version 22.1.8`.
    pub fn release(&self) -> Result<String, Error> {
        match self {
            Compiler::External(llc) => external::release(llc),
            Compiler::Linked => {
                Ok(concat!("LLVM version ", env!("WAVEDIFF_LLVM_VERSION")).to_owned())
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// LLVM refused the input or the flags.
    #[error("{0}")]
    Rejected(String),
    /// The compiler could not be started, was killed, or ran out of memory. That says nothing about
    /// the input or the compiler.
    #[error("{0}")]
    Stopped(String),
    /// An external `llc` died without a diagnostic.
    #[error("{0}")]
    Crashed(String),
}

impl Error {
    /// The IR could be parsed, but LLVM's verifier refuses it.
    fn invalid_ir(problems: &str) -> Error {
        Error::unreadable_ir(&format!("invalid IR: {problems}"))
    }

    /// LLVM cannot know that what it fails to read is merely newer than it is.
    fn unreadable_ir(message: &str) -> Error {
        let shown: Vec<_> = message.lines().take(3).collect();
        let advice = "if this IR is from a newer LLVM, name its llc with --llc, or run `wavediff verify` on its assembly";
        Error::Rejected(format!("{}\n{advice}", shown.join("\n")))
    }
}

/// One input, with how it is to be compiled.
#[derive(Clone, Copy)]
pub struct Compilation<'a> {
    pub compiler: &'a Compiler,
    pub source: &'a Source,
    pub flags: &'a Flags,
}

pub struct Compiled {
    /// `None` when the pipeline ended before the assembly printer.
    pub assembly: Option<String>,
    /// What the compiler took from the flags and the file. The triple is in the `amdgcn` spelling.
    pub triple: String,
    pub cpu: String,
    pub llvm_major: u32,
    /// The text of an input that is bitcode, as it was before any pass.
    pub disassembled: Option<String>,
}

impl Compilation<'_> {
    /// Compiles, and hands each function's snapshots to `observer`.
    ///
    /// The linked LLVM may abort the process, and keeps the first back-end options it is given for
    /// good, so call this in a worker.
    pub fn run(self, observer: &mut dyn Observer) -> Result<Compiled, Error> {
        match self.compiler {
            Compiler::Linked => linked::compile(self.source, self.flags, observer),
            Compiler::External(llc) => external::compile(llc, self.source, self.flags, observer),
        }
    }
}
