//! The values of one call of a function, in all lanes of a wave.

use super::format::Format;
pub use crate::run::launch::lanes_in;
use crate::run::signature::Scalar;

/// A position in [`Registers`].
pub type Slot = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Certainty {
    Exact,
    /// The value is known but its bits are not. A NaN stands for any NaN, a zero for either zero,
    /// and another float for those near it. A pointer is one whose address LLVM chooses.
    Loose,
    Unknown,
}

/// A scalar of at most 64 bits, with zeros above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Datum {
    pub bits: u64,
    pub certainty: Certainty,
}

impl Datum {
    pub const UNKNOWN: Datum = Datum {
        bits: 0,
        certainty: Certainty::Unknown,
    };

    pub fn exact(bits: u64) -> Datum {
        let certainty = Certainty::Exact;
        Datum { bits, certainty }
    }

    pub fn loose(bits: u64) -> Datum {
        let certainty = Certainty::Loose;
        Datum { bits, certainty }
    }

    pub fn exact_bits(self) -> Option<u64> {
        (self.certainty == Certainty::Exact).then_some(self.bits)
    }

    /// Whether `bits` are a value that this datum stands for, or `None` if any bits may be.
    pub fn allows(self, scalar: Scalar, bits: u64) -> Option<bool> {
        match (self.certainty, Format::of(scalar)) {
            (Certainty::Exact, _) => Some(bits & low_bits(scalar.bits()) == self.bits),
            (Certainty::Unknown, _) | (Certainty::Loose, None) => None,
            (Certainty::Loose, Some(format)) => {
                let (allowed, found) = (format.decode(self.bits), format.decode(bits));
                if allowed.is_nan() {
                    return Some(found.is_nan());
                }
                // This is far above the error of any expansion on the operands that give a loose
                // result, and far below the effect of a wrong operation.
                let tolerance = if format.bits == 16 {
                    1. / 32.
                } else {
                    1. / 4096.
                };
                Some(allowed == found || (allowed - found).abs() <= allowed.abs() * tolerance)
            }
        }
    }
}

/// A mask of 1 to 64 bits.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

/// The lanes in which a slot is not exact. A lane in both masks is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubt {
    pub unknown: u64,
    pub loose: u64,
}

impl Doubt {
    pub fn inexact(self) -> u64 {
        self.unknown | self.loose
    }
}

#[derive(Debug, Default)]
pub struct Registers {
    /// The number of lanes held.
    pub width: usize,
    bits: Vec<u64>,
    pub doubts: Vec<Doubt>,
}

/// The slots below a step's results, among which are all its sources.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    width: usize,
    bits: &'a [u64],
}

impl<'a> Earlier<'a> {
    pub fn lanes(self, slot: Slot) -> &'a [u64] {
        &self.bits[slot as usize * self.width..][..self.width]
    }
}

impl Registers {
    pub fn new(slots: usize, width: usize) -> Registers {
        let unknown = u64::MAX;
        Registers {
            width,
            bits: vec![0; slots * width],
            doubts: vec![Doubt { unknown, loose: 0 }; slots],
        }
    }

    pub fn lanes(&self, slot: Slot) -> &[u64] {
        &self.bits[slot as usize * self.width..][..self.width]
    }

    pub fn doubt(&self, slot: Slot) -> Doubt {
        self.doubts[slot as usize]
    }

    /// The lanes in which any of `slots` is not exact.
    pub fn inexact(&self, slots: &[Slot]) -> u64 {
        let doubts = slots.iter().map(|slot| self.doubt(*slot));
        doubts.fold(0, |lanes, doubt| lanes | doubt.inexact())
    }

    /// The lanes in which `slot` holds `value`, however certainly.
    pub fn lanes_equal(&self, slot: Slot, value: u64) -> u64 {
        let lanes = self.lanes(slot).iter().rev();
        lanes.fold(0, |mask, bits| mask << 1 | u64::from(*bits == value))
    }

    /// The lanes of `result` to write, beside all that came before it to read.
    pub fn split(&mut self, result: Slot) -> (Earlier<'_>, &mut [u64]) {
        let width = self.width;
        let (bits, rest) = self.bits.split_at_mut(result as usize * width);
        (Earlier { width, bits }, &mut rest[..width])
    }

    #[inline]
    pub fn get(&self, slot: Slot, lane: usize) -> Datum {
        let doubt = self.doubt(slot);
        let certainty = if doubt.inexact() >> lane & 1 == 0 {
            Certainty::Exact
        } else if doubt.unknown >> lane & 1 == 0 {
            Certainty::Loose
        } else {
            Certainty::Unknown
        };
        let bits = self.bits[slot as usize * self.width + lane];
        Datum { bits, certainty }
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, lane: usize, datum: Datum) {
        self.bits[slot as usize * self.width + lane] = datum.bits;
        let doubt = &mut self.doubts[slot as usize];
        let others = !(1 << lane);
        let mark = |certainty| u64::from(datum.certainty == certainty) << lane;
        doubt.unknown = doubt.unknown & others | mark(Certainty::Unknown);
        doubt.loose = doubt.loose & others | mark(Certainty::Loose);
    }

    pub fn fill(&mut self, slot: Slot, datum: Datum) {
        self.split(slot).1.fill(datum.bits);
        let all_if = |certainty| 0u64.wrapping_sub(u64::from(datum.certainty == certainty));
        self.doubts[slot as usize] = Doubt {
            unknown: all_if(Certainty::Unknown),
            loose: all_if(Certainty::Loose),
        };
    }

    /// Copies the lanes in `mask` from a slot of `source`.
    pub fn copy(&mut self, to: Slot, source: &Registers, from: Slot, mask: u64) {
        let (lanes, doubt) = (source.lanes(from), source.doubt(from));
        let target = self.split(to).1;
        if mask == low_bits(lanes.len() as u32) {
            target.copy_from_slice(lanes);
        } else {
            for lane in lanes_in(mask) {
                target[lane] = lanes[lane];
            }
        }
        let old = &mut self.doubts[to as usize];
        old.unknown = old.unknown & !mask | doubt.unknown & mask;
        old.loose = old.loose & !mask | doubt.loose & mask;
    }

    /// A copy of some slots, numbered from 0.
    pub fn gather(&self, slots: impl ExactSizeIterator<Item = Slot>) -> Registers {
        let mut copy = Registers {
            width: self.width,
            bits: Vec::with_capacity(slots.len() * self.width),
            doubts: Vec::with_capacity(slots.len()),
        };
        for slot in slots {
            copy.bits.extend_from_slice(self.lanes(slot));
            copy.doubts.push(self.doubt(slot));
        }
        copy
    }
}
