//! When an operation conflicts with something in flight. `docs/checker.md` states each rule.

use super::address::Overlap;
use super::hardware::Stream;
use super::intent::{Scope, Touch};
use super::issue::Step;
use super::op::{Traits, Use};
use super::state::{Claim, Place, Requirement, WriteClass};
use crate::gpu::{Counter, Span};
use crate::isa::{Action, Cache, Class, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
pub enum Cause {
    /// The consumer reads a register that the producer will write.
    Read(Span),
    /// Both write a register.
    Overwrite(Span),
    /// The consumer writes a register that the producer may yet read.
    LateSource(Span),
    Order(Requirement),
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
    /// Safe without a wait, though a wait may be there for it.
    Harmless,
    Warning,
    Error,
}

impl Cause {
    /// The name under which a hunt counts this rule of the hardware.
    pub fn rule_name(self) -> &'static str {
        match self {
            Cause::Order(requirement) => requirement.into(),
            cause => cause.into(),
        }
    }
}

pub(super) type Conflict = Option<(Cause, Level)>;

fn error(cause: Cause) -> Conflict {
    Some((cause, Level::Error))
}

fn error_if(is_wrong: bool, cause: Cause) -> Conflict {
    is_wrong.then_some((cause, Level::Error))
}

fn harmless(reason: &'static str) -> Conflict {
    Some((Cause::Perhaps(reason), Level::Harmless))
}

/// A summary of an ALU instruction's registers, with one bit for each four. Most instructions are
/// such, and this lets most claims pass them at once.
#[derive(Clone, Copy)]
pub(super) struct Reach(u128);

impl Reach {
    #[inline]
    fn bits(span: Span) -> u128 {
        let (first, last) = (span.indices().start / 8, (span.indices().end - 1) / 8);
        (u128::MAX >> (127 - (last - first).min(127))).rotate_left(first as u32)
    }

    #[inline]
    pub fn may_meet(self, claim: &Claim) -> bool {
        match claim.place {
            Place::Result(span, _) | Place::Source(span) => self.0 & Reach::bits(span) != 0,
            Place::Access(_) | Place::DirectLoad(_) | Place::LdsAccess { .. } => false,
            _ => true,
        }
    }
}

impl Step<'_> {
    pub fn reach(&self) -> Option<Reach> {
        let is_plain = matches!(self.op.class, Class::Valu(_) | Class::Salu)
            && !self.op.is(Traits::SWITCHES_MODE | Traits::INDEXED);
        let bits = self.registers.iter().map(|(span, _)| Reach::bits(*span));
        is_plain.then(|| Reach(bits.fold(0, |all, own| all | own)))
    }

    pub fn conflict(&self, claim: &Claim) -> Conflict {
        let is_alu = matches!(self.op.class, Class::Valu(_) | Class::Salu)
            && !self.op.is(Traits::SWITCHES_MODE);
        let (cause, level) = match claim.place {
            Place::Result(span, class) => self.with_result(claim, span, class),
            Place::Source(span) => self.with_source(claim, span),
            Place::Caller => self.with_caller(claim),
            Place::Owed(Requirement::AlwaysGds, _) => error(Cause::Order(Requirement::AlwaysGds)),
            Place::MaybeGeneric => harmless("a flat access that may be to LDS"),
            _ if is_alu => None,
            Place::Access(touch) => self.with_access(claim, touch),
            Place::Owed(requirement, touch) => self.with_requirement(claim, requirement, touch),
            Place::DirectLoad(_) => self.with_direct_load(claim),
            Place::LdsAccess { is_fenced, .. } => self.with_lds_access(claim, is_fenced),
            Place::ScalarRead(_) => self.with_scalar_read(claim),
            Place::StaleVccz => error_if(self.op.is(Traits::READS_VCCZ), Cause::StaleVccz),
            Place::DirtyScalarCache => error_if(
                self.op.class == Class::End || self.ends_part(),
                Cause::DirtyScalarCache,
            ),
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

    /// Whether a doubt about two addresses in LDS has been settled by a run.
    pub fn is_decided(&self, cause: Cause, level: Level) -> bool {
        matches!(cause, Cause::DirectLoad | Cause::LdsReuse)
            && level == Level::Warning
            && self.program.decided.contains(&self.id)
    }

    fn ends_part(&self) -> bool {
        self.op.class == Class::Epilog && !self.op.is(Traits::GUESSED)
    }

    fn returns(&self) -> bool {
        self.op.class == Class::Return || self.ends_part()
    }

    fn is_call(&self) -> bool {
        matches!(self.op.class, Class::Call | Class::TailCall)
    }

    fn is_barrier(&self) -> bool {
        matches!(self.op.class, Class::Barrier | Class::SplitBarrier)
    }

    fn with_result(&self, claim: &Claim, pending: Span, class: WriteClass) -> Conflict {
        let is_valu = matches!(self.op.class, Class::Valu(_));
        match self.op.class {
            // The hardware still orders the VALU with itself.
            Class::Valu(_) | Class::ParameterLoad | Class::InlineAssembly
                if matches!(claim.stream, Stream::Valu(_)) =>
            {
                return None;
            }
            // Whoever issues a load in inline assembly has taken over its waits, and may pass the register along.
            Class::InlineAssembly if self.program.op(claim.producer).is(Traits::INLINE) => {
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
            // Loads of one kind to the two halves do not conflict (llvm-project#165587, #194477).
            let uses_both_halves = if is_valu {
                self.hardware.valu_uses_whole_register
            } else {
                how == Use::Write
                    && own_class != class
                    && self.program.op(claim.producer).class != self.op.class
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
        match self.op.class {
            _ if self.op.is(Traits::INDEXED) => harmless("a register that is reached by index"),
            Class::InlineAssembly if self.registers.is_empty() => {
                harmless("an operand of inline assembly")
            }
            _ => None,
        }
    }

    fn with_source(&self, claim: &Claim, pending: Span) -> Conflict {
        let Some(written) = self.writes().find(|span| span.overlaps(pending)) else {
            return self.with_unnamed_registers();
        };
        let is_ordered_anyway = match claim.stream {
            _ if self.op.class == Class::InlineAssembly
                && self.program.op(claim.producer).is(Traits::INLINE) =>
            {
                true
            }
            // Only a load can overtake the VALU's read of a register (llvm-project#201619).
            Stream::Valu(_) => !matches!(self.op.class, Class::Memory(..)),
            Stream::VectorReplay => self.op.vector_action().is_some(),
            stream => self.source_stream() == Some(stream),
        };
        error_if(
            !is_ordered_anyway,
            Cause::LateSource(written.common(pending).widened()),
        )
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
                Level::Harmless
            },
        ))
    }

    fn with_access(&self, claim: &Claim, touch: Touch) -> Conflict {
        let (hardware, op) = (self.hardware, self.op);
        let counter = hardware.counter(claim.stream)?;
        match counter {
            Counter::X => return self.with_replay(claim, touch),
            Counter::VaVdst | Counter::VmVsrc if op.is(Traits::SWITCHES_MODE) => {
                return harmless("leaving expert mode");
            }
            Counter::VaVdst | Counter::VmVsrc => return None,
            _ if touch.contains(Touch::WRITE_BACK) => return self.with_write_back(counter, touch),
            _ if touch.contains(Touch::INVALIDATE) => return self.with_invalidate(touch),
            _ => {}
        }
        match op.class {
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
            Class::Epilog if counter != Counter::Store => {
                let has_result = self.program.op(claim.producer).is(Traits::RETURNS);
                Some((
                    Cause::Return,
                    if has_result {
                        Level::Warning
                    } else {
                        Level::Harmless
                    },
                ))
            }
            // In inline assembly the author has chosen what may cross the barrier.
            Class::Barrier if hardware.barrier_needs_idle && !op.is(Traits::INLINE) => error_if(
                !self.program.op(claim.producer).is(Traits::INLINE),
                Cause::Barrier,
            ),
            // The message frees the wave's scratch along with its VGPRs (llvm-project#77439, #178401).
            Class::Message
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
            Class::Message if op.is(Traits::GS_DONE) && counter == Counter::Load => {
                error(Cause::GsDone)
            }
            // An instruction that always uses GDS needs it idle (llvm-project#131338).
            Class::Memory(..) if op.is(Traits::ALWAYS_GDS) && claim.stream == Stream::Gds => {
                error(Cause::BusyGds)
            }
            Class::Cache(Cache::WriteBack)
                if hardware.cache_controls_are_unordered
                    && op.is(Traits::AGENT_SCOPE)
                    && touch.contains(Touch::GLOBAL | Touch::WRITES) =>
            {
                error(Cause::BeforeWriteBack)
            }
            Class::Cache(Cache::OldInvalidate) if counter == Counter::Load => {
                harmless("a cache invalidate")
            }
            Class::Memory(_, Action::Store)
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
            && matches!(self.op.class, Class::Memory(..))
            && self.memory.is_none();
        if counter == Counter::Exp
            || self.program.knows_intent && !is_undescribed && !touch.contains(Touch::GUESSED)
        {
            return None;
        }
        let is_between_accesses = self.op.is_landmark()
            && (touch.contains(Touch::COHERENT) || self.op.is(Traits::COHERENT));
        let has_signs =
            is_between_accesses || self.is_barrier() || matches!(self.op.class, Class::Cache(_));
        let is_possible = match self.op.class {
            Class::Memory(_, action) => {
                matches!(action, Action::Store | Action::Atomic) || touch.contains(Touch::WRITES)
            }
            Class::Call | Class::TailCall | Class::Return | Class::Epilog => true,
            Class::End => touch.intersects(Touch::WRITES | Touch::COHERENT),
            _ => false,
        };
        (has_signs || is_possible).then_some((Cause::UnseenOrdering { has_signs }, Level::Harmless))
    }

    fn before_system_store(&self, counter: Counter, touch: Touch) -> Conflict {
        if matches!(counter, Counter::Ds | Counter::Exp) {
            return None;
        }
        // An atomic store is exempt and looks the same, but only a volatile one is waited for at once.
        let looks_volatile = || {
            self.program
                .code
                .next_instruction(self.id)
                .is_some_and(|next| self.program.op(next).wait[Counter::Store] == Some(0))
        };
        match self.memory {
            Some(memory) => error_if(memory.order.is_none(), Cause::SystemStore),
            None if looks_volatile() => error(Cause::SystemStore),
            None if touch.contains(Touch::GLOBAL) => Some((Cause::SystemStore, Level::Warning)),
            None => None,
        }
    }

    /// A replay repeats the later accesses too, so one that must happen once waits (llvm-project#168852, #177620).
    fn with_replay(&self, claim: &Claim, touch: Touch) -> Conflict {
        if claim.stream != Stream::VectorReplay {
            return None;
        }
        let action = self.op.vector_action()?;
        if action == Action::Atomic && touch.contains(Touch::READS_AND_WRITES) {
            return None;
        }
        let happens_once = match self.memory {
            Some(memory) if memory.order.is_some() => action != Action::Load,
            Some(memory) => memory.is_volatile && action != Action::Atomic,
            None if matches!(
                self.op.class,
                Class::Memory(Unit::Global | Unit::Flat, Action::Atomic)
            ) =>
            {
                true
            }
            None if self.op.is(Traits::COHERENT) || action != Action::Load => {
                return Some((Cause::UnseenOrdering { has_signs: true }, Level::Harmless));
            }
            None => false,
        };
        error_if(happens_once, Cause::Replay)
    }

    fn with_write_back(&self, counter: Counter, touch: Touch) -> Conflict {
        let publishes = self.touch().contains(Touch::GLOBAL | Touch::WRITES)
            || self.is_barrier()
            || self.returns();
        match self.op.class {
            _ if publishes || self.is_call() && counter == Counter::Store => {
                if touch.contains(Touch::OPTIONAL) {
                    Some((Cause::WriteBack, Level::Harmless))
                } else {
                    error(Cause::WriteBack)
                }
            }
            Class::End | Class::Call | Class::TailCall | Class::Cache(_) | Class::Memory(..) => {
                Some((Cause::WriteBack, Level::Harmless))
            }
            _ => None,
        }
    }

    /// A return may leave it pending (llvm-project#169647).
    fn with_invalidate(&self, touch: Touch) -> Conflict {
        let reads = self
            .op
            .vector_action()
            .is_some_and(|action| action != Action::Store)
            && self.touch().contains(Touch::GLOBAL);
        if self.hardware.cache_controls_are_unordered && touch.contains(Touch::AGENT_SCOPE) {
            let level = if reads { Level::Error } else { Level::Harmless };
            Some((Cause::Invalidate, level))
        } else if self.op.is_landmark() || matches!(self.op.class, Class::Cache(_)) {
            harmless("an earlier cache invalidate")
        } else {
            None
        }
    }

    fn with_requirement(&self, claim: &Claim, requirement: Requirement, touch: Touch) -> Conflict {
        let own = self.touch();
        let is_consumer = match (self.op.class, requirement) {
            (Class::Memory(..), Requirement::Release { .. }) => {
                own.intersects(Touch::WRITES | Touch::ATOMIC | Touch::DIRECT)
            }
            (Class::Memory(_, action), _) => !matches!(action, Action::Query | Action::Untracked),
            // A fence's place is known only to lie between two landmarks, where others have their invalidates too.
            (
                Class::Cache(Cache::Invalidate | Cache::OldInvalidate),
                Requirement::Acquire { is_fence, scope },
            ) => {
                // gfx1250's work-groups share a cache, and wait only because it has two ports.
                let has_own =
                    scope > Scope::Workgroup || !self.hardware.cache_controls_are_unordered;
                let is_cached = self.hardware.counter(claim.stream) != Some(Counter::Ds);
                is_cached && (!is_fence || has_own && self.is_last_invalidate())
            }
            (Class::Message, _) => !self.op.is(Traits::DEALLOCATES),
            (kind, _) => {
                kind == Class::End || self.is_barrier() || self.is_call() || self.returns()
            }
        };
        let is_shared = touch.intersects(Touch::GLOBAL | Touch::LDS | Touch::GDS);
        let matters = match requirement {
            Requirement::Release { .. } => is_shared,
            // Only an atomic can be what an acquire pairs with.
            Requirement::Acquire { .. } | Requirement::Sequence { .. } => {
                is_shared && touch.contains(Touch::ATOMIC)
            }
            Requirement::Volatile | Requirement::AlwaysGds => true,
        };
        let is_drained_anyway =
            self.op.class == Class::End || self.is_call() && claim.stream != Stream::VectorStore;
        // The compiler cannot see what inline assembly sets in flight.
        let is_authors = self.program.op(claim.producer).is(Traits::INLINE);
        let level = if !matters {
            Level::Harmless
        } else if is_drained_anyway || is_authors {
            Level::Warning
        } else {
            Level::Error
        };
        is_consumer.then_some((Cause::Order(requirement), level))
    }

    fn is_last_invalidate(&self) -> bool {
        let mut later = self.program.ops[self.id as usize + 1..]
            .iter()
            .take_while(|op| !op.is_landmark() && op.class != Class::Label);
        !later.any(|op| {
            matches!(
                op.class,
                Class::Cache(Cache::Invalidate | Cache::OldInvalidate)
            )
        })
    }

    /// Direct loads are unordered with the wave's own LDS accesses (llvm-project#142018, #220288).
    fn with_direct_load(&self, claim: &Claim) -> Conflict {
        if !self.touch().contains(Touch::LDS) {
            return None;
        }
        let level = match self.program.overlap(claim.producer, self.id) {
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

    /// A vector store may reach memory before an earlier scalar load has read it (llvm-project#203610).
    fn with_scalar_read(&self, claim: &Claim) -> Conflict {
        let stores = self.op.vector_action().is_some() && self.touch().contains(Touch::WRITES);
        if !stores {
            return None;
        }
        match self.program.overlap(claim.producer, self.id) {
            Overlap::Certain if self.program.has_same_pointer(claim.producer, self.id) => {
                error(Cause::ScalarOvertaken)
            }
            Overlap::Certain | Overlap::SameObject => {
                Some((Cause::ScalarOvertaken, Level::Warning))
            }
            _ if self.program.has_same_pointer(claim.producer, self.id) => {
                Some((Cause::ScalarOvertaken, Level::Harmless))
            }
            _ => None,
        }
    }

    /// The message that frees the VGPRs needs an `s_nop` just before it (LLVM review D155681).
    pub fn lacks_nop(&self) -> bool {
        let previous = || {
            self.program.code.items[..self.id as usize]
                .iter()
                .rfind(|item| !item.is_marker())
        };
        self.op.is(Traits::DEALLOCATES)
            && self.hardware.dealloc_needs_nop
            && previous().is_none_or(|item| item.class != Class::Nop)
    }
}
