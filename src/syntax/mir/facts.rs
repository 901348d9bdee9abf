//! What printed MIR lacks and the passes need. All of it is input, never LLVM's answer.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Function, Instr, InstrId, OpcodeTable};
use crate::gpu::Subtarget;

/// A function at one point of the pipeline.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub function: Function,
    pub facts: Facts,
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub subtarget: Rc<Subtarget>,
    /// The linked LLVM's opcodes, and the later ones that we know. Another version may use others.
    pub opcodes: &'static OpcodeTable,
    pub options: Rc<BackendOptions>,
    /// As in IR, such as `amdgpu_kernel` or `amdgpu_ps`; `ccc` by default.
    pub convention: &'static str,
    pub attributes: Attributes,
    /// The name of each number in a fence's scope operand. The system scope's name is empty.
    pub scope_names: Rc<[String]>,
    /// The memory model relaxation tags (`mmra`) of the instructions that have any.
    pub tags: FxHashMap<InstrId, Vec<(String, String)>>,
    pub sources: FxHashMap<InstrId, SourceLocation>,
    /// By instruction and the position of the memory operand. Only the three stages around the
    /// memory legalizer and wait insertion have them.
    pub accesses: FxHashMap<(InstrId, usize), Access>,
    /// `None` when alias analysis could not be asked, as for a MIR file or IR that the linked
    /// LLVM cannot read.
    pub aliasing: Option<AliasAnswers>,
}

impl Facts {
    /// Whether the hardware starts this function, rather than a call.
    pub fn is_entry_point(&self) -> bool {
        const SHADERS: [&str; 7] = ["vs", "gs", "ps", "cs", "hs", "es", "ls"];
        self.convention.ends_with("_kernel")
            || self
                .convention
                .strip_prefix("amdgpu_")
                .is_some_and(|stage| SHADERS.contains(&stage))
    }

    pub fn access(&self, instr: &Instr, position: usize) -> Option<&Access> {
        self.accesses.get(&(instr.id?, position))
    }

    pub fn tags_of(&self, instr: &Instr) -> &[(String, String)] {
        instr
            .id
            .and_then(|id| self.tags.get(&id))
            .map_or(&[], Vec::as_slice)
    }
}

/// How the compiler was run.
#[derive(Clone, Debug, Default)]
pub struct BackendOptions {
    pub llvm_major: u32,
    pub opt_level: u8,
    /// Its other arguments, each as `-name` or `-name=value`.
    pub arguments: Vec<String>,
}

impl BackendOptions {
    /// The last value given for an option; empty if it was given without one.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.arguments.iter().rev().find_map(|argument| {
            let rest = argument.trim_start_matches('-').strip_prefix(name)?;
            if rest.is_empty() {
                Some(rest)
            } else {
                rest.strip_prefix('=')
            }
        })
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.value(name).and_then(switch_value)
    }
}

/// The value of an option that is on or off, as LLVM reads it. `None` if LLVM would refuse it.
pub fn switch_value(value: &str) -> Option<bool> {
    match value {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// A function's IR attributes, as IR prints them: `nounwind "target-cpu"="gfx942"`.
#[derive(Clone, Debug, Default)]
pub struct Attributes(pub String);

impl Attributes {
    /// The value of a quoted attribute; empty if it has none.
    pub fn value(&self, key: &str) -> Option<&str> {
        let (_, rest) = self.0.split_once(&format!("\"{key}\""))?;
        Some(
            rest.strip_prefix("=\"")
                .and_then(|value| value.split('"').next())
                .unwrap_or(""),
        )
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.0.split(' ').any(|word| word == keyword)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// What the IR says about the address of one memory operand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Access {
    /// Equal for addresses derived from the same IR value, once casts and indexing are stripped.
    pub object: Option<u64>,
    /// The object is a global, an `alloca` or a `noalias` argument: no other such object overlaps it.
    pub object_is_distinct: bool,
    /// Bytes from the start of the object, where that is a constant.
    pub offset: Option<i64>,
    /// `!noalias.addrspace` rules out scratch.
    pub is_never_private: bool,
    /// `!alias.scope`
    pub scopes: Vec<AliasScope>,
    /// `!noalias`
    pub excluded_scopes: Vec<AliasScope>,
}

/// Numbers that identify a scope and its domain within one compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct AliasScope {
    pub scope: u64,
    pub domain: u64,
}

/// LLVM's alias analysis on each pair of a memory instruction and a write to LDS, in functions with a
/// direct load. The writes are the direct loads, and each block's first with each set of scopes.
/// With more than `MOST_DIRECT_LOADS`, an instruction is held against only the 32 before it, so that
/// the cost stays linear.
#[derive(Clone, Debug, Default)]
pub struct AliasAnswers {
    pub disjoint: FxHashSet<(InstrId, InstrId)>,
}

impl AliasAnswers {
    pub const MOST_DIRECT_LOADS: usize = 256;

    pub fn may_overlap(&self, access: InstrId, direct_load: InstrId) -> bool {
        !self.disjoint.contains(&(access, direct_load))
    }
}
