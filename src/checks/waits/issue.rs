//! What each operation sets in flight.

use smallvec::{SmallVec, smallvec};

use super::hardware::{Hardware, Stream};
use super::intent::{Memory, Order, Touch};
use super::op::{Op, Traits, Use};
use super::program::Program;
use super::state::{Claim, Place, Point, Requirement, State, WriteClass};
use crate::code::{Entry, ItemId};
use crate::gpu::{Counter, Span};
use crate::isa::{Action, Cache, Class, Unit};

/// One operation, with what the rules and the transfer both ask about it.
pub(super) struct Step<'p> {
    pub program: &'p Program<'p>,
    pub hardware: &'p Hardware,
    pub id: ItemId,
    pub op: &'p Op,
    pub registers: &'p [(Span, Use)],
    pub memory: Option<&'p Memory>,
    pub depth: u8,
    pub tracks_lds: bool,
}

/// Stores may be pending on entry and after a call (llvm-project#75436).
fn unknown_stores(producer: ItemId, depth: u8) -> Claim {
    let touch = Touch::GLOBAL | Touch::SCRATCH | Touch::WRITES | Touch::ATOMIC;
    Claim::new(Stream::VectorStore, Place::Access(touch), producer, depth)
}

pub(super) fn entry_state(program: &Program) -> State {
    let mut state = State::default();
    let hardware = &program.hardware;
    if program.code.entry == Entry::Callee {
        let is_drained = |counter: &Counter| match counter {
            Counter::Store | Counter::X => false,
            Counter::VaVdst | Counter::VmVsrc => hardware.is_expert,
            _ => hardware.capacity(*counter) > 0,
        };
        let counters = Counter::ALL.into_iter().filter(is_drained);
        state.claims.extend(
            counters.map(|counter| Claim::new(Stream::Caller(counter), Place::Caller, 0, 0)),
        );
        state
            .claims
            .extend(hardware.has_store_counter.then(|| unknown_stores(0, 0)));
    }
    state
}

impl<'p> Step<'p> {
    pub fn at(program: &'p Program<'p>, id: ItemId, depth: u8, tracks_lds: bool) -> Self {
        let (op, hardware) = (program.op(id), &program.hardware);
        let (registers, memory) = (program.registers_of(op), program.memory_of(op));
        Step {
            program,
            hardware,
            id,
            op,
            registers,
            memory,
            depth,
            tracks_lds,
        }
    }

    pub fn finishes_in(&self, stream: Stream) -> bool {
        matches!(self.op.class, Class::Memory(unit, action) if self.completions(unit, action, self.touch()).contains(&stream))
    }

    fn claim(&self, state: &mut State, stream: Stream, place: Place) {
        state.add(Claim::new(stream, place, self.id, self.depth));
    }

    pub fn writes(&self) -> impl Iterator<Item = Span> {
        self.registers
            .iter()
            .filter(|(_, how)| *how == Use::Write)
            .map(|(span, _)| *span)
    }

    fn reads(&self) -> impl Iterator<Item = Span> {
        self.registers
            .iter()
            .filter(|(_, how)| *how != Use::Write)
            .map(|(span, _)| *span)
    }

    pub fn write_class(&self) -> WriteClass {
        match self.op.class {
            _ if self.op.is(Traits::POINT_SAMPLE) && self.hardware.has_point_sampling => {
                WriteClass::PlainOrSampler
            }
            Class::Memory(Unit::Buffer | Unit::Image | Unit::Global | Unit::Scratch, _) => {
                WriteClass::Plain
            }
            // `image_msaa_load` is among these (llvm-project#90201, #141726).
            Class::Memory(Unit::Sampler, _) => WriteClass::Sampler,
            Class::Memory(Unit::Bvh, _) => WriteClass::Bvh,
            Class::Memory(Unit::Lds, _) => WriteClass::Lds,
            Class::Memory(Unit::Flat, _) if !self.touch().contains(Touch::LDS) => WriteClass::Plain,
            _ => WriteClass::Other,
        }
    }

    pub fn touch(&self) -> Touch {
        let Class::Memory(unit, action) = self.op.class else {
            return Touch::empty();
        };
        let mut touch = match (unit, self.memory) {
            _ if matches!(action, Action::Query | Action::Untracked) => return Touch::empty(),
            (Unit::Lds, _) => Touch::LDS,
            (Unit::Gds, _) => Touch::GDS,
            (Unit::Scratch, _) => Touch::SCRATCH,
            (Unit::Scalar, _) => Touch::empty(),
            (Unit::Flat, Some(memory)) => memory.spaces,
            (Unit::Flat, None) if self.hardware.flat_serves_global => Touch::GLOBAL,
            (Unit::Flat, None) => Touch::GENERIC,
            (Unit::Buffer, Some(memory)) if memory.spaces == Touch::SCRATCH => Touch::SCRATCH,
            _ => Touch::GLOBAL,
        };
        if unit == Unit::Flat && self.hardware.splits_workgroups {
            touch -= Touch::LDS;
        }
        touch.set(
            Touch::WRITES,
            matches!(action, Action::Store | Action::Atomic),
        );
        touch.set(Touch::READS_AND_WRITES, action == Action::Atomic);
        touch.set(
            Touch::ATOMIC,
            action == Action::Atomic || self.memory.is_some_and(|memory| memory.order.is_some()),
        );
        let is_async = self.memory.is_some_and(|memory| memory.is_async);
        touch.set(Touch::DIRECT, action == Action::DirectLoad && !is_async);
        touch.set(Touch::ASYNC, is_async);
        touch.set(Touch::GUESSED, self.memory.is_none());
        touch.set(
            Touch::COHERENT,
            self.memory.is_none() && self.op.is(Traits::COHERENT),
        );
        touch
    }

    /// The streams in which an access finishes.
    fn completions(&self, unit: Unit, action: Action, touch: Touch) -> SmallVec<[Stream; 2]> {
        let hardware = self.hardware;
        let is_store =
            action == Action::Store || action == Action::Atomic && !self.op.is(Traits::RETURNS);
        let vector = match unit {
            _ if is_store => hardware.store_stream(),
            Unit::Sampler if hardware.has_split_counters => Stream::Sample,
            Unit::Bvh if hardware.has_split_counters => Stream::Bvh,
            _ => Stream::VectorLoad,
        };
        match unit {
            _ if action == Action::Untracked => smallvec![],
            Unit::Scalar => smallvec![Stream::Scalar],
            Unit::Lds => smallvec![Stream::Lds],
            Unit::Gds => smallvec![Stream::Gds],
            Unit::Flat if touch.contains(Touch::LDS) && hardware.counts_flat_in_order => {
                smallvec![vector, Stream::Lds]
            }
            Unit::Flat if touch.contains(Touch::LDS) => {
                smallvec![Stream::FlatOnVector, Stream::FlatOnLds]
            }
            // Direct loads to LDS are among these (llvm-project#75245, #179305).
            _ => smallvec![vector],
        }
    }

    /// In expert mode, the stream in which a memory instruction reads its VGPRs.
    pub fn source_stream(&self) -> Option<Stream> {
        match self.op.class {
            Class::Memory(Unit::Scalar, _) => None,
            Class::Memory(Unit::Lds | Unit::Gds, _) => Some(Stream::LdsSources),
            Class::Memory(Unit::Global | Unit::Scratch | Unit::Flat, _) => {
                Some(Stream::FlatSources)
            }
            Class::Memory(..) => Some(Stream::BufferSources),
            _ => None,
        }
    }

    /// What the hardware waits for by itself before this operation.
    pub fn drain(&self, state: &mut State) {
        let hardware = self.hardware;
        if self.op.class == Class::Barrier && hardware.barrier_drains {
            state
                .claims
                .retain(|claim| claim.stream == Stream::Uncounted);
        }
        if self.op.is(Traits::AWAITS_BARRIER) && self.op.barrier.is_some() {
            // The wait for a barrier also brings the answer to its signal (llvm-project#157843).
            let is_answered =
                |claim: &Claim| self.program.op(claim.producer).barrier == self.op.barrier;
            state
                .claims
                .retain(|claim| claim.stream != Stream::BarrierScc || !is_answered(claim));
        }
        if self.op.class == Class::DirectLoadWait {
            let is_direct = |place| matches!(place, Place::Access(touch) | Place::Owed(_, touch) if touch.contains(Touch::DIRECT));
            state.claims.retain(|claim| !is_direct(claim.place));
        }
        if hardware.replays {
            if self.op.vector_action().is_some() {
                self.pass_held_sources(state);
            }
            // Scalar and vector accesses drain each other's xcnt, and these others drain both
            // (llvm-project#145566, #160812, #198823).
            let drained: &[Stream] = match self.op.class {
                Class::Memory(Unit::Scalar, _) | Class::Cache(Cache::ScalarOther) => {
                    &[Stream::VectorReplay]
                }
                _ if self.op.vector_action().is_some() => &[Stream::ScalarReplay],
                Class::Barrier
                | Class::SplitBarrier
                | Class::Message
                | Class::Trap
                | Class::Call => &[Stream::VectorReplay, Stream::ScalarReplay],
                _ if self.op.is(Traits::ON_HARDWARE_REGISTER) => {
                    &[Stream::VectorReplay, Stream::ScalarReplay]
                }
                _ => return,
            };
            state
                .claims
                .retain(|claim| !drained.contains(&claim.stream));
        }
    }

    pub fn issue(&self, state: &mut State) {
        let hardware = self.hardware;
        match self.op.class {
            Class::Memory(unit, action) => self.issue_access(state, unit, action),
            Class::Cache(cache) => self.issue_cache_control(state, cache),
            Class::Valu(pipe) if hardware.is_expert => {
                self.hold(
                    state,
                    Stream::Valu(pipe),
                    self.reads().filter(|span| span.is_vector()),
                );
                for span in self.writes().filter(|span| span.is_vector()) {
                    self.claim(
                        state,
                        Stream::Valu(pipe),
                        Place::Result(span, WriteClass::Other),
                    );
                }
                state.link(
                    |other| matches!(other, Stream::Valu(_)),
                    Stream::Valu(pipe),
                    hardware,
                );
            }
            Class::Export => {
                let stream = if self.op.is(Traits::POSITION) {
                    Stream::ExportPosition
                } else if self.op.is(Traits::PARAMETER) {
                    Stream::ExportParameter
                } else {
                    Stream::ExportOther
                };
                self.hold(
                    state,
                    stream,
                    self.reads()
                        .filter(|span| span.is_vector())
                        .chain([Span::EXEC]),
                );
            }
            Class::ParameterLoad => self.start(state, Stream::ParameterLoad, Touch::empty()),
            Class::Message => self.start(state, Stream::Message, Touch::empty()),
            Class::SplitBarrier if self.op.is(Traits::LATE_SCC) => {
                self.start(state, Stream::BarrierScc, Touch::empty())
            }
            Class::Call => {
                state.claims.retain(|claim| {
                    matches!(claim.stream, Stream::VectorStore | Stream::Uncounted)
                });
                if hardware.has_store_counter {
                    state.add(unknown_stores(self.id, self.depth));
                }
            }
            Class::Salu if self.op.is(Traits::SWITCHES_MODE) => state.claims.retain(|claim| {
                claim.place == Place::Caller
                    || hardware.counter(claim.stream) < Some(Counter::VaVdst)
            }),
            _ => {}
        }
        if hardware.half_writes_skip_vccz {
            self.follow_vccz(state);
        }
    }

    /// LLVM takes it that a load which overwrites a held source waits, by itself, for that source's
    /// translation and so for all older ones. No other source says so.
    fn pass_held_sources(&self, state: &mut State) {
        let is_overwritten = |claim: &&Claim| match (claim.stream, claim.place, claim.ended_by) {
            (Stream::VectorReplay, Place::Source(span), None) => {
                self.writes().any(|own| own.overlaps(span))
            }
            _ => false,
        };
        if let Some(age) = state
            .claims
            .iter()
            .filter(is_overwritten)
            .map(|claim| claim.age)
            .min()
        {
            for claim in &mut state.claims {
                claim.is_doubtful |= claim.stream == Stream::VectorReplay && claim.age >= age;
            }
        }
    }

    /// Issues into a stream whose end brings the results.
    fn start(&self, state: &mut State, stream: Stream, touch: Touch) {
        state.advance(stream, self.hardware);
        self.claim(state, stream, Place::Access(touch));
        // If a generic load is still on the vector counter, it is a plain load.
        let is_vector_part =
            matches!(self.op.class, Class::Memory(Unit::Flat, _)) && !touch.contains(Touch::LDS);
        let class = if is_vector_part {
            WriteClass::Plain
        } else {
            self.write_class()
        };
        for span in self.writes() {
            self.claim(state, stream, Place::Result(span, class));
        }
    }

    /// Issues into a stream whose end frees the sources.
    fn hold(&self, state: &mut State, stream: Stream, sources: impl Iterator<Item = Span>) {
        state.advance(stream, self.hardware);
        self.claim(
            state,
            stream,
            Place::Access(self.touch() & Touch::READS_AND_WRITES),
        );
        for span in sources {
            self.claim(state, stream, Place::Source(span));
        }
    }

    fn issue_access(&self, state: &mut State, unit: Unit, action: Action) {
        let (hardware, touch) = (self.hardware, self.touch());
        let completions = self.completions(unit, action, touch);
        for &stream in &completions {
            let is_lds_part = matches!(stream, Stream::Lds | Stream::FlatOnLds);
            let part = if is_lds_part {
                touch - Touch::GLOBAL - Touch::SCRATCH
            } else {
                touch - Touch::LDS
            };
            self.start(state, stream, part);
            let site = self.memory.map_or(0, |memory| memory.site);
            let place = match action {
                Action::DirectLoad if touch.contains(Touch::DIRECT) => {
                    Some(Place::DirectLoad(site))
                }
                _ if self.tracks_lds && part.contains(Touch::LDS) => Some(Place::LdsAccess {
                    site,
                    is_fenced: false,
                }),
                Action::Load if unit == Unit::Scalar && site != 0 => Some(Place::ScalarRead(site)),
                _ => None,
            };
            let requirement = self
                .own_requirement(unit, action, part)
                .map(|requirement| Place::Owed(requirement, part));
            for place in [place, requirement].into_iter().flatten() {
                self.claim(state, stream, place);
            }
        }
        if unit == Unit::Flat && hardware.flat_serves_global && self.memory.is_none() {
            self.claim(state, Stream::VectorLoad, Place::MaybeGeneric);
            self.claim(state, Stream::Lds, Place::MaybeGeneric);
        }
        self.hold_sources(state, unit, action, &completions);
        if unit == Unit::Scalar && action == Action::Store {
            self.claim(state, Stream::Uncounted, Place::DirtyScalarCache);
        }
    }

    fn hold_sources(&self, state: &mut State, unit: Unit, action: Action, completions: &[Stream]) {
        let hardware = self.hardware;
        let mut hold = |stream, sources: &mut dyn Iterator<Item = Span>| {
            self.hold(state, stream, sources);
            for completion in completions {
                state.link(|other| other == stream, *completion, hardware);
            }
        };
        let vector_sources = || self.reads().filter(|span| span.is_vector());
        let is_vector = self.op.vector_action().is_some();
        if unit == Unit::Gds {
            hold(
                Stream::GdsSources,
                &mut vector_sources().chain([Span::EXEC]),
            );
        }
        if hardware.stores_read_data_late
            && is_vector
            && matches!(action, Action::Store | Action::Atomic)
        {
            hold(
                Stream::StoreSources,
                &mut self
                    .registers
                    .iter()
                    .filter(|(_, how)| *how == Use::Data)
                    .map(|(span, _)| *span),
            );
        }
        if hardware.replays && is_vector {
            hold(Stream::VectorReplay, &mut self.reads().chain([Span::EXEC]));
        }
        if hardware.replays && unit == Unit::Scalar && action != Action::Query {
            hold(Stream::ScalarReplay, &mut self.reads());
        }
        if hardware.is_expert
            && let Some(stream) = self.source_stream()
        {
            hold(stream, &mut vector_sources());
            if self.op.is(Traits::ASYNC_COPY) {
                state.link_copy(stream);
            }
        }
    }

    /// Why this part of an access must be done before the wave goes on, if it must.
    fn own_requirement(&self, unit: Unit, action: Action, part: Touch) -> Option<Requirement> {
        if self.op.is(Traits::ALWAYS_GDS) {
            return Some(Requirement::AlwaysGds);
        }
        if unit == Unit::Scalar {
            return None;
        }
        let memory = self.memory?;
        match memory.order {
            Some(order) => {
                let is_covered = part.contains(Touch::GLOBAL)
                    && order.covers_global(self.hardware, false)
                    || part.contains(Touch::LDS) && order.covers_lds(self.hardware)
                    || part.contains(Touch::GDS) && order.covers_gds();
                let acquires = order.acquires && action != Action::Store;
                (acquires && is_covered).then_some(Requirement::Acquire {
                    scope: order.scope,
                    is_fence: false,
                })
            }
            None => {
                let is_seen_outside =
                    (part & memory.spaces).intersects(Touch::GLOBAL | Touch::SCRATCH);
                (memory.is_volatile && action != Action::Atomic && is_seen_outside)
                    .then_some(Requirement::Volatile)
            }
        }
    }

    fn issue_cache_control(&self, state: &mut State, cache: Cache) {
        let scope = if self.op.is(Traits::AGENT_SCOPE) {
            Touch::AGENT_SCOPE
        } else {
            Touch::empty()
        };
        match cache {
            Cache::WriteBack if self.is_optional_write_back() => self.start(
                state,
                self.hardware.store_stream(),
                Touch::WRITE_BACK | Touch::OPTIONAL,
            ),
            // A write-back counts as a store (llvm-project#178316, #220694, #135340).
            Cache::WriteBack => self.start(
                state,
                self.hardware.store_stream(),
                Touch::WRITE_BACK | scope,
            ),
            Cache::Invalidate => self.start(state, Stream::VectorLoad, Touch::INVALIDATE | scope),
            Cache::OldInvalidate => {
                self.claim(state, Stream::VectorLoad, Place::Access(Touch::INVALIDATE))
            }
            Cache::ScalarWriteBack | Cache::ScalarOther => {
                self.start(state, Stream::Scalar, Touch::empty())
            }
        }
        // They have no sources, but pass through the queue of those that do.
        if self.hardware.is_expert && matches!(cache, Cache::WriteBack | Cache::Invalidate) {
            state.advance(Stream::FlatSources, self.hardware);
        }
        if cache == Cache::ScalarWriteBack {
            state
                .claims
                .retain(|claim| claim.place != Place::DirtyScalarCache);
        }
    }

    /// On gfx120x a `global_wb` below system scope may be left out (AMDGPUUsage). On gfx1250 one of
    /// CU scope writes nothing back, and opens each kernel as a workaround (llvm-project#208467).
    fn is_optional_write_back(&self) -> bool {
        let needed = if self.hardware.cache_controls_are_unordered {
            Traits::COHERENT
        } else {
            Traits::SYSTEM_SCOPE
        };
        self.hardware.has_split_counters && !self.op.is(needed)
    }

    /// vccz is right again after a write of all of vcc, unless a scalar load that corrupts it is pending.
    fn follow_vccz(&self, state: &mut State) {
        let corrupts = self.hardware.scalar_loads_corrupt_vccz;
        let written = self
            .writes()
            .find(|span| span.overlaps(Span::VCC) && self.op.class != Class::InlineAssembly);
        if written == Some(Span::VCC) {
            state.claims.retain(|claim| claim.place != Place::StaleVccz);
            let is_scalar = |claim: &Claim| {
                corrupts
                    && claim.stream == Stream::Scalar
                    && matches!(claim.place, Place::Access(_))
            };
            derive(state, |claim| {
                is_scalar(claim).then_some(Claim {
                    stream: Stream::Uncounted,
                    place: Place::StaleVccz,
                    ..*claim
                })
            });
        } else if written.is_some()
            || corrupts && matches!(self.op.class, Class::Memory(Unit::Scalar, _))
        {
            self.claim(state, Stream::Uncounted, Place::StaleVccz);
        }
    }

    /// The release half of an atomic access, which comes before it.
    pub fn order_earlier_accesses(&self, state: &mut State) {
        let Some(order) = self
            .memory
            .and_then(|memory| memory.order)
            .filter(|order| order.releases)
        else {
            return;
        };
        let requirement = match self.op.class {
            Class::Memory(Unit::Scalar, _) => return,
            Class::Memory(_, Action::Load) => Requirement::Sequence { scope: order.scope },
            _ => Requirement::Release {
                scope: order.scope,
                is_fence: false,
            },
        };
        self.owe(state, order, requirement, false);
    }

    pub fn pass_fences(&self, state: &mut State, is_after: bool) {
        for order in self.program.fences_at(self.id, is_after) {
            let (scope, is_fence) = (order.scope, true);
            if self.tracks_lds && order.spaces.contains(Touch::LDS) {
                for claim in &mut state.claims {
                    if let Place::LdsAccess { is_fenced, .. } = &mut claim.place {
                        *is_fenced = true;
                    }
                }
            }
            if order.releases {
                self.owe(
                    state,
                    order,
                    Requirement::Release { scope, is_fence },
                    is_after,
                );
            }
            if order.acquires {
                self.owe(
                    state,
                    order,
                    Requirement::Acquire { scope, is_fence },
                    is_after,
                );
            }
        }
    }

    /// Everything on the counters that the ordering drains becomes owed. The rules say which of it matters.
    fn owe(&self, state: &mut State, order: Order, requirement: Requirement, is_after: bool) {
        let owed_at = Some(Point {
            op: self.id,
            is_after,
        });
        let is_release = !matches!(requirement, Requirement::Acquire { .. });
        let covers_global = order.covers_global(self.hardware, is_release);
        derive(state, |claim| {
            let Place::Access(touch) = claim.place else {
                return None;
            };
            let is_covered = match self.hardware.counter(claim.stream)? {
                _ if claim.stream == Stream::Gds => order.covers_gds(),
                _ if touch.contains(Touch::DIRECT) && is_release && order.covers_direct_loads() => {
                    true
                }
                Counter::Load | Counter::Store | Counter::Sample | Counter::Bvh => covers_global,
                Counter::Ds => order.covers_lds(self.hardware),
                _ => false,
            };
            is_covered.then_some(Claim {
                place: Place::Owed(requirement, touch),
                owed_at,
                ..*claim
            })
        });
    }
}

/// Adds the claims that follow from those there are.
fn derive(state: &mut State, from: impl Fn(&Claim) -> Option<Claim>) {
    for index in 0..state.claims.len() {
        if let Some(claim) = from(&state.claims[index]) {
            state.add(claim);
        }
    }
}
