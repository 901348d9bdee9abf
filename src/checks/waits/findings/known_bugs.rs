//! The shapes of the hazards that LLVM's known bugs cause.
//!
//! A name lets `--allow` hide a finding, so each shape is as narrow as the bug. Where there is IR,
//! a shape is not enough: `vouch` asks for more.

use crate::checks::waits::{
    Action, Cause, Duty, Hazard, Kind, Level, Overlap, Program, Stream, Traits, Unit,
};
use crate::finding::{Bug, Finding, Severity, Status, bugs};
use crate::gpu::Generation;

/// Who made the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    /// With its major version, if that is known.
    Llvm(Option<u32>),
    Other,
}

type Shape = fn(&Case) -> bool;

/// Where a hazard has several shapes, the first names it.
#[rustfmt::skip]
const SHAPES: &[(&Bug, Shape)] = &[
    (bugs::WBL2_RELEASE,
        |case| case.is(Cause::WriteBack) && case.generation() < Generation::Gfx10),
    (bugs::LOOP_FENCE_WAIT,
        |case| case.is_soft_wait() && case.may_cross_back_edge()),
    (bugs::LDS_DMA_NOT_LGKM,
        |case| matches!(case.hazard.stream, Stream::Lds | Stream::FlatOnLds) && case.hazard.present.is_some()
            && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Global | Unit::Scratch, Action::DirectLoad)))),
    (bugs::DEALLOC_LOOP_SCRATCH,
        |case| case.is(Cause::Dealloc) && case.may_cross_back_edge()),
    (bugs::EARLY_EXIT_EXEC,
        |case| case.is_late_source() && matches!(case.producer(), Kind::Export | Kind::Memory(Unit::Gds, _))
            && case.hazard.path.len() > 1
            && case.program.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).kind == Kind::Export)
            && ["exec, 0", "exec_lo, 0"].iter().any(|end| case.program.text(case.hazard.consumer).ends_with(end))),
    (bugs::CHAIN_CALL_EXEC,
        |case| case.is_late_source() && case.hazard.stream == Stream::VectorReplay
            && case.program.text(case.hazard.consumer).split(',').next().is_some_and(|start| start.ends_with(" exec_lo"))
            && case.program.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).kind == Kind::TailCall)),
    (bugs::EXPERT_ASM_UNTRACKED,
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.op(case.hazard.producer).is(Traits::INLINE)),
    (bugs::EXPERT_VALU_WAR,
        |case| case.is_late_source() && matches!(case.hazard.stream, Stream::Valu(_))),
    (bugs::EXPERT_ASYNC_DMA_VSRC,
        |case| case.is_on_vm_vsrc() && is_asynchronous(case.producer())
            || matches!(case.hazard.stream, Stream::Valu(_))
                && (is_asynchronous(case.consumer()) || case.hazard.present.is_some() && case.passes(is_asynchronous))),
    (bugs::EXPERT_VSRC_OTHER_COUNTER,
        |case| case.is_on_vm_vsrc() && (case.passes(|kind| kind == Kind::Wait) || case.passes_fence())),
    (bugs::EXPERT_PRECISE_MEMORY,
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.hardware.is_precise
            && (case.passes(|kind| kind == Kind::Wait || is_asynchronous(kind)) || case.passes_with(Traits::INLINE)
                || case.program.along(case.hazard).any(|id| case.program.text(id).starts_with("s_wait")))),
    (bugs::XCNT_ASSUMED_DRAINED,
        |case| case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1
            && case.passes(|kind| matches!(kind, Kind::Memory(_, Action::Load | Action::Atomic)))),
    (bugs::FLAT_PARTIAL_WAIT,
        |case| (matches!(case.hazard.stream, Stream::FlatOnVector | Stream::FlatOnLds)
                || case.generation() < Generation::Gfx10 && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Flat, _))))
            && case.passes_with(Traits::OWN)),
    (bugs::GFX1250_INV_ACQUIRE,
        |case| case.is(Cause::Invalidate) || case.is(Cause::BeforeWriteBack)),
    (bugs::SMEM_WAR_ALIAS,
        |case| case.is(Cause::ScalarOvertaken) && !case.program.has_same_pointer(case.hazard.producer, case.hazard.consumer)),
    (bugs::LDS_DMA_WAR_WAVEFRONT,
        |case| case.is(Cause::LdsReuse) && case.program.knows_intent),
    (bugs::LDS_DMA_OTHER_LANE,
        |case| case.is(Cause::DirectLoad) && case.program.llvm_sees_no_overlap(case.hazard.producer, case.hazard.consumer)),
    (bugs::LDS_DMA_UNSCOPED,
        |case| case.is(Cause::DirectLoad) && case.program.has_alias_info(case.hazard.consumer)
            && !case.program.alias_metadata(case.hazard.producer).contains("!alias.scope")),
    (bugs::LDS_DMA_FIRST_OF_SCOPE,
        |case| case.is(Cause::DirectLoad) && case.program.is_apart_from_namesake(case.hazard.producer, case.hazard.consumer)),
    (bugs::LDS_DMA_LOCAL_FENCE,
        |case| case.is_release() && matches!(case.producer(), Kind::Memory(_, Action::DirectLoad))
            && case.program.has_wide_local_fence()),
    (bugs::FLAT_SAMPLER_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && matches!(case.producer(), Kind::Memory(Unit::Flat, _))
            && matches!(case.consumer(), Kind::Memory(Unit::Sampler | Unit::Bvh, _)) && case.generation() < Generation::Gfx12),
    (bugs::LDS_DMA_JOIN,
        |case| case.is(Cause::DirectLoad) && case.hazard.path.len() > 1 && case.overlap() >= Overlap::SameObject),
    (bugs::ASM_CLOBBER_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(register) | Cause::LateSource(register) if register.is_vector())
            && case.program.op(case.hazard.consumer).is(Traits::INLINE)
            && !case.program.op(case.hazard.producer).is(Traits::INLINE)),
    (bugs::GFX12_ISFIRST_SCC,
        |case| case.hazard.stream == Stream::BarrierScc),
    (bugs::TRUE16_D16_OTHER_HALF,
        |case| case.is_on_result() && case.program.text(case.hazard.producer).contains("d16")
            && [".l", ".h"].iter().any(|half| case.program.text(case.hazard.consumer).contains(half))),
    (bugs::LDS_DMA_RELEASE,
        |case| case.is_release() && matches!(case.producer(), Kind::Memory(_, Action::DirectLoad))),
    (bugs::CUMODE_RELEASE,
        |case| case.is_release() && case.program.hardware.workgroup_release_drains
            && !case.program.hardware.workgroup_spans_caches && case.hazard.stream < Stream::Lds),
    (bugs::GFX1250_XCNT,
        |case| case.is(Cause::Replay) || case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1),
    (bugs::XCNT_MIXED_JOIN,
        |case| matches!(case.hazard.stream, Stream::VectorReplay | Stream::ScalarReplay) && case.hazard.path.len() > 1
            && case.follows_wait()),
    (bugs::GDS_COUNT_OUT_OF_ORDER,
        |case| case.is(Cause::BusyGds) && case.hazard.present.is_some()
            && case.passes(|kind| matches!(kind, Kind::Memory(Unit::Scalar | Unit::Lds | Unit::Flat, _) | Kind::Message))),
    (bugs::BARRIER_ANSWER_COUNTED,
        |case| case.producer() == Kind::Message && case.hazard.present.is_some()
            && case.passes_with(Traits::LATE_SCC)),
    (bugs::GFX11_MSAA_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads()
            && [case.hazard.producer, case.hazard.consumer].iter().any(|id| case.program.text(*id).contains("msaa"))),
    (bugs::GFX12_LOAD_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads() && case.generation() == Generation::Gfx12),
    (bugs::GDS_ORDERED_COUNT,
        |case| case.is(Cause::BusyGds) || case.is(Cause::Order(Duty::AlwaysGds))),
    (bugs::DEALLOC_SCRATCH_STORE,
        |case| case.is(Cause::Dealloc)),
    (bugs::GFX12_SYS_STORE,
        |case| case.is(Cause::SystemStore) && case.hazard.level == Level::Error),
    (bugs::SENDMSG_DEALLOC_NOP,
        |case| case.is(Cause::MissingNop) && case.sets_m0()),
    (bugs::DEALLOC_NOP,
        |case| case.is(Cause::MissingNop)),
];

/// Names the bug that has the hazard's shape, if the maker is known to have one.
pub fn name_bug(finding: &mut Finding, program: &Program, hazard: &Hazard, maker: Maker) {
    let Maker::Llvm(Some(version)) = maker else {
        return;
    };
    if hazard.is_disputed {
        return;
    }
    let case = Case { program, hazard };
    for (bug, has_shape) in SHAPES {
        if bug.is_in(version) && has_shape(&case) {
            return set_bug(finding, hazard, Some(bug));
        }
    }
}

/// Also sets the severity, as only a warning may rest on a doubtful bug.
pub fn set_bug(finding: &mut Finding, hazard: &Hazard, bug: Option<&Bug>) {
    let is_doubtful = bug.is_some_and(|bug| bug.status == Status::Doubtful);
    finding.known_bug = bug.map(|bug| bug.name.to_owned());
    finding.severity = if hazard.level == Level::Error && !is_doubtful {
        Severity::Error
    } else {
        Severity::Warning
    };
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
