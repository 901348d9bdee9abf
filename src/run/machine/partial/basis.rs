//! What a value rests on, besides ids and constants.

bitflags::bitflags! {
    /// The bits below the named ones each stand for one of the run's inputs, as `Names` has them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Basis: u64 {
        /// An invented value went into it, and did not merely pick it from among exact ones.
        const INVENTED = 1 << 60;
        /// That value was in memory, where it may break the kernel's unstated rules.
        const DATA = 1 << 61;
        /// Another wave may have written that value as a signal.
        const POLLED = 1 << 62;
        /// Something went into it that is not modelled, so its bits mean nothing.
        const UNKNOWN = 1 << 63;
        const _ = !0;
    }
}

impl Basis {
    pub const EXACT: Basis = Basis::empty();
    pub(super) const INPUT_BITS: usize = 60;

    /// Whether the value follows from ids and constants, on the way that the run has taken.
    pub fn is_known(self) -> bool {
        !self.has(Basis::INVENTED | Basis::DATA | Basis::UNKNOWN)
    }

    pub fn has(self, any: Basis) -> bool {
        self.intersects(any)
    }

    /// What a value gets from the condition that picks it. To pick by an argument is no more than
    /// to branch on it.
    pub(super) fn as_choice(self) -> Basis {
        if self.has(Basis::DATA) {
            self
        } else {
            self - Basis::INVENTED
        }
    }
}
