//! What an operation in flight can have a claim on.

use crate::gpu::{Register, Span};
use crate::syntax::mir::{InstrId, RegOperand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Registers(Span),
    /// A VALU instruction has yet to read these VGPRs, which only a write must wait for.
    AluRead(Span),
    /// A FLAT access counts on two counters.
    GenericFlat,
    Gds,
    /// Every write to LDS claims this.
    Lds,
    /// The LDS that the writes with one set of alias metadata touch.
    LdsGroup(u32),
    /// The memory that one instruction touches.
    MemoryOf(InstrId),
}

impl From<Span> for Claim {
    fn from(span: Span) -> Claim {
        Claim::Registers(span)
    }
}

impl Claim {
    /// The registers of two claims of one kind.
    fn spans(self, other: Claim) -> Option<(Span, Span)> {
        match (self, other) {
            (Claim::Registers(own), Claim::Registers(other))
            | (Claim::AluRead(own), Claim::AluRead(other)) => Some((own, other)),
            _ => None,
        }
    }

    pub fn overlaps(self, other: Claim) -> bool {
        match self.spans(other) {
            Some((own, other)) => own.overlaps(other),
            None => self == other,
        }
    }

    pub fn covers(self, other: Claim) -> bool {
        match self.spans(other) {
            Some((own, other)) => own.covers(other),
            None => self == other,
        }
    }

    /// Whether `holds` for each half of its registers, or for the whole if it has none.
    pub fn all_parts(self, holds: impl Fn(Claim) -> bool) -> bool {
        let halves = |span: Span| span.indices().map(Span::half_at);
        match self {
            Claim::Registers(span) => halves(span).map(Claim::Registers).all(holds),
            Claim::AluRead(span) => halves(span).map(Claim::AluRead).all(holds),
            _ => holds(self),
        }
    }

    /// Claims that overlap share a bucket.
    pub fn buckets(self) -> u128 {
        match self {
            Claim::Registers(span) | Claim::AluRead(span) => buckets(span),
            // Few functions use the registers of the last bucket.
            _ => 1 << (u128::BITS - 1),
        }
    }
}

pub const HALVES_PER_BUCKET: usize = 4;

/// A quick filter for overlap, with one bit for each bucket of registers. The bits wrap round.
pub fn buckets(span: Span) -> u128 {
    let halves = span.indices();
    let first = (halves.start / HALVES_PER_BUCKET) as u32;
    let count = halves.end.div_ceil(HALVES_PER_BUCKET) as u32 - first;
    (u128::MAX >> (u128::BITS - count.clamp(1, u128::BITS))).rotate_left(first)
}

/// `None` for a register that nothing ever waits for.
pub fn registers(operand: &RegOperand) -> Option<Span> {
    match operand.physical()? {
        // Almost every vector instruction names one of these two.
        Register::Special("exec") => Some(Span::EXEC),
        Register::Special("mode") => None,
        // LLVM tracks the null register like any other.
        Register::Special("sgpr_null" | "sgpr_null64") => Some(Span::NULL),
        register => Span::new(register),
    }
}
