//! What each value of a function is used for, which tells what to invent for its inputs.
//!
//! Roles only guide the search: a wrong one costs trials, and never a verdict.

use crate::run::signature::Scalar;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Roles: u32 {
        /// It goes into an address.
        const INDEX = 1;
        /// It is added to an address as it is, so its low bits may have to be zero.
        const BYTE_OFFSET = 1 << 1;
        /// It decides when a loop ends, or how much is copied or allocated.
        const BOUND = 1 << 2;
        /// It is the amount of a shift, or a lane.
        const SHIFT = 1 << 3;
        /// It picks an element of a vector.
        const ELEMENT = 1 << 4;
        const DIVISOR = 1 << 5;
        /// It is what a `cmpxchg` finds, or an atomic load that may be waiting for a value.
        const EXPECTED = 1 << 6;
        const CALLEE = 1 << 7;
        /// These say what its bits are taken for.
        const POINTER = 1 << 8;
        const HALVES = 1 << 9;
        const BFLOATS = 1 << 10;
        const FLOATS = 1 << 11;
        const DOUBLES = 1 << 12;
        /// The four words of a buffer resource have a bit each.
        const FIRST_WORD = 1 << 13;
        const RESOURCE = 0xf << 13;
        const STRUCTURED = 1 << 17;
        const DIVIDEND = 1 << 18;
    }
}

impl Roles {
    pub const MAGNITUDES: Roles = Roles::from_bits_truncate(0x3f);

    pub fn of_bits_of(scalar: Scalar) -> Roles {
        match scalar {
            Scalar::Half => Roles::HALVES,
            Scalar::BFloat => Roles::BFLOATS,
            Scalar::Float => Roles::FLOATS,
            Scalar::Double => Roles::DOUBLES,
            Scalar::Pointer { bits: 64, .. } => Roles::POINTER,
            Scalar::Pointer { .. } => Roles::INDEX | Roles::BYTE_OFFSET,
            Scalar::Integer { .. } => Roles::empty(),
        }
    }

    pub fn of_resource_word(word: u32) -> Roles {
        Roles::from_bits_truncate(Roles::FIRST_WORD.bits() << word) & Roles::RESOURCE
    }

    /// The first word of a resource that the value holds.
    pub fn resource_word(self) -> Option<u32> {
        let words = (self & Roles::RESOURCE).bits() / Roles::FIRST_WORD.bits();
        (words != 0).then(|| words.trailing_zeros())
    }
}
