//! Registers as ranges on one axis, in halves, so that overlap is two comparisons.

use std::fmt;
use std::ops::Range;

use super::{Half, RegFile, RegRange, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    first: u16,
    end: u16,
}

/// Each file's first register, with room for the largest.
const FILES: [(RegFile, u16); 4] = [
    (RegFile::Vgpr, 0),
    (RegFile::Agpr, 1056),
    (RegFile::Sgpr, 1312),
    (RegFile::Ttmp, 1440),
];
const SPECIAL: u16 = 1456;
const NAMED: [(&str, Span); 20] = [
    ("vcc", Span::VCC),
    ("vcc_lo", Span::VCC_LO),
    ("vcc_hi", Span::of(SPECIAL + 1, 1)),
    ("exec", Span::EXEC),
    ("exec_lo", Span::EXEC_LO),
    ("exec_hi", Span::of(SPECIAL + 3, 1)),
    ("scc", Span::SCC),
    ("m0", Span::M0),
    ("flat_scr", Span::FLAT_SCRATCH),
    ("flat_scr_lo", Span::of(SPECIAL + 6, 1)),
    ("flat_scr_hi", Span::of(SPECIAL + 7, 1)),
    ("xnack_mask", Span::of(SPECIAL + 8, 2)),
    ("xnack_mask_lo", Span::of(SPECIAL + 8, 1)),
    ("xnack_mask_hi", Span::of(SPECIAL + 9, 1)),
    ("tba", Span::of(SPECIAL + 10, 2)),
    ("tba_lo", Span::of(SPECIAL + 10, 1)),
    ("tba_hi", Span::of(SPECIAL + 11, 1)),
    ("tma", Span::of(SPECIAL + 12, 2)),
    ("tma_lo", Span::of(SPECIAL + 12, 1)),
    ("tma_hi", Span::of(SPECIAL + 13, 1)),
];

impl Span {
    pub const VCC: Span = Span::of(SPECIAL, 2);
    pub const VCC_LO: Span = Span::of(SPECIAL, 1);
    pub const EXEC: Span = Span::of(SPECIAL + 2, 2);
    pub const EXEC_LO: Span = Span::of(SPECIAL + 2, 1);
    pub const M0: Span = Span::of(SPECIAL + 5, 1);
    pub const FLAT_SCRATCH: Span = Span::of(SPECIAL + 6, 2);
    pub const QUEUE_POINTER: Span = Span::of(FILES[RegFile::Sgpr as usize].1, 2);
    pub const SCC: Span = Span::of(SPECIAL + 4, 1);
    /// The register that discards what is written to it. It is no storage, so `new` never gives it.
    pub const NULL: Span = Span::of(SPECIAL + 14, 1);

    pub const TTMP0: Span = Span::of(FILES[RegFile::Ttmp as usize].1, 1);

    const fn of(register: u16, count: u16) -> Span {
        Span {
            first: 2 * register,
            end: 2 * (register + count),
        }
    }

    /// `None` for a name that stands for no storage, such as `sgpr_null` or `src_shared_base`.
    pub fn new(register: Register) -> Option<Span> {
        match register {
            Register::Range(range) => Some(range.into()),
            Register::Special(name) => NAMED
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, span)| *span),
        }
    }

    /// Only a single whole VGPR has halves.
    pub fn narrowed(self, half: Option<Half>) -> Span {
        if self.end - self.first != 2 || !self.is_vector() {
            return self;
        }
        match half {
            Some(Half::Low) => Span {
                end: self.end - 1,
                ..self
            },
            Some(Half::High) => Span {
                first: self.first + 1,
                ..self
            },
            None => self,
        }
    }

    pub fn widened(self) -> Span {
        Span {
            first: self.first & !1,
            end: self.end.next_multiple_of(2),
        }
    }

    /// The same VGPRs in another of gfx1250's banks of 256.
    pub fn in_bank(self, bank: u8) -> Span {
        let shift = if self.first < 2 * 256 {
            2 * 256 * u16::from(bank)
        } else {
            0
        };
        Span {
            first: self.first + shift,
            end: self.end + shift,
        }
    }

    /// These registers and the next ones as one span, if they are neighbours.
    pub fn joined(self, next: Span) -> Option<Span> {
        (self.end == next.first).then_some(Span {
            first: self.first,
            end: next.end,
        })
    }

    pub fn is_vector(self) -> bool {
        self.first < 2 * FILES[RegFile::Sgpr as usize].1
    }

    /// For a scalar span: the place of its first register among the SGPRs, the TTMPs and the named ones.
    pub const fn scalar_index(self) -> usize {
        (self.first / 2 - FILES[RegFile::Sgpr as usize].1) as usize
    }

    /// The named registers count as TTMPs beyond the last.
    pub fn range(self) -> RegRange {
        let (first, len) = (self.first / 2, (self.end - self.first).div_ceil(2));
        let (file, base) = FILES
            .iter()
            .rfind(|(_, base)| *base <= first)
            .unwrap_or(&FILES[0]);
        let half = if self.first % 2 == 1 {
            Half::High
        } else {
            Half::Low
        };
        RegRange {
            file: *file,
            first: first - base,
            len,
            half: (self.end - self.first == 1).then_some(half),
        }
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.first < other.end && other.first < self.end
    }

    pub fn covers(self, other: Span) -> bool {
        self.first <= other.first && other.end <= self.end
    }

    /// The places of its halves on the axis, which starts with the VGPRs.
    pub fn indices(self) -> Range<usize> {
        self.first.into()..self.end.into()
    }

    /// The half of a register that has this place on the axis.
    pub fn half_at(index: usize) -> Span {
        Span {
            first: index as u16,
            end: index as u16 + 1,
        }
    }

    /// Meaningful only for spans that overlap.
    pub fn common(self, other: Span) -> Span {
        Span {
            first: self.first.max(other.first),
            end: self.end.min(other.end),
        }
    }
}

impl From<RegRange> for Span {
    fn from(range: RegRange) -> Span {
        Span::of(FILES[range.file as usize].1 + range.first, range.len).narrowed(range.half)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, _)) = NAMED.iter().find(|(_, span)| span == self) {
            return f.write_str(name);
        }
        self.range().fmt(f)
    }
}
