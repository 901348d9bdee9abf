//! When an operation conflicts with something in flight. `docs/checker.md` states each rule.

use super::alias::Overlap;
use super::hardware::Stream;
use super::intent::{Scope, Touch};
use super::issue::Step;
use super::opcode::{Action, Cache, Kind, Traits, Unit};
use super::program::Use;
use super::span::Span;
use super::state::{Claim, Duty, Place, WriteClass};
use crate::gpu::Counter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The consumer reads a register that the producer will write.
    Read(Span),
    /// Both write a register.
    Overwrite(Span),
    /// The consumer writes a register that the producer may yet read.
    LateSource(Span),
    Order(Duty),
    /// An LDS access after a direct load.
    DirectLoad,
    /// A direct load after an LDS access.
    LdsReuse,
    /// A vector store after a scalar load.
    ScalarOvertaken,
    Entry,
    Return,
    Barrier,
    WriteBack,
    BeforeWriteBack,
    Invalidate,
    SystemStore,
    /// An access that must happen once follows one that may be replayed.
    Replay,
    BusyGds,
    GsDone,
    Dealloc,
    StaleVccz,
    DirtyScalarCache,
    MissingNop,
    /// A fence, an atomic or a volatile access may have stood here. Barriers, cache controls and
    /// cache bits are signs of one.
    UnseenOrdering {
        has_signs: bool,
    },
    /// What else a wait may be for, though no rule asks for it.
    Perhaps(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Safe, if alias information is true.
    Assumed,
    /// Safe without a wait, but a reason to have one.
    Excuse,
    Warning,
    Error,
}

pub(super) type Conflict = Option<(Cause, Level)>;

fn error(cause: Cause) -> Conflict {
    Some((cause, Level::Error))
}

fn excuse(reason: &'static str) -> Conflict {
    Some((Cause::Perhaps(reason), Level::Excuse))
}

impl Step<'_> {
    pub fn conflict(&self, claim: &Claim) -> Conflict {
        let is_alu = matches!(self.op.kind, Kind::Valu(_) | Kind::Salu);
        let (cause, level) = match claim.place {
            Place::Result(span, class) => self.with_result(claim, span, class),
            Place::Source(span) => self.with_source(claim, span),
            Place::Caller => self.with_caller(claim),
            Place::Owed(Duty::AlwaysGds, _) => error(Cause::Order(Duty::AlwaysGds)),
            Place::MaybeGeneric => excuse("a flat access that may be to LDS"),
            _ if is_alu => None,
            Place::Access(touch) => self.with_access(claim, touch),
            Place::Owed(duty, touch) => self.with_duty(claim, duty, touch),
            Place::DirectLoad(_) => self.with_direct_load(claim),
            Place::LdsAccess { is_fenced, .. } => self.with_lds_access(claim, is_fenced),
            Place::ScalarRead(_) => self.with_scalar_read(claim),
            Place::StaleVccz => error(Cause::StaleVccz).filter(|_| self.op.is(Traits::READS_VCCZ)),
            Place::DirtyScalarCache => error(Cause::DirtyScalarCache)
                .filter(|_| self.op.kind == Kind::End || self.ends_part()),
        }?;
        Some((
            cause,
            if claim.is_doubtful {
                level.min(Level::Warning)
            } else {
                level
            },
        ))
    }

    fn ends_part(&self) -> bool {
        self.op.kind == Kind::Epilog && !self.op.is(Traits::GUESSED)
    }

    fn returns(&self) -> bool {
        self.op.kind == Kind::Return || self.ends_part()
    }

    fn is_call(&self) -> bool {
        matches!(self.op.kind, Kind::Call | Kind::TailCall)
    }

    fn is_barrier(&self) -> bool {
        matches!(self.op.kind, Kind::Barrier | Kind::SplitBarrier)
    }

    fn with_result(&self, claim: &Claim, pending: Span, class: WriteClass) -> Conflict {
        let is_valu = matches!(self.op.kind, Kind::Valu(_));
        match self.op.kind {
            // The hardware still orders the VALU with itself.
            Kind::Valu(_) | Kind::ParameterLoad | Kind::InlineAssembly
                if matches!(claim.stream, Stream::Valu(_)) =>
            {
                return None;
            }
            // Whoever issues a load in inline assembly has taken over its waits, and may pass the register along.
            Kind::InlineAssembly if self.program.op(claim.producer).is(Traits::INLINE) => {
                return None;
            }
            _ => {}
        }
        let mut found = None;
        for &(span, how) in self
            .registers
            .iter()
            .filter(|(span, _)| span.widened().overlaps(pending))
        {
            let own_class = self.write_class();
            // Loads of one kind to the two halves do not conflict (165587, 194477).
            let uses_both_halves = if is_valu {
                self.hardware.valu_uses_whole_register
            } else {
                how == Use::Write
                    && own_class != class
                    && self.program.op(claim.producer).kind != self.op.kind
            };
            let span = if uses_both_halves {
                span.widened()
            } else {
                span
            };
            let is_in_order = own_class == class
                && class <= WriteClass::Bvh
                && self.hardware.loads_write_in_order;
            let register = span.widened().common(pending.widened());
            match how {
                _ if !span.overlaps(pending) => {}
                Use::Read | Use::Data => return error(Cause::Read(register)),
                Use::Write if is_in_order => {}
                // Mesa's ACO needs no wait here, and LLVM does.
                Use::Write if (own_class, class) == (WriteClass::Lds, WriteClass::Lds) => {
                    found = Some((Cause::Overwrite(register), Level::Warning));
                }
                Use::Write => found = error(Cause::Overwrite(register)),
            }
        }
        found.or_else(|| self.with_unnamed_registers())
    }

    fn with_unnamed_registers(&self) -> Conflict {
        match self.op.kind {
            _ if self.op.is(Traits::INDEXED) => excuse("a register that is reached by index"),
            Kind::InlineAssembly if self.registers.is_empty() => {
                excuse("an operand of inline assembly")
            }
            _ => None,
        }
    }

    fn with_source(&self, claim: &Claim, pending: Span) -> Conflict {
        let Some(written) = self.writes().find(|span| span.overlaps(pending)) else {
            return self.with_unnamed_registers();
        };
        let is_ordered_anyway = match claim.stream {
            _ if self.op.kind == Kind::InlineAssembly
                && self.program.op(claim.producer).is(Traits::INLINE) =>
            {
                true
            }
            // 201619
            Stream::Valu(_) => !matches!(self.op.kind, Kind::Memory(..)),
            Stream::VectorReplay => self.op.vector_action().is_some(),
            stream => self.source_stream() == Some(stream),
        };
        error(Cause::LateSource(written.common(pending).widened())).filter(|_| !is_ordered_anyway)
    }

    fn with_caller(&self, claim: &Claim) -> Conflict {
        let counter = self.hardware.counter(claim.stream)?;
        let does_work =
            !self.registers.is_empty() || self.op.is_landmark() || self.returns() || self.is_call();
        let is_needed = self.hardware.uses(counter) && counter < Counter::X;
        does_work.then_some((
            Cause::Entry,
            if is_needed {
                Level::Error
            } else {
                Level::Excuse
            },
        ))
    }

    fn with_access(&self, claim: &Claim, touch: Touch) -> Conflict {
        let (hardware, op) = (self.hardware, self.op);
        let counter = hardware.counter(claim.stream)?;
        match counter {
            Counter::X => return self.with_replay(claim, touch),
            Counter::VaVdst | Counter::VmVsrc => {
                return excuse("leaving expert mode").filter(|_| op.kind == Kind::ModeSwitch);
            }
            _ if touch.contains(Touch::WRITE_BACK) => return self.with_write_back(counter, touch),
            _ if touch.contains(Touch::INVALIDATE) => return self.with_invalidate(touch),
            _ => {}
        }
        match op.kind {
            _ if self.returns() && counter != Counter::Store => {
                let is_authors = self.program.op(claim.producer).is(Traits::INLINE);
                Some((
                    Cause::Return,
                    if is_authors {
                        Level::Warning
                    } else {
                        Level::Error
                    },
                ))
            }
            // The code may just as well end in `unreachable`.
            Kind::Epilog if counter != Counter::Store => {
                let has_result = self.program.op(claim.producer).is(Traits::RETURNS);
                Some((
                    Cause::Return,
                    if has_result {
                        Level::Warning
                    } else {
                        Level::Excuse
                    },
                ))
            }
            // In inline assembly the author has chosen what may cross the barrier.
            Kind::Barrier if hardware.barrier_needs_idle && !op.is(Traits::INLINE) => {
                error(Cause::Barrier)
                    .filter(|_| !self.program.op(claim.producer).is(Traits::INLINE))
            }
            // 77439, 178401
            Kind::Message
                if op.is(Traits::DEALLOCATES)
                    && touch.contains(Touch::SCRATCH)
                    && counter == Counter::Store =>
            {
                let is_guess = touch.contains(Touch::GUESSED | Touch::GLOBAL);
                Some((
                    Cause::Dealloc,
                    if is_guess {
                        Level::Warning
                    } else {
                        Level::Error
                    },
                ))
            }
            Kind::Message if op.is(Traits::GS_DONE) && counter == Counter::Load => {
                error(Cause::GsDone)
            }
            // 131338
            Kind::Memory(..) if op.is(Traits::ALWAYS_GDS) && claim.stream == Stream::Gds => {
                error(Cause::BusyGds)
            }
            Kind::Cache(Cache::WriteBack)
                if hardware.cache_controls_are_unordered
                    && op.is(Traits::AGENT_SCOPE)
                    && touch.contains(Touch::GLOBAL | Touch::WRITES) =>
            {
                error(Cause::BeforeWriteBack)
            }
            Kind::Cache(Cache::OldInvalidate) if counter == Counter::Load => {
                excuse("a cache invalidate")
            }
            Kind::Memory(_, Action::Store)
                if hardware.system_stores_need_idle && op.is(Traits::SYSTEM_SCOPE) =>
            {
                self.before_system_store(counter, touch)
            }
            _ => None,
        }
        .or_else(|| self.unseen_ordering(counter, touch))
    }

    /// Plain assembly has lost its fences, so a wait where one could have been is given the benefit of the doubt.
    fn unseen_ordering(&self, counter: Counter, touch: Touch) -> Conflict {
        let is_undescribed = self.op.is_landmark()
            && matches!(self.op.kind, Kind::Memory(..))
            && self.memory.is_none();
        if counter == Counter::Exp
            || self.program.knows_intent && !is_undescribed && !touch.contains(Touch::GUESSED)
        {
            return None;
        }
        let is_between_accesses = self.op.is_landmark()
            && (touch.contains(Touch::COHERENT) || self.op.is(Traits::COHERENT));
        let has_signs =
            is_between_accesses || self.is_barrier() || matches!(self.op.kind, Kind::Cache(_));
        let is_possible = match self.op.kind {
            Kind::Memory(_, action) => {
                matches!(action, Action::Store | Action::Atomic) || touch.contains(Touch::WRITES)
            }
            Kind::Call | Kind::TailCall | Kind::Return | Kind::Epilog => true,
            Kind::End => touch.intersects(Touch::WRITES | Touch::COHERENT),
            _ => false,
        };
        (has_signs || is_possible).then_some((Cause::UnseenOrdering { has_signs }, Level::Excuse))
    }

    fn before_system_store(&self, counter: Counter, touch: Touch) -> Conflict {
        if matches!(counter, Counter::Ds | Counter::Exp) {
            return None;
        }
        // An atomic store is exempt and looks the same, but only a volatile one is waited for at once.
        let looks_volatile = || {
            self.program
                .next_instruction(self.id)
                .is_some_and(|next| self.program.op(next).wait[Counter::Store] == Some(0))
        };
        match self.memory {
            Some(memory) => error(Cause::SystemStore).filter(|_| memory.order.is_none()),
            None if looks_volatile() => error(Cause::SystemStore),
            None => {
                Some((Cause::SystemStore, Level::Warning)).filter(|_| touch.contains(Touch::GLOBAL))
            }
        }
    }

    /// 168852, 177620
    fn with_replay(&self, claim: &Claim, touch: Touch) -> Conflict {
        let action = self
            .op
            .vector_action()
            .filter(|_| claim.stream == Stream::VectorReplay)?;
        if action == Action::Atomic && touch.contains(Touch::READS_AND_WRITES) {
            return None;
        }
        let happens_once = match self.memory {
            Some(memory) if memory.order.is_some() => action != Action::Load,
            Some(memory) => memory.is_volatile && action != Action::Atomic,
            None if matches!(
                self.op.kind,
                Kind::Memory(Unit::Global | Unit::Flat, Action::Atomic)
            ) =>
            {
                true
            }
            None => {
                return Some((Cause::UnseenOrdering { has_signs: true }, Level::Excuse))
                    .filter(|_| self.op.is(Traits::COHERENT) || action != Action::Load);
            }
        };
        error(Cause::Replay).filter(|_| happens_once)
    }

    fn with_write_back(&self, counter: Counter, touch: Touch) -> Conflict {
        let publishes = self.touch().contains(Touch::GLOBAL | Touch::WRITES)
            || self.is_barrier()
            || self.returns();
        match self.op.kind {
            _ if publishes || self.is_call() && counter == Counter::Store => {
                if touch.contains(Touch::OPTIONAL) {
                    Some((Cause::WriteBack, Level::Excuse))
                } else {
                    error(Cause::WriteBack)
                }
            }
            Kind::End | Kind::Call | Kind::TailCall | Kind::Cache(_) | Kind::Memory(..) => {
                Some((Cause::WriteBack, Level::Excuse))
            }
            _ => None,
        }
    }

    /// A return may leave it pending (169647).
    fn with_invalidate(&self, touch: Touch) -> Conflict {
        let reads = self
            .op
            .vector_action()
            .is_some_and(|action| action != Action::Store)
            && self.touch().contains(Touch::GLOBAL);
        match () {
            _ if !self.hardware.cache_controls_are_unordered
                || !touch.contains(Touch::AGENT_SCOPE) =>
            {
                excuse("an earlier cache invalidate")
                    .filter(|_| self.op.is_landmark() || matches!(self.op.kind, Kind::Cache(_)))
            }
            _ if reads => error(Cause::Invalidate),
            _ => Some((Cause::Invalidate, Level::Excuse)),
        }
    }

    fn with_duty(&self, claim: &Claim, duty: Duty, touch: Touch) -> Conflict {
        let own = self.touch();
        let is_consumer = match (self.op.kind, duty) {
            (Kind::Memory(..), Duty::Release { .. }) => {
                own.intersects(Touch::WRITES | Touch::ATOMIC | Touch::DIRECT)
            }
            (Kind::Memory(_, action), _) => !matches!(action, Action::Query | Action::Untracked),
            // A fence's place is known only to lie between two landmarks, where others have their invalidates too.
            (
                Kind::Cache(Cache::Invalidate | Cache::OldInvalidate),
                Duty::Acquire { is_fence, scope },
            ) => {
                // gfx1250's work-groups share a cache, and wait only because it has two ports.
                let has_own =
                    scope > Scope::Workgroup || !self.hardware.cache_controls_are_unordered;
                let is_cached = self.hardware.counter(claim.stream) != Some(Counter::Ds);
                is_cached && (!is_fence || has_own && self.is_last_invalidate())
            }
            (Kind::Message, _) => !self.op.is(Traits::DEALLOCATES),
            (kind, _) => kind == Kind::End || self.is_barrier() || self.is_call() || self.returns(),
        };
        let is_shared = touch.intersects(Touch::GLOBAL | Touch::LDS | Touch::GDS);
        let matters = match duty {
            Duty::Release { .. } => is_shared,
            // Only an atomic can be what an acquire pairs with.
            Duty::Acquire { .. } | Duty::Sequence { .. } => {
                is_shared && touch.contains(Touch::ATOMIC)
            }
            Duty::Volatile | Duty::AlwaysGds => true,
        };
        let is_drained_anyway =
            self.op.kind == Kind::End || self.is_call() && claim.stream != Stream::VectorStore;
        // The compiler cannot see what inline assembly sets in flight.
        let is_authors = self.program.op(claim.producer).is(Traits::INLINE);
        let level = match () {
            _ if !matters => Level::Excuse,
            _ if is_drained_anyway || is_authors => Level::Warning,
            _ => Level::Error,
        };
        is_consumer.then_some((Cause::Order(duty), level))
    }

    fn is_last_invalidate(&self) -> bool {
        let later = self.program.ops[self.id as usize + 1..]
            .iter()
            .take_while(|op| !op.is_landmark() && op.kind != Kind::Label);
        !later.into_iter().any(|op| {
            matches!(
                op.kind,
                Kind::Cache(Cache::Invalidate | Cache::OldInvalidate)
            )
        })
    }

    /// Direct loads are unordered with the wave's own LDS accesses (142018, 220288).
    fn with_direct_load(&self, claim: &Claim) -> Conflict {
        let level = match self
            .touch()
            .contains(Touch::LDS)
            .then(|| self.program.overlap(claim.producer, self.id))?
        {
            Overlap::Never => return None,
            Overlap::NeverByMetadata | Overlap::NeverByAnalysis => Level::Assumed,
            Overlap::Unknown => Level::Warning,
            Overlap::SameObject | Overlap::Certain => Level::Error,
        };
        Some((Cause::DirectLoad, level))
    }

    fn with_lds_access(&self, claim: &Claim, is_fenced: bool) -> Conflict {
        let enough = if is_fenced {
            Overlap::Unknown
        } else {
            Overlap::SameObject
        };
        let may_overlap = self.touch().contains(Touch::DIRECT)
            && self.program.overlap(claim.producer, self.id) >= enough;
        may_overlap.then_some((Cause::LdsReuse, Level::Warning))
    }

    /// 203610
    fn with_scalar_read(&self, claim: &Claim) -> Conflict {
        let stores = self.op.vector_action().is_some() && self.touch().contains(Touch::WRITES);
        match stores.then(|| self.program.overlap(claim.producer, self.id))? {
            Overlap::Certain if self.program.has_same_pointer(claim.producer, self.id) => {
                error(Cause::ScalarOvertaken)
            }
            Overlap::Certain | Overlap::SameObject => {
                Some((Cause::ScalarOvertaken, Level::Warning))
            }
            _ if self.program.has_same_pointer(claim.producer, self.id) => {
                Some((Cause::ScalarOvertaken, Level::Excuse))
            }
            _ => None,
        }
    }

    /// D155681
    pub fn lacks_nop(&self) -> bool {
        let previous = || {
            self.program.ops[..self.id as usize]
                .iter()
                .rfind(|op| !op.is_marker())
        };
        self.op.is(Traits::DEALLOCATES)
            && self.hardware.dealloc_needs_nop
            && previous().is_none_or(|op| op.kind != Kind::Nop)
    }
}
