//! One numbering for all that an operation in flight can have a claim on.

use crate::gpu::{Half, RegFile, Register};
use crate::syntax::mir::{InstrId, RegOperand};

/// A run of units. A VGPR is two units, one for each half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

const AGPRS: u32 = 2 * RegFile::Vgpr.size() as u32;
const SGPRS: u32 = AGPRS + 2 * RegFile::Agpr.size() as u32;
const TTMPS: u32 = SGPRS + RegFile::Sgpr.size() as u32;
const SPECIALS: u32 = TTMPS + RegFile::Ttmp.size() as u32;
const MARKS: u32 = SPECIALS + 32;
const ALU_READS: u32 = MARKS + 8;
const LDS_GROUPS: u32 = ALU_READS + SGPRS;
const INSTRS: u32 = 1 << 30;

/// The 64-bit special registers, whose halves end in `_lo` and `_hi`.
const SPECIAL_PAIRS: [&str; 6] = ["vcc", "exec", "flat_scr", "xnack_mask", "tba", "tma"];

impl Span {
    pub const VCC: Span = Span {
        start: SPECIALS,
        end: SPECIALS + 2,
    };
    pub const EXEC: Span = Span {
        start: SPECIALS + 2,
        end: SPECIALS + 4,
    };
    const M0: Span = Span::unit(SPECIALS + 30);
    const NULL: Span = Span::unit(SPECIALS + 31);
    pub const SCC: Span = Span::unit(MARKS);
    /// Claimed by a FLAT access that counts twice.
    pub const GENERIC_FLAT: Span = Span::unit(MARKS + 1);
    pub const GDS: Span = Span::unit(MARKS + 2);
    /// Claimed by every write to LDS.
    pub const LDS: Span = Span::unit(MARKS + 3);

    pub const BUCKET_UNITS: u32 = 4;

    const fn unit(unit: u32) -> Span {
        Span {
            start: unit,
            end: unit + 1,
        }
    }

    /// The LDS that writes with one set of alias metadata touch.
    pub fn lds_group(index: usize) -> Span {
        Span::unit(LDS_GROUPS + index as u32)
    }

    /// The memory that one instruction touches.
    pub fn memory_of(instr: InstrId) -> Span {
        Span::unit(INSTRS + instr.0)
    }

    /// The inverse of `memory_of`.
    pub fn instr(self) -> Option<InstrId> {
        self.start.checked_sub(INSTRS).map(InstrId)
    }

    /// `None` for a register that nothing ever waits for.
    pub fn of(operand: &RegOperand) -> Option<Span> {
        let range = match operand.physical()? {
            Register::Range(range) => range,
            Register::Special(name) => return Span::of_special(name),
        };
        let (base, width) = match range.file {
            RegFile::Vgpr => (0, 2),
            RegFile::Agpr => (AGPRS, 2),
            RegFile::Sgpr => (SGPRS, 1),
            RegFile::Ttmp => (TTMPS, 1),
        };
        let start = base + width * u32::from(range.first);
        Some(match range.half {
            Some(half) if range.file.is_vector() => {
                Span::unit(start + u32::from(half == Half::High))
            }
            _ => Span {
                start,
                end: start + width * u32::from(range.len),
            },
        })
    }

    fn of_special(name: &str) -> Option<Span> {
        match name {
            "exec" => Some(Span::EXEC),
            "mode" => None,
            "scc" => Some(Span::SCC),
            "m0" => Some(Span::M0),
            "sgpr_null" | "sgpr_null64" => Some(Span::NULL),
            _ => SPECIAL_PAIRS
                .iter()
                .zip((SPECIALS..).step_by(2))
                .find_map(|(pair, start)| match name.strip_prefix(pair)? {
                    "" => Some(Span {
                        start,
                        end: start + 2,
                    }),
                    "_lo" => Some(Span::unit(start)),
                    "_hi" => Some(Span::unit(start + 1)),
                    _ => None,
                }),
        }
    }

    pub fn is_vector(self) -> bool {
        self.start < SGPRS
    }

    pub fn whole_registers(self) -> Span {
        if self.is_vector() {
            Span {
                start: self.start & !1,
                end: self.end.next_multiple_of(2),
            }
        } else {
            self
        }
    }

    /// Stands for a VALU instruction's pending read of these VGPRs, which only a write must await.
    pub fn as_alu_read(self) -> Span {
        Span {
            start: self.start + ALU_READS,
            end: self.end + ALU_READS,
        }
    }

    /// A bit for each `BUCKET_UNITS` units, wrapping round. Spans that overlap share a bit.
    pub fn buckets(self) -> u128 {
        let first = self.start / Span::BUCKET_UNITS;
        let count = self.end.div_ceil(Span::BUCKET_UNITS) - first;
        (u128::MAX >> (u128::BITS - count.clamp(1, u128::BITS))).rotate_left(first)
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn units(self) -> impl Iterator<Item = Span> {
        (self.start..self.end).map(Span::unit)
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}
