//! What LLVM gets wrong and our passes copy, so that `match` stays meaningful.

use std::ops::RangeInclusive;

use super::{OPEN, nearest_modelled};

/// Each row gives a quirk's name, the modelled versions that have it, and what LLVM does.
macro_rules! quirks {
    ($($variant:ident $name:literal $versions:expr, $reason:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Quirk { $($variant),* }

        impl Quirk {
            pub const ALL: &[Quirk] = &[$(Quirk::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Quirk::$variant => $name),* }
            }

            pub fn versions(self) -> RangeInclusive<u32> {
                match self { $(Quirk::$variant => $versions),* }
            }

            /// What LLVM does, and why that is wrong.
            pub fn reason(self) -> &'static str {
                match self { $(Quirk::$variant => $reason),* }
            }
        }
    };
}

quirks! {
    // Wait insertion
    LoopFenceWait "loop-fence-wait" 22..=23,
        "A fence's wait is relaxed on the first visit of its block, before a back edge brings \
         more in flight.";
    LoopFenceMergedWait "loop-fence-merged-wait" 24..=OPEN,
        "A fence's wait survives the first visit of its block only if it has nothing to do then, \
         and stands behind no other wait.";
    UncountedWriteBack "uncounted-write-back" 22..=22,
        "buffer_wbl2 is not counted on vmcnt, so the release's wait for it is dropped.";
    DirectLoadOnLgkmcnt "direct-load-on-lgkmcnt" 22..=22,
        "global_load_lds is counted on lgkmcnt, which the hardware does not do, so later counts \
         are too high.";
    DirectLoadForgotten "direct-load-forgotten" 22..=OPEN,
        "An LDS access with alias metadata is held only against the first write of each alias \
         scope, on one incoming path.";
    EarlyDealloc "early-dealloc" 22..=22,
        "VGPR deallocation is decided on the first visit of the exit, before a loop's scratch \
         store is seen.";
    AsmClobberIgnored "asm-clobber-ignored" 22..=OPEN,
        "The VGPR clobbers of inline assembly that also touches memory are not waited for.";
    ScalarLoadOvertaken "scalar-load-overtaken" 22..=OPEN,
        "A store waits for an earlier scalar load only if both use the very same IR pointer.";
    ExpertValuRead "expert-valu-read" 22..=23,
        "In expert mode, a load may overwrite a VGPR that a VALU instruction has yet to read.";
    ExpertImpliedSourceWait "expert-implied-source-wait" 22..=23,
        "In expert mode, a wait on any memory counter is taken to imply vm_vsrc, even for another \
         counter's access.";
    ExpertDirectLoadAsValu "expert-direct-load-as-valu" 22..=22,
        "In expert mode, a direct load to LDS is treated as a VALU instruction, so its sources \
         are not guarded.";
    ExpertDoubleAsPlain "expert-double-as-plain" 22..=OPEN,
        "In expert mode, some double-precision opcodes, such as v_fmac_f64, are taken to finish in \
         order with 32-bit ones.";
    SccOnXcnt "scc-on-xcnt" 22..=OPEN,
        "On gfx1250, a late write of SCC's place on kmcnt is also read as a place on xcnt, which \
         adds needless waits.";
    XcntAssumedDrained "xcnt-assumed-drained" 22..=OPEN,
        "A vector access that overwrites an earlier one's source is taken to drain xcnt, so later \
         waits on it are dropped.";
    EarlyExitExec "early-exit-exec" 22..=OPEN,
        "The exit block of a kill or a demote is made after wait insertion, and clears exec under \
         a pending export.";
    ChainCallExec "chain-call-exec" 22..=OPEN,
        "A chain call's write of exec is made after wait insertion, while an access may still be \
         replayed.";
    ExpertAsmUntracked "expert-asm-untracked" 22..=OPEN,
        "In expert mode, the VGPRs that inline assembly reads and writes are not guarded by \
         va_vdst.";
    DirectLoadOtherLane "direct-load-other-lane" 22..=OPEN,
        "Alias analysis sees only the first lane's word of a direct load to LDS.";
    FlatSamplerWaw "flat-sampler-waw" 22..=OPEN,
        "A sample may overwrite the result of a pending flat load without a wait on vmcnt.";
    ExpertPreciseMemory "expert-precise-memory" 22..=OPEN,
        "With precise-memory in expert mode, the wait on va_vdst after an access is recorded and \
         then erased.";
    FlatPartialWait "flat-partial-wait" 22..=OPEN,
        "Before gfx10, the source's own wait for a count above 0 is taken to finish a generic \
         flat access.";
    XcntMixedJoin "xcnt-mixed-join" 22..=OPEN,
        "A wait on kmcnt or loadcnt is taken to drain xcnt, even after a join that leaves both \
         scalar and vector accesses on it.";
    GdsCountOutOfOrder "gds-count-out-of-order" 22..=OPEN,
        "An always-GDS instruction waits for a count above 0 on lgkmcnt, even while another kind \
         of operation may finish out of turn.";
    BarrierAnswerCounted "barrier-answer-counted" 22..=OPEN,
        "The answer of s_barrier_signal_isfirst still counts on kmcnt after s_barrier_wait has \
         settled it, so the count for an older message is too high.";
    SendmsgDeallocNop "sendmsg-dealloc-nop" 22..=OPEN,
        "A MSG_DEALLOC_VGPRS that the source sends gets no s_nop.";
    MarkForgetsEarlierCopies "mark-forgets-earlier-copies" 23..=23,
        "A wait for an async mark covers only the counters that were used since the mark before it.";
    RemovableBranchDrainsXcnt "removable-branch-drains-xcnt" 23..=OPEN,
        "Every branch is taken to drain xcnt, though a later pass removes some branches.";
    AtomicRunSpansFlat "atomic-run-spans-flat" 23..=OPEN,
        "A generic flat access is taken for an LDS access, so it does not end a run of atomics, \
         and the next atomic gets no wait on xcnt.";
    StoreByBackEdge "store-by-back-edge" 23..=OPEN,
        "Before gfx10, a loop is not visited again for a store on its back edge, if a caller or a \
         callee may have left one too.";
    SeparateHalves "separate-halves" 23..=OPEN,
        "A load to half a VGPR is held only against that half, though it may write all of it.";
    FlushesIdleCounters "flushes-idle-counters" 23..=OPEN,
        "The wait before a loop also asks for counters that the GPU lacks, which on a second \
         visit adds an s_waitcnt that waits for nothing.";
    InvalidateHidesStores "invalidate-hides-stores" 24..=OPEN,
        "On gfx942 a vmcnt that holds an invalidate and no load is taken to hold only invalidates, \
         though it counts stores too.";

    // The memory model
    UnwaitedInvalidate "unwaited-invalidate" 22..=22,
        "On gfx1250 LLVM does not wait for an agent- or system-scope invalidate, so a later load \
         can overtake it and read a stale line.";
    EarlyWriteBack "early-write-back" 22..=22,
        "On gfx1250 LLVM starts a write-back before earlier stores have reached L2, so it can \
         miss them.";
    DirectLoadOvertakesLds "direct-load-overtakes-lds" 22..=OPEN,
        "LLVM takes a wave's LDS accesses to stay in order, so a wavefront or one-address-space \
         release waits for none of them; but a later direct load to LDS can overtake them.";
    WideReleaseSkipsDirectLoads "wide-release-skips-direct-loads" 22..=OPEN,
        "LLVM waits for direct loads to LDS only in a workgroup release, so a wider fence that is \
         limited to LDS releases less than the workgroup one.";
    UnorderedDropsHints "unordered-drops-hints" 22..=OPEN,
        "LLVM ignores `volatile` and `nontemporal` on an unordered atomic load or store, which \
         AMDGPUUsage treats as a non-atomic one.";
    UnwaitedVolatileConstant "unwaited-volatile-constant" 22..=OPEN,
        "LLVM does not wait for a volatile vector load from the constant address space, though \
         AMDGPUUsage does.";

    // Buffers
    NarrowLdsOperand "narrow-lds-operand" 22..=OPEN,
        "LLVM says that a direct load writes four bytes of LDS, though each lane writes at least \
         that many, so alias analysis can take an overlapping access for a disjoint one.";

    // Three-operand instructions
    Bitop3RepeatsSharedWork "bitop3-repeats-shared-work" 22..=OPEN,
        "LLVM folds an operation into v_bitop3_b32 even if its result has other uses, which saves \
         nothing and keeps its sources alive.";

    // Wave reductions
    ReduceWideCompare "reduce-wide-compare" 22..=22,
        "LLVM ends a wave64 loop with s_cmp_lg_u64, which gfx6 and gfx7 lack.";
    ReduceScalarMulHi "reduce-scalar-mul-hi" 22..=22,
        "LLVM folds a uniform 64-bit add or sub with s_mul_hi_u32, which GPUs before gfx9 lack.";
    ReduceClobbersScc "reduce-clobbers-scc" 22..=23,
        "LLVM schedules a reduction between a scalar compare and its use, and the expansion \
         overwrites SCC.";
    ReduceSubtractsRows "reduce-subtracts-rows" 23..=OPEN,
        "From gfx10 on, a DPP fsub of floats subtracts the sums of the rows from each other.";
    ReducePermutesHalves "reduce-permutes-halves" 23..=OPEN,
        "A wave64 DPP reduction joins its halves with ds_permute_b32, which on gfx10 and gfx11 \
         stays within a half.";
    ReduceIgnoresDppHint "reduce-ignores-dpp-hint" 22..=22,
        "LLVM loops over the lanes even when the strategy operand asks for DPP.";
}

/// The quirks that are switched on for one run of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirks(u64);

const _: () = assert!(Quirk::ALL.len() <= u64::BITS as usize);

impl Quirks {
    /// The passes do what is right, as under `--fix`.
    pub const NONE: Quirks = Quirks(0);

    /// The passes do as this major version of LLVM does.
    pub fn of_version(major: u32) -> Quirks {
        let version = nearest_modelled(major);
        let all = Quirk::ALL.iter().copied();
        all.filter(|quirk| quirk.versions().contains(&version))
            .collect()
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & 1 << quirk as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Quirk> {
        let all = Quirk::ALL.iter().copied();
        all.filter(move |quirk| self.has(*quirk))
    }

    pub fn without(self, quirks: &[Quirk]) -> Quirks {
        self.iter().filter(|own| !quirks.contains(own)).collect()
    }
}

impl FromIterator<Quirk> for Quirks {
    fn from_iter<I: IntoIterator<Item = Quirk>>(quirks: I) -> Quirks {
        let bits = quirks.into_iter().map(|quirk| 1 << quirk as u32);
        Quirks(bits.fold(0, |all, bit| all | bit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_quirk_is_in_the_manuals_table() {
        let page = include_str!("../../docs/rules.md");
        for quirk in Quirk::ALL {
            let row = format!("| `{}` |", quirk.name());
            assert!(page.contains(&row), "docs/rules.md lacks {row}");
        }
    }
}
