//! What the check finds, as data.

use super::hardware::Bits;
use super::source::Request;
use crate::checks::waits::Scope;
use crate::code::ItemId;

/// One of the three things that an ordering may need of the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Cache bits on the access itself.
    Bits,
    WriteBack,
    Invalidate,
}

/// Why an access needs cache bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Atomic(Scope),
    Volatile,
    Nontemporal,
}

/// An acquire or a release. Of two, the greater has the wider scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ordering {
    pub scope: Scope,
    /// The atomic, or the item beside which the fence stands.
    pub at: ItemId,
    pub is_fence: bool,
}

/// An acquire, with the atomic read through which it learns that data is ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    pub acquire: Ordering,
    pub read: ItemId,
}

/// An access that may be what became of an atomic of the IR.
#[derive(Clone, Copy, Debug)]
pub struct Suspect {
    pub access: ItemId,
    /// No other access of its kind lacks the bits.
    pub is_alone: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Bits {
        access: ItemId,
        purpose: Purpose,
        needed: Bits,
    },
    /// `deadline` comes before the caches have been written back for the release.
    WriteBack { release: Ordering, deadline: ItemId },
    /// `deadline` comes before the caches have been emptied for the acquire.
    Invalidate {
        acquire: Ordering,
        deadline: ItemId,
        /// Both caches were emptied, but the inner one first.
        is_misordered: bool,
    },
    /// Guarded data is read through the scalar cache.
    ScalarLoad {
        load: ItemId,
        guard: Guard,
        /// Its pointer may be `noalias`, and then no other thread writes the data.
        is_doubtful: bool,
    },
    /// The IR asks for something that the code has nowhere, or not often enough.
    Lost {
        request: Request,
        need: Need,
        suspect: Option<Suspect>,
        /// The compiler may have found the request to be dead code.
        is_doubtful: bool,
    },
}
