//! The one registry of LLVM's known bugs. `docs/llvm-bugs.md` gives an input for each.

use std::ops::RangeInclusive;

use super::{OPEN, Quirk};

/// A fault that explains findings. Those that share one print as a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bug {
    /// Stable and kebab-case, for `--allow`.
    pub name: &'static str,
    /// The major versions of LLVM that have it.
    pub versions: RangeInclusive<u32>,
    pub status: Status,
    /// The public report, if there is one.
    pub report: Option<&'static str>,
    /// The quirks by which our passes copy it.
    pub quirks: &'static [Quirk],
    pub summary: &'static str,
}

/// How sure it is that LLVM is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// One of LLVM's maintainers has fixed or acknowledged it.
    Confirmed,
    Unconfirmed,
    /// The hardware may not mind, so its findings are warnings.
    Doubtful,
    /// LLVM keeps its contract, and the input breaks it.
    SourcesFault,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Status::Confirmed => "confirmed",
            Status::Unconfirmed => "unconfirmed",
            Status::Doubtful => "unconfirmed and doubtful",
            Status::SourcesFault => "the source's fault, not LLVM's",
        }
    }
}

impl Bug {
    pub fn named(name: &str) -> Option<&'static Bug> {
        BUGS.iter().copied().find(|bug| bug.name == name)
    }

    pub fn is_confirmed(&self) -> bool {
        self.status == Status::Confirmed
    }

    /// Whether `--allow known` covers it.
    pub fn is_llvms(&self) -> bool {
        self.status != Status::SourcesFault
    }

    pub fn is_in(&self, major: u32) -> bool {
        self.versions.contains(&major)
    }

    /// The value of `Finding::known_bug` for this bug in a compiler of the given version.
    pub fn name_in(&self, major: u32) -> Option<String> {
        self.is_in(major).then(|| self.name.to_owned())
    }
}

macro_rules! pull {
    ($number:literal) => {
        Some(concat!(
            "https://github.com/llvm/llvm-project/pull/",
            $number
        ))
    };
}

/// Each row gives the fields of a `Bug` in their order.
macro_rules! bugs {
    ($($constant:ident $name:literal $versions:expr, $status:ident, $report:expr,
        [$($quirk:ident),*], $summary:literal;)*) => {
        $(pub const $constant: &Bug = &Bug {
            name: $name,
            versions: $versions,
            status: Status::$status,
            report: $report,
            quirks: &[$(Quirk::$quirk),*],
            summary: $summary,
        };)*

        pub const BUGS: &[&Bug] = &[$($constant),*];
    };
}

bugs! {
    WBL2_RELEASE "wbl2-release" 18..=22, Confirmed, pull!(178316), [UncountedWriteBack],
        "buffer_wbl2 is not counted on vmcnt, so a release loses the wait for its write-back.";
    LOOP_FENCE_WAIT "loop-fence-wait" 18..=23, Confirmed, pull!(220357), [LoopFenceWait],
        "The wait of a fence or an atomic in a loop is erased before the back edge has been seen.";
    LOOP_FENCE_MERGED_WAIT "loop-fence-merged-wait" 24..=OPEN, Unconfirmed, None, [LoopFenceMergedWait],
        "A fence or an atomic in a loop that must wait on one counter on the first trip loses its \
         wait on another, which only later trips need.";
    LDS_DMA_NOT_LGKM "lds-dma-not-lgkm" 22..=22, Confirmed, pull!(179305), [DirectLoadOnLgkmcnt],
        "global_load_lds is counted on lgkmcnt, so a later count is too high.";
    DEALLOC_LOOP_SCRATCH "dealloc-loop-scratch" 15..=22, Confirmed, pull!(178401), [EarlyDealloc],
        "VGPRs are deallocated although a scratch store reaches the exit by a back edge.";
    EARLY_EXIT_EXEC "early-exit-exec" 0..=OPEN, Doubtful, None, [EarlyExitExec],
        "The exit block of a kill, made after wait insertion, clears exec with an export or a GDS \
         access pending.";
    CHAIN_CALL_EXEC "chain-call-exec" 21..=OPEN, Unconfirmed, None, [ChainCallExec],
        "A chain call sets exec after wait insertion, while an access may still be replayed.";
    EXPERT_ASM_UNTRACKED "expert-asm-untracked" 22..=OPEN, SourcesFault, None, [ExpertAsmUntracked],
        "In expert mode the source must itself wait on va_vdst for the VALU results of inline \
         assembly.";
    EXPERT_VALU_WAR "expert-valu-war" 22..=23, Confirmed, pull!(201619), [ExpertValuRead],
        "In expert mode a load may overwrite a register that a VALU instruction has yet to read.";
    EXPERT_ASYNC_DMA_VSRC "expert-async-dma-vsrc" 22..=22, Confirmed, pull!(203292), [ExpertDirectLoadAsValu],
        "In expert mode an asynchronous load to LDS is taken for a VALU instruction: its sources \
         get no waits, and it is counted on va_vdst.";
    EXPERT_VSRC_OTHER_COUNTER "expert-vsrc-other-counter" 22..=23, Confirmed, pull!(178711), [ExpertImpliedSourceWait],
        "In expert mode a wait on one counter is taken to imply vm_vsrc for accesses on another.";
    EXPERT_PRECISE_MEMORY "expert-precise-memory" 22..=OPEN, Doubtful, None, [ExpertPreciseMemory],
        "With precise-memory in expert mode, the wait on va_vdst after an access is recorded and \
         then erased.";
    XCNT_ASSUMED_DRAINED "xcnt-assumed-drained" 22..=OPEN, Unconfirmed, None, [XcntAssumedDrained],
        "A load that overwrites a held source on one path is taken to drain xcnt on all.";
    FLAT_PARTIAL_WAIT "flat-partial-wait" 0..=OPEN, Unconfirmed, None, [FlatPartialWait],
        "The source's own wait for a count above 0 is trusted while a generic flat access, which \
         has no order, is pending.";
    GFX1250_INV_ACQUIRE "gfx1250-inv-acquire" 21..=22, Confirmed, pull!(175865), [UnwaitedInvalidate, EarlyWriteBack],
        "gfx1250 gets no wait after a global_inv or before a global_wb of agent scope or more.";
    SMEM_WAR_ALIAS "smem-war-alias" 0..=OPEN, Confirmed, Some("https://github.com/llvm/llvm-project/issues/203610"), [ScalarLoadOvertaken],
        "A store waits for an earlier scalar load only if both use the very same IR pointer.";
    LDS_DMA_WAR_WAVEFRONT "lds-dma-war-wavefront" 0..=OPEN, Confirmed, pull!(220288), [DirectLoadOvertakesLds],
        "A direct load to LDS does not wait for the wave's own earlier LDS accesses.";
    LDS_DMA_OTHER_LANE "lds-dma-other-lane" 18..=OPEN, Confirmed, pull!(175845), [DirectLoadOtherLane],
        "Alias analysis sees only the first lane's word of a direct load to LDS.";
    LDS_DMA_UNSCOPED "lds-dma-unscoped" 18..=OPEN, Unconfirmed, None, [DirectLoadForgotten],
        "An LDS access with alias information ignores the direct loads that have no alias scope.";
    LDS_DMA_FIRST_OF_SCOPE "lds-dma-first-of-scope" 18..=OPEN, Unconfirmed, None, [DirectLoadForgotten],
        "Of the writes to LDS that share an alias scope, alias analysis is asked only about the \
         first.";
    LDS_DMA_LOCAL_FENCE "lds-dma-local-fence" 22..=OPEN, Unconfirmed, None, [WideReleaseSkipsDirectLoads],
        "A release of LDS alone waits for direct loads only at work-group scope.";
    FLAT_SAMPLER_WAW "flat-sampler-waw" 0..=OPEN, Unconfirmed, None, [FlatSamplerWaw],
        "A sample or a ray test may overwrite the result of a pending flat load without a wait on \
         vmcnt.";
    LDS_DMA_JOIN "lds-dma-join" 21..=OPEN, Unconfirmed, None, [DirectLoadForgotten],
        "A pending direct load to LDS is forgotten where two paths meet.";
    ASM_CLOBBER_WAW "asm-clobber-waw" 20..=OPEN, Unconfirmed, None, [AsmClobberIgnored],
        "The VGPR clobbers of inline assembly that also clobbers memory are ignored.";
    GFX12_ISFIRST_SCC "gfx12-isfirst-scc" 18..=21, Confirmed, pull!(157843), [],
        "The late write of SCC by s_barrier_signal_isfirst is not tracked.";
    TRUE16_D16_OTHER_HALF "true16-d16-other-half" 21..=21, Confirmed, pull!(157795), [],
        "A 16-bit load is taken to leave the other half of its VGPR alone.";
    LDS_DMA_RELEASE "lds-dma-release" 0..=21, Confirmed, pull!(150887), [],
        "A work-group release ignores direct loads to LDS.";
    CUMODE_RELEASE "cumode-release" 0..=21, Confirmed, pull!(161638), [],
        "In CU mode a work-group release does not wait for vector accesses.";
    GFX1250_XCNT "gfx1250-xcnt" 21..=21, Confirmed, pull!(168852), [],
        "xcnt is not drained before an atomic, or is taken as drained by a wait on kmcnt.";
    XCNT_MIXED_JOIN "xcnt-mixed-join" 22..=OPEN, Unconfirmed, None, [XcntMixedJoin],
        "Where a scalar and a vector access meet at a join, the wait for the one's result is \
         taken to drain xcnt for both.";
    XCNT_REMOVED_BRANCH "xcnt-removed-branch" 23..=OPEN, Unconfirmed,
        Some("https://github.com/llvm/llvm-project/issues/213394"), [RemovableBranchDrainsXcnt],
        "Wait insertion relies on a branch to drain xcnt, and a later pass removes that branch.";
    XCNT_FLAT_IN_RUN "xcnt-flat-in-run" 23..=OPEN, Unconfirmed, None, [AtomicRunSpansFlat],
        "An atomic gets no wait on xcnt if only a generic flat access stands between it and an \
         earlier atomic.";
    INVALIDATE_HIDES_STORES "invalidate-hides-stores" 24..=OPEN, Unconfirmed, None, [InvalidateHidesStores],
        "On gfx942 a release, a volatile access or a return loses its wait for a store if a \
         buffer_inv is pending too.";
    STORE_BY_BACK_EDGE "store-by-back-edge" 23..=OPEN, Unconfirmed, None, [StoreByBackEdge],
        "Before gfx10, a store that comes by a back edge is forgotten if no wait on vmcnt stands \
         between the loop and a call or a callee's entry.";
    HALVES_OF_TWO_KINDS "halves-of-two-kinds" 23..=OPEN, Unconfirmed, None, [SeparateHalves],
        "A load to half a VGPR does not wait for a write of another kind to the other half.";
    GDS_COUNT_OUT_OF_ORDER "gds-count-out-of-order" 21..=OPEN, Unconfirmed, None, [GdsCountOutOfOrder],
        "An always-GDS instruction waits for a count above 0, although another kind of operation \
         on lgkmcnt may finish out of turn.";
    BARRIER_ANSWER_COUNTED "barrier-answer-counted" 22..=OPEN, Unconfirmed, None, [BarrierAnswerCounted],
        "The answer of s_barrier_signal_isfirst still counts on kmcnt after s_barrier_wait has \
         settled it, so the count for an older message is too high.";
    GFX11_MSAA_WAW "gfx11-msaa-waw" 15..=20, Confirmed, pull!(141726), [],
        "image_msaa_load is taken to return in order with plain loads.";
    GFX12_LOAD_WAW "gfx12-load-waw" 18..=18, Confirmed, pull!(105549), [],
        "gfx12's loads are taken to write their registers in order.";
    GDS_ORDERED_COUNT "gds-ordered-count" 0..=20, Confirmed, pull!(131338), [],
        "Always-GDS instructions get no waits around them.";
    DEALLOC_SCRATCH_STORE "dealloc-scratch-store" 15..=16, Confirmed, Some("https://reviews.llvm.org/D153295"), [],
        "VGPRs are deallocated with a scratch store pending.";
    GFX12_SYS_STORE "gfx12-sys-store" 18..=18, Confirmed, pull!(82996), [],
        "A system-scope store gets no wait for earlier accesses.";
    SENDMSG_DEALLOC_NOP "sendmsg-dealloc-nop" 15..=OPEN, Doubtful, None, [SendmsgDeallocNop],
        "A MSG_DEALLOC_VGPRS that the source sends through llvm.amdgcn.s.sendmsg gets no s_nop.";
    DEALLOC_NOP "dealloc-nop" 15..=16, Confirmed, Some("https://reviews.llvm.org/D155681"), [],
        "MSG_DEALLOC_VGPRS is sent without its s_nop.";
    ASM_WAIT_STATES "asm-wait-states" 0..=OPEN, SourcesFault, None, [],
        "LLVM does not look into inline assembly, which must bring the wait states that its \
         instructions need.";
    SPACING_ONE_PATH "spacing-one-path" 0..=OPEN, Unconfirmed, Some("https://github.com/llvm/llvm-project/issues/108347"), [],
        "Where two paths lead back to one producer, only the one that is walked first is measured.";
    SPACING_ACROSS_CALL "spacing-across-call" 0..=OPEN, Doubtful, None, [],
        "Wait states are not counted across a call or a return.";
    MFMA_TWENTIETH_STATE "mfma-twentieth-state" 20..=23, Confirmed, pull!(222040), [],
        "On gfx950, 19 wait states after an MFMA are accepted where 20 are needed.";
    WIDE_STORE_SOFFSET "wide-store-soffset" 0..=22, Confirmed, pull!(197267), [],
        "The data of a wide buffer store with an SGPR offset is overwritten with no wait state.";
    GDS_AFTER_AGPR_READ "gds-after-agpr-read" 0..=OPEN, Unconfirmed, None, [],
        "On gfx908, an access that also reads M0 gets no wait states after v_accvgpr_read.";
    HALF_INTERP_AFTER_M0 "half-interp-after-m0" 0..=OPEN, Unconfirmed, None, [],
        "On gfx9, a 16-bit interpolation gets no wait state after a write of M0.";
    REPLAY_ACROSS_ASM "replay-across-asm" 0..=OPEN, Unconfirmed, None, [],
        "With XNACK, inline assembly with no instruction is taken to end a run of loads.";
    SAVEEXEC_AFTER_ACCESS "saveexec-after-access" 0..=OPEN, Doubtful, None, [],
        "On gfx101x, s_and_saveexec and its kin overwrite the EXEC that an access still reads.";
    WMMA_THEN_TRANS "wmma-then-trans" 21..=22, Confirmed, pull!(186269), [],
        "On gfx1250, a transcendental is not kept apart from the WMMA that it depends on.";
    WMMA_THEN_DUAL "wmma-then-dual" 21..=22, Confirmed, pull!(183573), [],
        "On gfx1250, a dual instruction is not kept apart from the WMMA that it depends on.";
    TRANS_THEN_DUAL "trans-then-dual" 21..=23, Unconfirmed, None, [],
        "On gfx1250, a dual instruction overwrites the source of the transcendental just before it.";
    REPLAY_LONG_RUN "replay-long-run" 0..=OPEN, Unconfirmed, None, [],
        "With XNACK, a load may overwrite a source of one that is over five places earlier in its run.";
    WMMA_C_OVERWRITTEN "wmma-c-overwritten" 21..=OPEN, Unconfirmed, Some("https://github.com/llvm/llvm-project/issues/222932"), [],
        "On gfx1250, a VALU instruction overwrites the C of a WMMA that may still read it.";
    GFX12_SGPR_REUSE "gfx12-sgpr-reuse" 18..=19, Confirmed, pull!(100067), [],
        "On gfx120x, a write of an SGPR that a VALU instruction has read gets no s_wait_alu.";
    FAT_POINTER_SCOPE "fat-pointer-scope" 19..=OPEN, Unconfirmed, None, [],
        "An atomic through a buffer fat pointer loses its scope, and so its cache bits.";
    SCALAR_LOAD_AFTER_ACQUIRE "scalar-load-after-acquire" 15..=OPEN, Confirmed, pull!(219991), [],
        "Data that is acquired through a read-modify-write is read through the scalar cache.";
    SCALAR_LOAD_AFTER_POLL "scalar-load-after-poll" 23..=OPEN, Confirmed, pull!(219991), [],
        "Data that is acquired by a monotonic load and a fence is read through the scalar cache.";
    INNER_CACHE_FIRST "inner-cache-first" 0..=18, Confirmed, pull!(81450), [],
        "On gfx10 and gfx11 an acquire empties L0 before L1, from which L0 can refill.";
    GFX6_MISPLACED_STATUS "gfx6-misplaced-status" 0..=OPEN, Unconfirmed, None, [],
        "On gfx6, SelectionDAG widens a two-component load with a status to three components, and \
         returns the third as the status.";
    GFX6_THREE_DWORDS "gfx6-three-dwords" 0..=OPEN, Unconfirmed, None, [],
        "GlobalISel selects buffer_load_dwordx3 on gfx6, which lacks it.";
    DIVERGENT_SOFFSET "divergent-soffset" 0..=OPEN, Confirmed, pull!(95249), [],
        "SelectionDAG leaves a divergent scalar offset in a vector register, which no GPU can \
         encode.";
    VOLATILE_BUFFER_LOAD_DROPPED "volatile-buffer-load-dropped" 0..=OPEN, Unconfirmed, None, [],
        "A volatile load from a buffer is deleted if its result is unused.";
    REDUCE_WIDE_COMPARE "reduce-wide-compare" 17..=22, Confirmed, pull!(208071), [ReduceWideCompare],
        "LLVM ends the loop of a divergent reduction with s_cmp_lg_u64, even on gfx6 and gfx7.";
    REDUCE_SCALAR_MUL_HI "reduce-scalar-mul-hi" 17..=22, Confirmed, pull!(208071), [ReduceScalarMulHi],
        "LLVM folds a uniform 64-bit add or sub reduction with s_mul_hi_u32, even before gfx9.";
    REDUCE_SUBTRACTS_ROWS "reduce-subtracts-rows" 23..=OPEN, Unconfirmed, None, [ReduceSubtractsRows],
        "From gfx10 on, a DPP fsub of floats subtracts the sums of the rows from each other, where \
         it should add them.";
    REDUCE_PERMUTES_HALVES "reduce-permutes-halves" 23..=OPEN, Unconfirmed, None, [ReducePermutesHalves],
        "On gfx10 and gfx11 a wave64 DPP reduction loses lanes 0 to 31, as ds_permute_b32 stays \
         within a half of the wave.";
    REDUCE_CLOBBERS_SCC "reduce-clobbers-scc" 17..=23, Unconfirmed, None, [ReduceClobbersScc],
        "LLVM's reduction pseudos do not declare that they write SCC, so one can land after a \
         compare.";
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{MODELLED_VERSIONS, Quirks};

    /// A quirk may outlive its bug, where a change to another part of LLVM has made it harmless.
    #[test]
    fn the_prediction_of_a_version_has_the_quirks_of_its_bugs() {
        for version in MODELLED_VERSIONS {
            let quirks = Quirks::of_version(version);
            for bug in BUGS.iter().filter(|bug| bug.is_in(version)) {
                for quirk in bug.quirks {
                    assert!(quirks.has(*quirk), "{} in {version}", bug.name);
                }
            }
        }
    }

    #[test]
    fn each_quirk_switches_alone() {
        let all: Quirks = Quirk::ALL.iter().copied().collect();
        for off in Quirk::ALL {
            let rest = all.without(&[*off]);
            for quirk in Quirk::ALL {
                assert_eq!(rest.has(*quirk), quirk != off);
            }
        }
    }

    #[test]
    fn a_version_that_is_not_modelled_takes_the_nearest_set() {
        let (oldest, newest) = MODELLED_VERSIONS.into_inner();
        assert_eq!(Quirks::of_version(16), Quirks::of_version(oldest));
        assert_eq!(Quirks::of_version(99), Quirks::of_version(newest));
        assert_ne!(Quirks::of_version(oldest), Quirks::of_version(newest));
    }
}
