//! The GPU and the options that a function is compiled for.

use crate::gpu::{Generation, Gpu};
use crate::syntax::ir::Flags;

/// What the meaning of IR depends on, beyond its text.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub gpu: &'static Gpu,
    pub generation: Generation,
    pub wave_size: u32,
    /// Whether the runtime is HSA, which gives a kernel a dispatch packet and hidden arguments.
    pub is_hsa: bool,
    /// Whether floats of 8 bits are in the formats of the Open Compute Project, not those of gfx942.
    pub has_ocp_floats: bool,
    /// Whether 16-bit floats are computed in 32 bits, and rounded only when LLVM must.
    pub widens_halves: bool,
    /// The fast-math flags that `llc`'s options give to every instruction.
    pub float_flags: Flags,
    /// Whether `llc`'s options flush denormals.
    pub flushes_denormals: bool,
    /// Whether `"denormal-fp-math"` means anything. LLVM 23 keeps it in text, and ignores it.
    pub heeds_quoted_denormal_modes: bool,
}
