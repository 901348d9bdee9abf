//! What LLVM's tables say about each opcode. The passes may rely on this; the checker must not.

mod later;

use bitflags::bitflags;
use rustc_hash::FxHashMap;

bitflags! {
    /// The AMDGPU-specific flags of an opcode, at their bit positions in LLVM 22's `TSFlags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Encoding: u64 {
        const SALU = 1 << 0;
        const VALU = 1 << 1;
        const TRANSCENDENTAL = 1 << 16;
        const MUBUF = 1 << 17;
        const MTBUF = 1 << 18;
        const SMEM = 1 << 19;
        const MIMG = 1 << 20;
        const VIMAGE = 1 << 21;
        const VSAMPLE = 1 << 22;
        const EXPORT = 1 << 23;
        const FLAT = 1 << 24;
        const DS = 1 << 25;
        const SPILL = 1 << 26;
        const LDS_DIRECT = 1 << 28;
        const VINTERP = 1 << 29;
        const VM_CNT = 1 << 32;
        const EXP_CNT = 1 << 33;
        const LGKM_CNT = 1 << 34;
        const TENSOR_CNT = 1 << 38;
        const SCALAR_STORE = 1 << 39;
        const ASYNC_CNT = 1 << 41;
        const MAYBE_ATOMIC = 1 << 43;
        const FLAT_GLOBAL = 1 << 51;
        const MFMA = 1 << 54;
        const DOT = 1 << 55;
        const FLAT_SCRATCH = 1 << 56;
        const ATOMIC_NO_RETURN = 1 << 57;
        const ATOMIC_RETURN = 1 << 58;
        const WMMA = 1 << 59;
        const TIED_SOURCE_NOT_READ = 1 << 60;
        const GWS = 1 << 62;
        const SWMMAC = 1 << 63;

        const BUFFER = Self::MUBUF.bits() | Self::MTBUF.bits();
        const IMAGE = Self::MIMG.bits() | Self::VIMAGE.bits() | Self::VSAMPLE.bits();
        const VMEM = Self::BUFFER.bits() | Self::IMAGE.bits() | Self::FLAT.bits();
        const ATOMIC = Self::ATOMIC_NO_RETURN.bits() | Self::ATOMIC_RETURN.bits();
    }

    /// The flags that every LLVM target has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        const MAY_LOAD = 1 << 0;
        const MAY_STORE = 1 << 1;
        const CALL = 1 << 2;
        const RETURN = 1 << 3;
        const BRANCH = 1 << 4;
        const TERMINATOR = 1 << 5;
        /// Emits no code, like `KILL` or `DBG_VALUE`.
        const META = 1 << 6;
        /// Control never reaches the next instruction.
        const NO_FALLTHROUGH = 1 << 7;
    }
}

impl Encoding {
    /// Whether it moves data between LDS and other memory, with no VGPR in between. LLVM classes such
    /// an instruction as both VALU and memory.
    pub fn is_direct(self) -> bool {
        self.contains(Encoding::VALU) && self.intersects(Encoding::MUBUF | Encoding::FLAT)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct OpcodeInfo {
    pub encoding: Encoding,
    pub traits: Traits,
}

#[derive(Debug, Default)]
pub struct OpcodeTable {
    by_name: FxHashMap<&'static str, OpcodeInfo>,
}

impl OpcodeTable {
    /// Also knows the opcodes that later versions of LLVM added or renamed.
    pub fn get(&self, name: &str) -> Option<OpcodeInfo> {
        self.get_linked(name).or_else(|| self.get_later(name))
    }

    fn get_linked(&self, name: &str) -> Option<OpcodeInfo> {
        self.by_name.get(name).copied()
    }
}

impl FromIterator<(&'static str, OpcodeInfo)> for OpcodeTable {
    fn from_iter<T: IntoIterator<Item = (&'static str, OpcodeInfo)>>(entries: T) -> Self {
        OpcodeTable {
            by_name: entries.into_iter().collect(),
        }
    }
}
