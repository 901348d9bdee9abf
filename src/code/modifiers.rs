//! What follows an instruction's operands in assembly, and stands among them in MIR.

use bitflags::bitflags;
use smallvec::SmallVec;

use crate::gpu::Generation;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub flags: Flags,
    /// As the instruction states it, which for some is not in bytes.
    pub offset: i32,
    /// For an LDS access to two places.
    pub second_offset: u8,
    pub cache: CachePolicy,
    pub output_scale: OutputScale,
    /// One bit for each source that takes its high half, and after those one for the result.
    pub op_sel: u8,
    /// For packed operations: the same for the upper of the two.
    pub op_sel_hi: u8,
    /// One bit for each source whose upper element is negated.
    pub neg_hi: u8,
    pub dpp: Option<Dpp>,
    pub sdwa: Option<Sdwa>,
    /// The rarer numbers, if they are not 0.
    fields: SmallVec<[(Field, u16); 2]>,
}

bitflags! {
    /// Each but the last has its name in assembly, in capitals.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const CLAMP = 1 << 0;
        const OFFEN = 1 << 1;
        const IDXEN = 1 << 2;
        const ADDR64 = 1 << 3;
        const LDS = 1 << 4;
        const GDS = 1 << 5;
        const TFE = 1 << 6;
        const LWE = 1 << 7;
        const SCALE_OFFSET = 1 << 8;
        const UNORM = 1 << 9;
        const DA = 1 << 10;
        const R128 = 1 << 11;
        const A16 = 1 << 12;
        const D16 = 1 << 13;
        const DONE = 1 << 14;
        const COMPR = 1 << 15;
        const VM = 1 << 16;
        const ROW_EN = 1 << 17;
        const HIGH = 1 << 18;
        const MATRIX_A_REUSE = 1 << 19;
        const MATRIX_B_REUSE = 1 << 20;
        /// Some modifier was not worked out, such as an offset that the linker fills in. It is none
        /// that decides which registers are used or how the instruction counts.
        const INCOMPLETE = 1 << 31;
    }
}

/// Each has its name in assembly, in camel case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Field {
    Bitop3,
    ByteSel,
    ScaleSel,
    Fi,
    BoundCtrl,
    Cbsz,
    Abid,
    Blgp,
    IndexKey,
    MatrixAFmt,
    MatrixBFmt,
    MatrixAScale,
    MatrixBScale,
    MatrixAScaleFmt,
    MatrixBScaleFmt,
    Dmask,
    Dim,
    Format,
    Dfmt,
    Nfmt,
    WaitExp,
    #[strum(serialize = "wait_va_vdst", serialize = "wait_vdst")]
    WaitVaVdst,
    WaitVmVsrc,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CachePolicy {
    /// gfx942 calls it `sc0`.
    pub glc: bool,
    /// gfx942 calls it `nt`.
    pub slc: bool,
    pub dlc: bool,
    /// gfx942 calls it `sc1`.
    pub scc: bool,
    /// From gfx12 on, these three take the place of the bits above.
    pub temporal_hint: u8,
    pub scope: Scope,
    pub is_non_volatile: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    #[default]
    ComputeUnit,
    ShaderEngine,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputScale {
    #[default]
    One,
    Two,
    Four,
    Half,
}

/// Data-parallel primitives: the first source comes from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub pattern: LanePattern,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane whose source is out of range or inactive reads 0, where it would else be left out.
    pub reads_zero: bool,
    /// Inactive lanes are read too.
    pub fetches_inactive: bool,
}

/// A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePattern {
    /// Two bits for each lane of four.
    Quad(u8),
    /// Three bits for each lane of eight.
    Octet(u32),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    /// Lane 15 goes to the next row, or lane 31 to the two rows after it.
    RowBroadcast(u8),
    /// This lane of each row goes to all of it. gfx90a calls it `row_newbcast`.
    RowShare(u8),
    RowXor(u8),
}

/// Sub-dword addressing: each operand is a part of its register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub sources: [Part; 2],
    pub result: Part,
    pub rest_of_result: Rest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    Byte(u8),
    Word(u8),
    #[default]
    Whole,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rest {
    Zeroed,
    SignExtended,
    #[default]
    Kept,
}

impl Modifiers {
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// A field that assembly leaves out is 0.
    pub fn field(&self, field: Field) -> u16 {
        let found = self.fields.iter().find(|(own, _)| *own == field);
        found.map_or(0, |(_, value)| *value)
    }

    pub(super) fn set(&mut self, field: Field, value: i64) {
        if value != 0 {
            self.fields.push((field, value as u16));
            self.fields.sort_unstable();
        }
    }
}

impl CachePolicy {
    /// Reads MIR's operand, whose bits AMDGPUUsage gives for the buffer intrinsics.
    pub(super) fn of_bits(bits: i64, generation: Generation) -> CachePolicy {
        let bit = |index: u8| bits >> index & 1 != 0;
        if generation >= Generation::Gfx12 {
            return CachePolicy {
                temporal_hint: bits as u8 & 7,
                scope: Scope::of_number(bits >> 3),
                is_non_volatile: bit(5),
                ..CachePolicy::default()
            };
        }
        CachePolicy {
            glc: bit(0),
            slc: bit(1),
            dlc: bit(2),
            scc: bit(4),
            ..CachePolicy::default()
        }
    }

    /// For an atomic: it gives back the value that it found.
    pub fn returns(self) -> bool {
        self.glc || self.temporal_hint & 1 != 0
    }
}

impl Scope {
    pub(super) fn of_number(number: i64) -> Scope {
        [
            Scope::ComputeUnit,
            Scope::ShaderEngine,
            Scope::Device,
            Scope::System,
        ][number as usize & 3]
    }
}

impl OutputScale {
    pub(super) fn of_number(number: i64) -> OutputScale {
        [
            OutputScale::One,
            OutputScale::Two,
            OutputScale::Four,
            OutputScale::Half,
        ][number as usize & 3]
    }
}

impl LanePattern {
    /// Reads the `dpp_ctrl` field of the encoding.
    pub(super) fn of_number(control: i64) -> Option<LanePattern> {
        let count = control as u8 & 15;
        Some(match control {
            0..=0xff => LanePattern::Quad(control as u8),
            0x101..=0x10f => LanePattern::RowShiftLeft(count),
            0x111..=0x11f => LanePattern::RowShiftRight(count),
            0x121..=0x12f => LanePattern::RowRotateRight(count),
            0x130 => LanePattern::WaveShiftLeft,
            0x134 => LanePattern::WaveRotateLeft,
            0x138 => LanePattern::WaveShiftRight,
            0x13c => LanePattern::WaveRotateRight,
            0x140 => LanePattern::RowMirror,
            0x141 => LanePattern::RowHalfMirror,
            0x142 => LanePattern::RowBroadcast(15),
            0x143 => LanePattern::RowBroadcast(31),
            0x150..=0x15f => LanePattern::RowShare(count),
            0x160..=0x16f => LanePattern::RowXor(count),
            _ => return None,
        })
    }
}

impl Part {
    pub(super) fn of_number(number: i64) -> Option<Part> {
        match number {
            0..=3 => Some(Part::Byte(number as u8)),
            4 | 5 => Some(Part::Word(number as u8 - 4)),
            6 => Some(Part::Whole),
            _ => None,
        }
    }
}

impl Rest {
    pub(super) fn of_number(number: i64) -> Option<Rest> {
        [Rest::Zeroed, Rest::SignExtended, Rest::Kept]
            .get(usize::try_from(number).ok()?)
            .copied()
    }
}
