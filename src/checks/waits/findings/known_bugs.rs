//! The shapes of the hazards that LLVM's known bugs cause.
//!
//! A name lets `--allow` hide a finding, so each shape is as narrow as the bug. Where there is IR,
//! a shape is not enough: `vouch` asks for more.

use crate::checks::site::Maker;
use crate::checks::waits::{Cause, Hazard, Level, Overlap, Program, Requirement, Stream, Traits};
use crate::code::{Instruction, ItemId, Operand, Role};
use crate::finding::{Bug, Finding, Severity, Status, bugs};
use crate::gpu::{Generation, Span};
use crate::isa::{Action, Cache, Class, Operation, Unit};

type Shape = fn(&Case) -> bool;

/// Where a hazard has several shapes, the first names it.
#[rustfmt::skip]
const SHAPES: &[(&Bug, Shape)] = &[
    (bugs::WBL2_RELEASE,
        |case| case.is(Cause::WriteBack) && case.generation() < Generation::Gfx10),
    (bugs::LOOP_FENCE_WAIT,
        |case| case.is_soft_wait() && case.may_cross_back_edge()),
    (bugs::LOOP_FENCE_MERGED_WAIT,
        |case| case.is_soft_wait() && case.may_cross_back_edge()),
    (bugs::INVALIDATE_HIDES_STORES,
        |case| case.generation() == Generation::Gfx942 && matches!(case.hazard.cause, Cause::Return | Cause::Order(_))
            && matches!(case.producer(), Class::Memory(unit, Action::Store | Action::Atomic) if unit != Unit::Lds)
            && case.program.ops.iter().any(|op| op.class == Class::Cache(Cache::Invalidate))),
    (bugs::STORE_BY_BACK_EDGE,
        |case| case.generation() < Generation::Gfx10 && matches!(case.hazard.cause, Cause::Barrier | Cause::Return)
            && matches!(case.producer(), Class::Memory(unit, Action::Store | Action::Atomic) if unit != Unit::Lds)
            && case.may_cross_back_edge()),
    (bugs::LDS_DMA_NOT_LGKM,
        |case| matches!(case.hazard.stream, Stream::Lds | Stream::FlatOnLds) && case.hazard.present.is_some()
            && case.passes(|class| matches!(class, Class::Memory(Unit::Global | Unit::Scratch, Action::DirectLoad)))),
    (bugs::DEALLOC_LOOP_SCRATCH,
        |case| case.is(Cause::Dealloc) && case.may_cross_back_edge()),
    (bugs::EARLY_EXIT_EXEC,
        |case| case.is_late_source() && matches!(case.producer(), Class::Export | Class::Memory(Unit::Gds, _))
            && case.hazard.path.len() > 1
            && case.program.code.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).class == Class::Export)
            && case.consumer_sets_exec() && case.program.instruction(case.hazard.consumer).is_some_and(|it| it.constant() == Some(0))),
    (bugs::CHAIN_CALL_EXEC,
        |case| case.is_late_source() && case.hazard.stream == Stream::VectorReplay
            && case.consumer_sets_exec()
            && case.program.code.next_instruction(case.hazard.consumer).is_some_and(|next| case.program.op(next).class == Class::TailCall)),
    (bugs::EXPERT_ASM_UNTRACKED,
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.op(case.hazard.producer).is(Traits::INLINE)),
    (bugs::EXPERT_VALU_WAR,
        |case| case.is_late_source() && matches!(case.hazard.stream, Stream::Valu(_))),
    (bugs::EXPERT_ASYNC_DMA_VSRC,
        |case| case.is_on_vm_vsrc() && is_asynchronous(case.producer())
            || matches!(case.hazard.stream, Stream::Valu(_))
                && (is_asynchronous(case.consumer()) || case.hazard.present.is_some() && case.passes(is_asynchronous))),
    (bugs::EXPERT_VSRC_OTHER_COUNTER,
        |case| case.is_on_vm_vsrc() && (case.passes(|class| class == Class::Wait) || case.passes_fence())),
    (bugs::EXPERT_PRECISE_MEMORY,
        |case| matches!(case.hazard.stream, Stream::Valu(_)) && case.program.hardware.is_precise
            && (case.passes(|class| class == Class::Wait || is_asynchronous(class)) || case.passes_with(Traits::INLINE)
                || case.passes_wait_for_copies())),
    (bugs::XCNT_ASSUMED_DRAINED,
        |case| case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1
            && case.passes(|class| matches!(class, Class::Memory(_, Action::Load | Action::Atomic)))),
    (bugs::FLAT_PARTIAL_WAIT,
        |case| (matches!(case.hazard.stream, Stream::FlatOnVector | Stream::FlatOnLds)
                || case.generation() < Generation::Gfx10 && case.passes(|class| matches!(class, Class::Memory(Unit::Flat, _))))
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
        |case| case.is(Cause::DirectLoad) && case.program.is_apart_from_write_of_same_scopes(case.hazard.producer, case.hazard.consumer)),
    (bugs::LDS_DMA_LOCAL_FENCE,
        |case| case.is_release() && matches!(case.producer(), Class::Memory(_, Action::DirectLoad))
            && case.program.has_wide_local_fence()),
    (bugs::FLAT_SAMPLER_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && matches!(case.producer(), Class::Memory(Unit::Flat, _))
            && matches!(case.consumer(), Class::Memory(Unit::Sampler | Unit::Bvh, _)) && case.generation() < Generation::Gfx12),
    (bugs::LDS_DMA_JOIN,
        |case| case.is(Cause::DirectLoad) && case.hazard.path.len() > 1 && case.overlap() >= Overlap::SameObject),
    (bugs::ASM_CLOBBER_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(register) | Cause::LateSource(register) if register.is_vector())
            && case.program.op(case.hazard.consumer).is(Traits::INLINE)
            && !case.program.op(case.hazard.producer).is(Traits::INLINE)),
    (bugs::GFX12_ISFIRST_SCC,
        |case| case.hazard.stream == Stream::BarrierScc),
    (bugs::TRUE16_D16_OTHER_HALF,
        |case| case.is_on_result() && case.is_between_halves() && matches!(case.consumer(), Class::Valu(_))),
    (bugs::HALVES_OF_TWO_KINDS,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_halves() && case.writes_other_half()
            && matches!(case.consumer(), Class::Memory(_, Action::Load))),
    (bugs::LDS_DMA_RELEASE,
        |case| case.is_release() && matches!(case.producer(), Class::Memory(_, Action::DirectLoad))),
    (bugs::CUMODE_RELEASE,
        |case| case.is_release() && case.program.hardware.workgroup_release_drains
            && !case.program.hardware.workgroup_spans_caches && case.hazard.stream < Stream::Lds),
    (bugs::GFX1250_XCNT,
        |case| case.is(Cause::Replay) || case.hazard.stream == Stream::VectorReplay && case.hazard.path.len() > 1),
    (bugs::XCNT_FLAT_IN_RUN,
        |case| case.is(Cause::Replay) && matches!(case.producer(), Class::Memory(Unit::Flat, _))),
    (bugs::XCNT_MIXED_JOIN,
        |case| matches!(case.hazard.stream, Stream::VectorReplay | Stream::ScalarReplay) && case.hazard.path.len() > 1
            && case.follows_wait()),
    (bugs::GDS_COUNT_OUT_OF_ORDER,
        |case| case.is(Cause::BusyGds) && case.hazard.present.is_some()
            && case.passes(|class| matches!(class, Class::Memory(Unit::Scalar | Unit::Lds | Unit::Flat, _) | Class::Message))),
    (bugs::BARRIER_ANSWER_COUNTED,
        |case| case.producer() == Class::Message && case.hazard.present.is_some()
            && case.passes_with(Traits::LATE_SCC)),
    (bugs::GFX11_MSAA_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads()
            && [case.hazard.producer, case.hazard.consumer].iter().any(|id| case.program.instruction(*id).is_some_and(is_msaa_load))),
    (bugs::GFX12_LOAD_WAW,
        |case| matches!(case.hazard.cause, Cause::Overwrite(_)) && case.is_between_loads() && case.generation() == Generation::Gfx12),
    (bugs::GDS_ORDERED_COUNT,
        |case| case.is(Cause::BusyGds) || case.is(Cause::Order(Requirement::AlwaysGds))),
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

fn is_asynchronous(class: Class) -> bool {
    matches!(class, Class::Memory(_, Action::Untracked))
}

/// It is the one load that goes through the sampler.
fn is_msaa_load(instruction: &Instruction) -> bool {
    instruction.class == Class::Memory(Unit::Sampler, Action::Load)
        && instruction.opcode.operation == Operation::LoadFormatted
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

    fn producer(&self) -> Class {
        self.program.op(self.hazard.producer).class
    }

    fn consumer(&self) -> Class {
        self.program.op(self.hazard.consumer).class
    }

    /// The intrinsic puts an argument in m0, and LLVM's own message has none.
    fn sets_m0(&self) -> bool {
        let mut earlier = (0..self.hazard.consumer)
            .rev()
            .take_while(|id| self.program.op(*id).class != Class::Label);
        earlier.any(|id| self.sets(id, Span::M0))
    }

    fn consumer_sets_exec(&self) -> bool {
        self.sets(self.hazard.consumer, Span::EXEC)
    }

    /// Whether an instruction has the register as its result, and not as a side effect.
    fn sets(&self, id: ItemId, register: Span) -> bool {
        let result = self
            .program
            .instruction(id)
            .and_then(|it| it.operand(Role::Result)?.span());
        result.is_some_and(|span| span.overlaps(register))
    }

    fn writes_other_half(&self) -> bool {
        let load = self.program.instruction(self.hazard.consumer);
        let half = load.and_then(|it| it.operand(Role::Result)?.span());
        half.is_some_and(|half| !self.sets(self.hazard.producer, half))
    }

    /// Both ends work on half of a register.
    fn is_between_halves(&self) -> bool {
        let has_half = |id| {
            let operands = self
                .program
                .instruction(id)
                .into_iter()
                .flat_map(|it| &it.operands);
            operands
                .filter_map(Operand::span)
                .any(|span| span != span.widened())
        };
        has_half(self.hazard.producer) && has_half(self.hazard.consumer)
    }

    fn passes_wait_for_copies(&self) -> bool {
        let mut operations = self
            .program
            .along(self.hazard)
            .map(|id| self.program.code.item(id).operation());
        operations.any(|it| matches!(it, Some(Operation::WaitAsync | Operation::WaitTensor)))
    }

    /// In a loop with two entries, LLVM may take another edge for the back edge than we do.
    fn may_cross_back_edge(&self) -> bool {
        let flow = &self.program.code.flow;
        let is_in_loop = flow.loops.depth(flow.block_of(self.hazard.producer)) > 0;
        self.hazard.crosses_back_edge
            || self.hazard.path.len() > 1 && is_in_loop && flow.loops.is_irreducible
    }

    fn follows_wait(&self) -> bool {
        self.program
            .along(self.hazard)
            .nth_back(1)
            .is_some_and(|id| self.program.op(id).class == Class::Wait)
    }

    fn overlap(&self) -> Overlap {
        self.program
            .overlap(self.hazard.producer, self.hazard.consumer)
    }

    fn passes(&self, wanted: impl Fn(Class) -> bool) -> bool {
        self.program
            .along(self.hazard)
            .any(|id| wanted(self.program.op(id).class))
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
            Cause::Order(Requirement::Release { .. } | Requirement::Sequence { .. })
        )
    }

    /// A wait that the memory legalizer puts before an operation, and wait insertion may erase.
    fn is_soft_wait(&self) -> bool {
        let is_acquire_fence = matches!(
            self.hazard.cause,
            Cause::Order(Requirement::Acquire { is_fence: true, .. })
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
