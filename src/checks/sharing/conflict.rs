//! Two accesses that meet, and how sure that is.

use std::collections::BTreeMap;

use super::effect::Stream;
use super::shadow::{Bytes, Visit};
use crate::code::ItemId;
use crate::run::machine::partial::{Basis, pointer_and_offset};
use crate::run::memory::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// One wave does both, and one of them is a copy.
    Wait,
    /// Two waves do them with no barrier between.
    Barrier,
    /// A barrier lies between, but the earlier may be unfinished there.
    WaitAtBarrier,
    /// The earlier comes between its wave's signal and its wait.
    Signal,
}

/// Why a conflict is only a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// A copy is issued after the access, and takes far longer.
    CopyIsSlower,
    GroupSize,
    OneWorkItem,
    Start,
    MaybeAtomic,
    MaybeSignalled,
    Values,
    Lanes,
    Address,
    Path,
}

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub gap: Gap,
    pub earlier: Visit,
    pub later: Visit,
    pub bytes: Bytes,
    /// The last wait on the earlier one's counter, or the last barrier, if there is one.
    pub place: Option<ItemId>,
    /// The count that would do: before the later access, or before the barrier.
    pub count: u32,
    pub doubt: Option<Doubt>,
    /// The position of its run.
    pub run: usize,
}

impl Conflict {
    pub fn is_race(&self) -> bool {
        self.gap != Gap::Wait
    }

    pub fn add_doubt(&mut self, doubt: Doubt) {
        self.doubt = self.doubt.max(Some(doubt));
    }

    /// `None` if invented values are as likely to be at fault as the code.
    pub fn weighed(mut self) -> Option<Conflict> {
        let (earlier, later) = (self.earlier, self.later);
        let address = earlier.address | later.address;
        // Only the arguments' pointers are known to point at memory that waves share.
        if self.bytes.space == Space::Global
            && pointer_and_offset(self.bytes.range().start).is_none()
        {
            return None;
        }
        if !address.is_known() {
            // An index from memory may well hit what a known address does. Two such indices may be
            // distinct by a rule of the kernel's, and an offset among its arguments is set to fit.
            let has_one_known = earlier.address.is_known() || later.address.is_known();
            let is_index = address.has(Basis::DATA) && !address.has(Basis::UNKNOWN);
            if !(has_one_known && is_index && self.is_race() && self.bytes.space == Space::Lds) {
                return None;
            }
            self.add_doubt(Doubt::Address);
        }
        if (earlier.lanes | later.lanes).has(Basis::DATA | Basis::UNKNOWN) {
            self.add_doubt(Doubt::Lanes);
        }
        let may_be_atomic = |own: Visit, other: Visit| own.may_be_atomic && other.how.is_atomic();
        if self.gap == Gap::Barrier
            && (may_be_atomic(earlier, later) || may_be_atomic(later, earlier))
        {
            self.add_doubt(Doubt::MaybeAtomic);
        }
        if !self.is_race() && earlier.stream == Stream::Lds {
            self.add_doubt(Doubt::CopyIsSlower);
        }
        if earlier.is_twin_of(&later) {
            let (own, theirs) = earlier.data.zip(later.data)?;
            let basis = own.basis | theirs.basis;
            if own.addresses != theirs.addresses
                || own.values == theirs.values
                || basis.has(Basis::UNKNOWN)
            {
                return None;
            }
            if !basis.is_known() {
                self.add_doubt(Doubt::Values);
            }
        }
        Some(self)
    }
}

/// One missing wait or barrier makes many accesses meet. This keeps one conflict for each: the
/// surest, and of those the one that needs the lowest count.
#[derive(Default)]
pub struct Conflicts(BTreeMap<(Option<ItemId>, Gap, Stream), Conflict>);

impl Conflicts {
    pub fn add(&mut self, new: Conflict) {
        let stream = match new.gap {
            Gap::Barrier | Gap::Signal => Stream::Lds,
            Gap::Wait | Gap::WaitAtBarrier => new.earlier.stream,
        };
        let kept = self.0.entry((new.place, new.gap, stream)).or_insert(new);
        if (new.doubt, new.count) < (kept.doubt, kept.count) {
            *kept = new;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Conflict> {
        self.0.values()
    }

    pub fn take(&mut self) -> impl Iterator<Item = Conflict> + use<> {
        std::mem::take(&mut self.0).into_values()
    }
}
