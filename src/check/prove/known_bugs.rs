//! The faults of LLVM that the checker knows by sight. `docs/llvm-bugs.md` describes them.
//!
//! A name lets `--allow` hide a finding, so each pattern is as narrow as the bug.

use std::ops::RangeInclusive;

use crate::checks::waits::{
    Action, Cause, Duty, Hazard, Kind, Level, Overlap, Program, Stream, Traits, Unit,
};
use crate::finding::KnownBug;
use crate::gpu::Generation;

/// Who made the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    /// With its major version, if we ran it.
    Llvm(Option<u32>),
    Other,
}

struct Pattern {
    bug: KnownBug,
    versions: RangeInclusive<u32>,
    matches: fn(&Case) -> bool,
}

/// Stands for the end of a range of versions while the bug is open.
const OPEN: u32 = u32::MAX;

macro_rules! pull {
    ($number:literal) => {
        Some(concat!(
            "https://github.com/llvm/llvm-project/pull/",
            $number
        ))
    };
}

const fn pattern(
    name: &'static str,
    versions: RangeInclusive<u32>,
    report: Option<&'static str>,
    summary: &'static str,
    matches: fn(&Case) -> bool,
) -> Pattern {
    Pattern {
        bug: KnownBug {
            name,
            summary,
            report,
        },
        versions,
        matches,
    }
}

#[rustfmt::skip]
const PATTERNS: [Pattern; 38] = [
    pattern("wbl2-release", 18..=23, pull!(178316),
        "buffer_wbl2 is not counted on vmcnt, so a release loses the wait for its write-back.",
        |case| case.is(Cause::WriteBack) && case.generation() < Generation::Gfx10),
    pattern("loop-fence-wait", 18..=23, pull!(220357),
        "The wait of a fence or an atomic in a loop is erased before the back edge has been seen.",
        |case| case.is_soft_wait() && case.may_cross_back_edge()),
    pattern("lds-dma-not-lgkm", 22..=22, pull!(179305),
        "global_load_lds is counted on lgkmcnt, so a later count is too high.",
        |case| matches!(case.hazard.stream, Stream::Lds | Stream::FlatOnLds) && case.hazard.present.is_some()
            && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Global | Unit::Scratch, Action::DirectLoad)))),
    pattern("dealloc-loop-scratch", 15..=23, pull!(178401),
        "VGPRs are deallocated although a scratch store reaches the exit by a back edge.",
        |case| case.is(Cause::Dealloc) && case.may_cross_back_edge()),
    pattern("early-exit-exec", 0..=OPEN, None,
        "The exit block of a kill, made after wait insertion, clears exec with an export or a GDS access pending.",
        |case| case.is_late_source() && matches!(case.producer(), Kind::Export | Kind::Memory(Unit::Gds, _))
            && case.hazard.path.len() > 1
            && case.program.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).kind == Kind::Export)
            && ["exec, 0", "exec_lo, 0"].iter().any(|end| case.program.text(case.hazard.consumer).ends_with(end))),
    pattern("chain-call-exec", 21..=OPEN, None,
        "A chain call sets exec after wait insertion, while an access may still be replayed.",
        |case| case.is_late_source() && case.hazard.stream == Stream::VectorReplay
            && case.program.text(case.hazard.consumer).split(',').next().is_some_and(|start| start.ends_with(" exec_lo"))
            && case.program.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).kind == Kind::TailCall)),
    pattern("expert-asm-untracked", 22..=OPEN, None,
        "In expert mode the VALU results of inline assembly get no wait on va_vdst.",
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.op(case.hazard.producer).is(Traits::INLINE)),
    pattern("expert-valu-war", 22..=23, pull!(201619),
        "In expert mode a load may overwrite a register that a VALU instruction has yet to read.",
        |case| case.is_late_source() && matches!(case.hazard.stream, Stream::Valu(_))),
    pattern("expert-async-dma-vsrc", 22..=23, pull!(203292),
        "In expert mode an asynchronous load to LDS is taken for a VALU instruction: its sources get no waits, and it is counted on va_vdst.",
        |case| case.is_on_vm_vsrc() && is_asynchronous(case.producer())
            || matches!(case.hazard.stream, Stream::Valu(_))
                && (is_asynchronous(case.consumer()) || case.hazard.present.is_some() && case.passes(is_asynchronous))),
    pattern("expert-vsrc-other-counter", 22..=23, pull!(178711),
        "In expert mode a wait on one counter is taken to imply vm_vsrc for accesses on another.",
        |case| case.is_on_vm_vsrc() && (case.passes(|kind| kind == Kind::Wait) || case.passes_fence())),
    pattern("expert-precise-memory", 22..=OPEN, None,
        "With precise-memory in expert mode, the wait on va_vdst after an access is recorded and then erased.",
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.hardware.is_precise
            && (case.passes(|kind| kind == Kind::Wait || is_asynchronous(kind)) || case.passes_with(Traits::INLINE)
                || case.program.along(case.hazard).any(|id| case.program.text(id).starts_with("s_wait")))),
    pattern("xcnt-assumed-drained", 22..=OPEN, None,
        "A load that overwrites a held source on one path is taken to drain xcnt on all.",
        |case| case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1
            && case.passes(|kind| matches!(kind, Kind::Memory(_, Action::Load | Action::Atomic)))),
    pattern("flat-partial-wait", 0..=OPEN, None,
        "The source's own wait for a count above 0 is trusted while a generic flat access, which has no order, is pending.",
        |case| (matches!(case.hazard.stream, Stream::FlatOnVector | Stream::FlatOnLds)
                || case.generation() < Generation::Gfx10 && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Flat, _))))
            && case.passes_with(Traits::OWN)),
    pattern("gfx1250-inv-acquire", 21..=23, pull!(175865),
        "gfx1250 gets no wait after a global_inv or before a global_wb of agent scope or more.",
        |case| case.is(Cause::Invalidate) || case.is(Cause::BeforeWriteBack)),
    pattern("smem-war-alias", 0..=OPEN, Some("https://github.com/llvm/llvm-project/issues/203610"),
        "A store waits for an earlier scalar load only if both use the very same IR pointer.",
        |case| case.is(Cause::ScalarOvertaken) && !case.program.has_same_pointer(case.hazard.producer, case.hazard.consumer)),
    pattern("lds-dma-war-wavefront", 0..=OPEN, pull!(220288),
        "A direct load to LDS does not wait for the wave's own earlier LDS accesses.",
        |case| case.is(Cause::LdsReuse) && case.program.knows_intent),
    pattern("lds-dma-other-lane", 18..=OPEN, None,
        "Alias analysis sees only the first lane's word of a direct load to LDS.",
        |case| case.is(Cause::DirectLoad) && case.program.llvm_sees_no_overlap(case.hazard.producer, case.hazard.consumer)),
    pattern("lds-dma-unscoped", 18..=OPEN, None,
        "An LDS access with alias information ignores the direct loads that have no alias scope.",
        |case| case.is(Cause::DirectLoad) && case.program.has_alias_info(case.hazard.consumer)
            && !case.program.alias_metadata(case.hazard.producer).contains("!alias.scope")),
    pattern("lds-dma-first-of-scope", 18..=OPEN, None,
        "Of the writes to LDS that share an alias scope, alias analysis is asked only about the first.",
        |case| case.is(Cause::DirectLoad) && case.program.is_apart_from_namesake(case.hazard.producer, case.hazard.consumer)),
    pattern("lds-dma-local-fence", 22..=OPEN, None,
        "A release of LDS alone waits for direct loads only at work-group scope.",
        |case| case.is_release() && matches!(case.producer(), Kind::Memory(_, Action::DirectLoad))
            && case.program.has_wide_local_fence()),
    pattern("flat-sampler-waw", 0..=OPEN, None,
        "A sample or a ray test may overwrite the result of a pending flat load without a wait on vmcnt.",
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && matches!(case.producer(), Kind::Memory(Unit::Flat, _))
            && matches!(case.consumer(), Kind::Memory(Unit::Sampler | Unit::Bvh, _)) && case.generation() < Generation::Gfx12),
    pattern("lds-dma-join", 21..=OPEN, None,
        "A pending direct load to LDS is forgotten where two paths meet.",
        |case| case.is(Cause::DirectLoad) && case.hazard.path.len() > 1 && case.overlap() >= Overlap::SameObject),
    pattern("asm-clobber-waw", 20..=OPEN, None,
        "The VGPR clobbers of inline assembly that also clobbers memory are ignored.",
        |case| matches!(case.hazard.cause, Cause::Overwrite(register) | Cause::LateSource(register) if register.is_vector())
            && case.program.op(case.hazard.consumer).is(Traits::INLINE)
            && !case.program.op(case.hazard.producer).is(Traits::INLINE)),
    pattern("gfx12-isfirst-scc", 18..=21, pull!(157843),
        "The late write of SCC by s_barrier_signal_isfirst is not tracked.",
        |case| case.hazard.stream == Stream::BarrierScc),
    pattern("true16-d16-other-half", 21..=21, pull!(157795),
        "A 16-bit load is taken to leave the other half of its VGPR alone.",
        |case| case.is_on_result() && case.program.text(case.hazard.producer).contains("d16")
            && [".l", ".h"].iter().any(|half| case.program.text(case.hazard.consumer).contains(half))),
    pattern("lds-dma-release", 0..=21, pull!(150887),
        "A work-group release ignores direct loads to LDS.",
        |case| case.is_release() && matches!(case.producer(), Kind::Memory(_, Action::DirectLoad))),
    pattern("cumode-release", 0..=21, pull!(161638),
        "In CU mode a work-group release does not wait for vector accesses.",
        |case| case.is_release() && case.program.hardware.workgroup_release_drains
            && !case.program.hardware.workgroup_spans_caches && case.hazard.stream < Stream::Lds),
    pattern("gfx1250-xcnt", 21..=21, pull!(168852),
        "xcnt is not drained before an atomic, or is taken as drained by a wait on kmcnt.",
        |case| case.is(Cause::Replay) || case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1),
    pattern("xcnt-mixed-join", 22..=OPEN, None,
        "Where a scalar and a vector access meet at a join, the wait for the one's result is taken to drain xcnt for both.",
        |case| matches!(case.hazard.stream, Stream::VectorReplay | Stream::ScalarReplay) && case.hazard.path.len() > 1
            && case.follows_wait()),
    pattern("gds-count-out-of-order", 21..=OPEN, None,
        "An always-GDS instruction waits for a count above 0, although another kind of operation on lgkmcnt may finish out of turn.",
        |case| case.is(Cause::BusyGds) && case.hazard.present.is_some()
            && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Scalar | Unit::Lds | Unit::Flat, _) | Kind::Message))),
    pattern("barrier-answer-counted", 22..=OPEN, None,
        "The answer of s_barrier_signal_isfirst still counts on kmcnt after s_barrier_wait has settled it, so the count for an older message is too high.",
        |case| case.producer() == Kind::Message && case.hazard.present.is_some()
            && case.passes_with(Traits::LATE_SCC)),
    pattern("gfx11-msaa-waw", 15..=20, pull!(141726),
        "image_msaa_load is taken to return in order with plain loads.",
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads()
            && [case.hazard.producer, case.hazard.consumer].iter().any(|id| case.program.text(*id).contains("msaa"))),
    pattern("gfx12-load-waw", 18..=18, pull!(105549),
        "gfx12's loads are taken to write their registers in order.",
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads() && case.generation() == Generation::Gfx12),
    pattern("gds-ordered-count", 0..=20, pull!(131338),
        "Always-GDS instructions get no waits around them.",
        |case| case.is(Cause::BusyGds) || case.is(Cause::Order(Duty::AlwaysGds))),
    pattern("dealloc-scratch-store", 15..=16, Some("https://reviews.llvm.org/D153295"),
        "VGPRs are deallocated with a scratch store pending.",
        |case| case.is(Cause::Dealloc)),
    pattern("gfx12-sys-store", 18..=18, pull!(82996),
        "A system-scope store gets no wait for earlier accesses.",
        |case| case.is(Cause::SystemStore) && case.hazard.level == Level::Error),
    pattern("sendmsg-dealloc-nop", 15..=OPEN, None,
        "A MSG_DEALLOC_VGPRS that the source sends through llvm.amdgcn.s.sendmsg gets no s_nop.",
        |case| case.is(Cause::MissingNop) && case.sets_m0()),
    pattern("dealloc-nop", 15..=16, Some("https://reviews.llvm.org/D155681"),
        "MSG_DEALLOC_VGPRS is sent without its s_nop.",
        |case| case.is(Cause::MissingNop)),
];

pub const KNOWN_BUGS: &[KnownBug] = &{
    let mut bugs = [PATTERNS[0].bug; PATTERNS.len()];
    let mut index = 0;
    while index < bugs.len() {
        bugs[index] = PATTERNS[index].bug;
        index += 1;
    }
    bugs
};

pub fn explaining(program: &Program, hazard: &Hazard, maker: Maker) -> Option<&'static str> {
    let (Maker::Llvm(version), false) = (maker, hazard.is_disputed) else {
        return None;
    };
    let case = Case { program, hazard };
    let is_present =
        |pattern: &&Pattern| version.is_none_or(|version| pattern.versions.contains(&version));
    PATTERNS
        .iter()
        .filter(is_present)
        .find(|pattern| (pattern.matches)(&case))
        .map(|pattern| pattern.bug.name)
}

fn is_asynchronous(kind: Kind) -> bool {
    matches!(kind, Kind::Memory(_, Action::Untracked))
}

struct Case<'a> {
    program: &'a Program<'a>,
    hazard: &'a Hazard,
}

impl Case<'_> {
    fn is(&self, cause: Cause) -> bool {
        self.hazard.cause == cause
    }

    fn generation(&self) -> Generation {
        self.program.hardware.generation
    }

    fn producer(&self) -> Kind {
        self.program.op(self.hazard.producer).kind
    }

    fn consumer(&self) -> Kind {
        self.program.op(self.hazard.consumer).kind
    }

    /// The intrinsic puts an argument in m0, and LLVM's own message has none.
    fn sets_m0(&self) -> bool {
        let mut earlier = (0..self.hazard.consumer)
            .rev()
            .take_while(|id| self.program.op(*id).kind != Kind::Label);
        earlier.any(|id| self.program.text(id).starts_with("s_mov_b32 m0"))
    }

    /// In a loop with two entries, LLVM may take another edge for the back edge than we do.
    fn may_cross_back_edge(&self) -> bool {
        self.hazard.crosses_back_edge
            || self.hazard.path.len() > 1
                && self
                    .program
                    .may_be_in_irreducible_loop(self.hazard.producer)
    }

    fn follows_wait(&self) -> bool {
        self.program
            .along(self.hazard)
            .nth_back(1)
            .is_some_and(|id| self.program.op(id).kind == Kind::Wait)
    }

    fn overlap(&self) -> Overlap {
        self.program
            .overlap(self.hazard.producer, self.hazard.consumer)
    }

    fn passes(&self, wanted: impl Fn(Kind) -> bool) -> bool {
        self.program
            .along(self.hazard)
            .any(|id| wanted(self.program.op(id).kind))
    }

    fn passes_with(&self, traits: Traits) -> bool {
        self.program
            .along(self.hazard)
            .any(|id| self.program.op(id).is(traits))
    }

    fn passes_fence(&self) -> bool {
        let mut ops = self
            .program
            .along(self.hazard)
            .chain([self.hazard.producer]);
        ops.any(|id| self.program.op(id).is(Traits::FENCED))
    }

    fn is_release(&self) -> bool {
        matches!(
            self.hazard.cause,
            Cause::Order(Duty::Release { .. } | Duty::Sequence { .. })
        )
    }

    /// A wait that the memory legalizer puts before an operation, and wait insertion may erase.
    fn is_soft_wait(&self) -> bool {
        let is_acquire_fence = matches!(
            self.hazard.cause,
            Cause::Order(Duty::Acquire { is_fence: true, .. })
        );
        self.is_release()
            || is_acquire_fence
            || self.is(Cause::SystemStore)
            || self.is(Cause::Replay)
    }

    fn is_on_result(&self) -> bool {
        matches!(self.hazard.cause, Cause::Read(_) | Cause::Overwrite(_))
    }

    fn is_late_source(&self) -> bool {
        matches!(self.hazard.cause, Cause::LateSource(_))
    }

    fn is_on_vm_vsrc(&self) -> bool {
        matches!(
            self.hazard.stream,
            Stream::LdsSources | Stream::FlatSources | Stream::BufferSources
        )
    }

    fn is_between_loads(&self) -> bool {
        [self.hazard.producer, self.hazard.consumer]
            .iter()
            .all(|id| self.program.op(*id).vector_action().is_some())
    }
}
