//! What later versions of LLVM do differently, besides the fixes that `Quirk` records.

use std::ops::RangeInclusive;

use crate::finding::nearest_modelled;
use crate::syntax::mir::Facts;

/// A rule that LLVM 22 lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Asynchronous copies are counted, and `WAIT_ASYNCMARK` waits for them.
    AsyncMarks,
    /// Branches, messages, barriers and accesses to hardware registers drain xcnt.
    ImplicitXcntDrains,
    /// Of a run of atomics, only the first waits on xcnt.
    OneXcntWaitPerRun,
    /// dscnt is also drained before a loop of one block whose last read of LDS is for the next trip.
    /// In return, a barrier no longer makes up for a store to LDS in the loop.
    FlushBeforeReadAhead,
    /// On a GPU with no counter for stores, those that a call may have left end with vmcnt(0).
    VmcntEndsUnknownStores,
    /// On gfx942 an invalidate counts on vmcnt, and no soft wait or return waits for invalidates alone.
    CountedInvalidate,
    /// A `naked` function does not wait on entry.
    NakedEntry,
    /// A scaled matrix multiplication counts twice on va_vdst.
    ScaledMatrixCountsTwice,
    /// Additions and multiplications of doubles count as double-precision work on va_vdst.
    DoubleArithmeticMarked,
    /// So do comparisons of doubles.
    DoubleComparesMarked,
    /// A gfx1250 kernel opens with a write-back, which works around a fault of the hardware.
    EntryWriteBack,
    /// It opens with a prefetch instead.
    EntryPrefetch,
    /// Wait insertion, no longer the prologue, turns on gfx1250's replay of several groups.
    EntryReplayMode,
    /// The tag `amdgcn-av: none` spares an ordering its write-back and its invalidate.
    AvailabilityTags,
    /// From gfx1250 on, an access to constant or thread-private memory gets the `nv` bit.
    NonVolatileBit,
    /// A direct load to LDS has an operand that says whether it is asynchronous.
    AsyncOperand,
    /// A reduction that names no strategy uses DPP.
    DppByDefault,
    /// A reduction moves a scalar to a VGPR with a `COPY`.
    ReductionCopies,
}

impl Change {
    fn versions(self) -> RangeInclusive<u32> {
        use Change::*;
        match self {
            EntryWriteBack => 23..=23,
            AsyncMarks
            | ImplicitXcntDrains
            | OneXcntWaitPerRun
            | FlushBeforeReadAhead
            | VmcntEndsUnknownStores
            | NakedEntry
            | ScaledMatrixCountsTwice
            | DoubleArithmeticMarked
            | AvailabilityTags
            | NonVolatileBit
            | AsyncOperand
            | DppByDefault
            | ReductionCopies => 23..=u32::MAX,
            CountedInvalidate | DoubleComparesMarked | EntryPrefetch | EntryReplayMode => {
                24..=u32::MAX
            }
        }
    }

    /// Whether the compiler that these facts came from has the rule.
    pub fn is_in(self, facts: &Facts) -> bool {
        let version = nearest_modelled(facts.options.llvm_major);
        self.versions().contains(&version)
    }
}
