//! What the meaning of a function's code depends on, beyond its text.

use crate::code;
use crate::gpu::{Feature, Generation, Subtarget};

#[derive(Clone, Debug)]
pub struct Target {
    pub subtarget: Subtarget,
    /// Calling conventions have changed between versions.
    pub llvm_major: u32,
    /// `+enable-flat-scratch`
    pub asks_for_flat_scratch: bool,
    pub uses_global_isel: bool,
    /// SelectionDAG takes over where GlobalISel gives up.
    pub may_fall_back: bool,
    /// The function names another GPU than the compiler was given, for which descriptors are written.
    pub has_foreign_descriptor: bool,
    /// Features were turned on that may bring instructions which the GPU lacks.
    pub has_added_instructions: bool,
    /// A kernel may use all registers that the hardware gives it, not only those that it declares.
    pub may_fill_granules: bool,
}

impl Target {
    /// For code whose compiler is not known.
    pub fn plain(subtarget: &Subtarget) -> Target {
        Target {
            subtarget: subtarget.clone(),
            llvm_major: u32::MAX,
            asks_for_flat_scratch: false,
            uses_global_isel: false,
            has_added_instructions: false,
            has_foreign_descriptor: false,
            may_fall_back: false,
            may_fill_granules: true,
        }
    }

    pub fn generation(&self) -> Generation {
        self.subtarget.generation()
    }

    pub fn wave_size(&self) -> u32 {
        self.subtarget.wave_size()
    }

    pub(super) fn for_lifting(&self) -> code::Target {
        code::Target::of(&self.subtarget)
    }

    /// Whether the stack is reached through a buffer, and its pointer scaled by the wave's size.
    pub(super) fn has_scratch_buffer(&self) -> bool {
        let is_asked = self.asks_for_flat_scratch && self.generation() >= Generation::Gfx9;
        !is_asked && !self.subtarget.has(Feature::ArchitectedFlatScratch)
    }

    /// Whether a shader's first two SGPRs lead to its scratch. LLVM 24 drops them where the hardware sets it up.
    pub(super) fn passes_scratch_pointer(&self) -> bool {
        let is_needless = self.subtarget.has(Feature::ArchitectedFlatScratch);
        self.subtarget.os == "mesa3d" && !(is_needless && self.llvm_major >= 24)
    }

    /// Up to LLVM 22, GPUs with no 16-bit arithmetic hold each 16-bit float as a 32-bit one.
    pub fn widens_halves(&self) -> bool {
        self.generation() < Generation::Gfx8 && self.llvm_major < 23
    }

    /// Whether 8-bit floats have the formats of the Open Compute Project, not those of gfx942.
    pub fn has_ocp_floats(&self) -> bool {
        self.generation() != Generation::Gfx942 || self.subtarget.has(Feature::Gfx950Insts)
    }
}
