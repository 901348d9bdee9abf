//! Physical registers.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegFile {
    Vgpr,
    Agpr,
    Sgpr,
    Ttmp,
}

impl RegFile {
    pub const ALL: [RegFile; 4] = [RegFile::Vgpr, RegFile::Agpr, RegFile::Sgpr, RegFile::Ttmp];

    pub fn mir_prefix(self) -> &'static str {
        match self {
            RegFile::Vgpr => "vgpr",
            RegFile::Agpr => "agpr",
            RegFile::Sgpr => "sgpr",
            RegFile::Ttmp => "ttmp",
        }
    }

    pub fn asm_prefix(self) -> &'static str {
        match self {
            RegFile::Vgpr => "v",
            RegFile::Agpr => "a",
            RegFile::Sgpr => "s",
            RegFile::Ttmp => "ttmp",
        }
    }

    /// How many registers the largest GPU has in this file.
    pub const fn size(self) -> u16 {
        match self {
            RegFile::Vgpr => 1024,
            RegFile::Agpr => 256,
            RegFile::Sgpr => 106,
            RegFile::Ttmp => 16,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, RegFile::Vgpr | RegFile::Agpr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    Low,
    High,
}

/// Consecutive 32-bit registers of one file, or half of one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegRange {
    pub file: RegFile,
    pub first: u16,
    pub len: u16,
    pub half: Option<Half>,
}

impl RegRange {
    pub fn indices(self) -> std::ops::Range<u16> {
        self.first..self.first + self.len
    }
}

/// Prints as assembly does: `v3`, `s[4:7]`, `v0.h`.
impl fmt::Display for RegRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, first) = (self.file.asm_prefix(), self.first);
        match (self.len, self.half) {
            (_, Some(Half::Low)) => write!(f, "{prefix}{first}.l"),
            (_, Some(Half::High)) => write!(f, "{prefix}{first}.h"),
            (1, None) => write!(f, "{prefix}{first}"),
            (len, None) => write!(f, "{prefix}[{first}:{}]", first + len - 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Range(RegRange),
    /// By its MIR name: `vcc`, `vcc_lo`, `exec`, `m0`, `scc`, `mode`, `sgpr_null`...
    Special(&'static str),
}
