//! The SGPRs that VALU instructions have read, which is the first step of two hazards.

use super::actor::{Actor, File, Is, Registers};
use super::rule::Prelude;
use crate::gpu::Span;

/// Each set has one bit for each SGPR, and two for VCC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exposure {
    read_pairs: u128,
    masks: u128,
    /// The masks since whose use no VALU has read an SGPR.
    last_masks: u128,
}

/// VCC takes the place of the pair after the last SGPR.
const VCC_BITS: u128 = 0b11 << 106;
const EVEN_BITS: u128 = u128::MAX / 3;

fn bits(span: Span) -> u128 {
    if span.overlaps(Span::VCC) {
        VCC_BITS
    } else if File::Sgpr.holds(span) {
        let range = span.range();
        ((1 << range.len) - 1) << range.first
    } else {
        0
    }
}

fn bits_of(actor: Actor, part: Registers) -> u128 {
    actor.registers(part).fold(0, |all, span| all | bits(span))
}

impl Exposure {
    /// Where other code has run before, any pair may have been read.
    pub const AFTER_OTHER_CODE: Exposure = Exposure {
        read_pairs: u128::MAX,
        masks: 0,
        last_masks: 0,
    };

    /// Notes what an instruction reads, which it does before it writes.
    pub fn read(&mut self, actor: Actor) {
        if !actor.is.contains(Is::VALU) {
            return;
        }
        let read = bits_of(actor, Registers::Read);
        if read != 0 {
            let pairs = (read | read >> 1) & EVEN_BITS;
            self.read_pairs |= pairs | pairs << 1;
            self.last_masks = 0;
        }
    }

    /// The first write after a mask's use is the one at risk. That is never the write of the
    /// instruction that uses it, as in a carry chain, so its own mask counts only from here.
    pub fn write(&mut self, actor: Actor) {
        if self.masks != 0 && actor.is.contains(Is::WRITES_SGPR) {
            self.masks &= !bits_of(actor, Registers::Written);
            self.last_masks &= self.masks;
        }
        if actor.is.contains(Is::VALU) {
            self.last_masks |= bits_of(actor, Registers::Mask);
            self.masks |= self.last_masks;
        }
    }

    pub fn forget_pairs(&mut self) {
        self.read_pairs = 0;
    }

    /// A SALU instruction that reads an exposed register waits for all the VALU's writes of its kind.
    pub fn kinds_of(self, actor: Actor) -> Is {
        let mut is = Is::empty();
        if actor.is.contains(Is::ANY_SALU) {
            let read = bits_of(actor, Registers::Read) & self.read_pairs;
            is.set(Is::SALU_READS_EXPOSED_SGPR, read & !VCC_BITS != 0);
            is.set(Is::SALU_READS_EXPOSED_VCC, read & VCC_BITS != 0);
        }
        is
    }

    /// Whether a write of these registers is the second step.
    pub fn has(self, prelude: Prelude, written: Span) -> bool {
        let exposed = bits(written)
            & match prelude {
                Prelude::PairWasRead => self.read_pairs,
                Prelude::MaskWasRead => self.masks,
                Prelude::MaskWasJustRead => self.last_masks,
                Prelude::RowBefore => 0,
            };
        exposed != 0
    }

    /// Returns whether this changed.
    pub fn join(&mut self, other: Exposure) -> bool {
        let before = *self;
        self.read_pairs |= other.read_pairs;
        self.masks |= other.masks;
        self.last_masks |= other.last_masks;
        before != *self
    }
}
