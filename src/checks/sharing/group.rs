//! Runs a work-group, and notes the accesses that meet.
//!
//! The waves take turns, each up to the next barrier. No value passes between them, so the order
//! does not matter, and a race shows whichever wave goes first. An access lasts until a wait covers
//! it. The barrier orders it before the other waves' later accesses only if it was over when its
//! own wave signalled.

use std::hash::Hasher;

use rustc_hash::{FxHashSet, FxHasher};

use super::conflict::{Conflict, Conflicts, Doubt, Gap};
use super::effect::{Access, Effects, Meeting, PerStream, Stream};
use super::script::{Script, Step};
use super::shadow::{Bytes, Data, Footprint, Shadow, Visit};
use crate::code::ItemId;
use crate::graph::{BlockId, PerBlock};
use crate::run::machine::partial::{Basis, PartialWave, Reach, World};
use crate::run::memory::Space;

/// A wave that passes a branch on its inputs more often than this has had inputs too large.
const MOST_TRIPS: u32 = 40;
/// For all waves of a run together.
const MOST_STEPS: u64 = 1_000_000;

/// What the waves did in one block.
#[derive(Clone, Copy, Default)]
pub struct Passage {
    pub is_entered: bool,
    /// The most times that one wave has fallen through its branch, and taken it.
    pub exits: [u32; 2],
    /// What the branch rested on.
    pub basis: Basis,
}

pub struct Run {
    pub passages: PerBlock<Passage>,
    /// It took too long, and was stopped.
    pub is_cut: bool,
    pub steps: u64,
    pub barriers: u32,
    /// What all its branches rested on.
    pub path: Basis,
    /// What the accesses to LDS rested on that depend on data.
    pub indices: Basis,
    pub conflicts: Conflicts,
    /// The accesses that were run, and those of them that may have met a pending copy of their
    /// own wave, for all that the run could tell.
    pub seen: FxHashSet<ItemId>,
    pub doubtful: FxHashSet<ItemId>,
    /// The stores that two waves did to the same bytes.
    pub twins: FxHashSet<ItemId>,
    /// The end of the LDS that known addresses have used.
    pub lds_end: u64,
    /// A digest of all that was touched.
    pub digest: u64,
}

/// A wave's counters, as the number of operations in each stream since its start.
#[derive(Clone, Copy, Default)]
struct Progress {
    issued: PerStream<u32>,
    done: PerStream<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Stopped,
}

struct Runner {
    id: u32,
    wave: PartialWave,
    next: usize,
    state: State,
    progress: Progress,
    /// Its last signal, until it has waited for the others'.
    signal: Option<(ItemId, Progress)>,
    last_waits: PerStream<Option<ItemId>>,
    /// The numbers of the last access to LDS in each stream, and of the last whose address is not known.
    last_accesses: PerStream<[u32; 2]>,
    exits: PerBlock<[u32; 2]>,
    /// Since the last barrier.
    calls: u32,
    /// How often it has taken each step.
    trips: Vec<u32>,
}

/// What the other waves know of one, since the last barrier.
#[derive(Clone, Copy, Default)]
struct Public {
    barrier: Option<ItemId>,
    progress: Progress,
    /// In this round it has read what may be a signal, and then acted on such a value.
    has_polled: bool,
    has_acted: bool,
}

struct Group<'a, 'w> {
    effects: &'a Effects<'a>,
    script: &'a Script,
    world: World<'w>,
    capacities: PerStream<u32>,
    public: Vec<Public>,
    shadow: Shadow,
    footprint: Footprint,
    /// Those of this round.
    conflicts: Conflicts,
    run: Run,
}

/// Runs these waves.
pub fn run(effects: &Effects, script: &Script, world: World, waves: &[u32]) -> Run {
    let (blocks, generation) = (
        script.starts.values().len(),
        effects.code.subtarget.generation(),
    );
    let streams = [
        Stream::Lds,
        Stream::Vector,
        Stream::Async,
        Stream::Tensor,
        Stream::Global,
    ];
    let mut group = Group {
        effects,
        script,
        public: vec![Public::default(); world.dispatch.group.waves() as usize],
        world,
        capacities: streams.map(|stream| stream.capacity(generation)),
        shadow: Shadow::default(),
        footprint: Footprint::default(),
        conflicts: Conflicts::default(),
        run: Run {
            passages: PerBlock::filled(blocks, Passage::default()),
            is_cut: false,
            steps: 0,
            barriers: 0,
            path: Basis::EXACT,
            indices: Basis::EXACT,
            conflicts: Conflicts::default(),
            seen: FxHashSet::default(),
            doubtful: FxHashSet::default(),
            twins: FxHashSet::default(),
            lds_end: 0,
            digest: 0,
        },
    };
    let start = |id: &u32| Runner {
        id: *id,
        wave: PartialWave::new(*id, &mut group.world),
        next: 0,
        calls: 0,
        state: State::Running,
        progress: Progress::default(),
        signal: None,
        last_waits: Default::default(),
        last_accesses: Default::default(),
        exits: PerBlock::filled(blocks, [0; 2]),
        trips: vec![0; script.steps.len()],
    };
    let mut runners: Vec<Runner> = waves.iter().map(start).collect();
    loop {
        for runner in &mut runners {
            while runner.state == State::Running {
                group.step(runner);
            }
        }
        group.end_round();
        if group.run.is_cut || runners.iter().all(|it| it.state == State::Stopped) {
            return group.run;
        }
        group.pass_barrier(&mut runners);
    }
}

impl Group<'_, '_> {
    fn end_round(&mut self) {
        for mut conflict in self.conflicts.take() {
            let has_acted = |visit: &Visit| self.public[visit.wave as usize].has_acted;
            let is_signalled = has_acted(&conflict.earlier) || has_acted(&conflict.later);
            if conflict.gap == Gap::Barrier && is_signalled {
                // With IR, only an atomic or a volatile access is taken for a signal, and it is one.
                if self.effects.knows_intent {
                    continue;
                }
                conflict.add_doubt(Doubt::MaybeSignalled);
            }
            if self.run.path.has(Basis::UNKNOWN) {
                conflict.add_doubt(Doubt::Path);
            }
            self.run.conflicts.add(conflict);
        }
    }

    fn pass_barrier(&mut self, runners: &mut [Runner]) {
        self.run.barriers += 1;
        for runner in runners {
            // A wave leaves the barrier's count once it has ended, and so have its accesses.
            let mut public = Public::default();
            public.progress.done = [u32::MAX; 5];
            if runner.state == State::AtBarrier
                && let Some((barrier, progress)) = runner.signal.take()
            {
                (public.barrier, public.progress) = (Some(barrier), progress);
                (runner.state, runner.calls) = (State::Running, 0);
            }
            self.public[runner.id as usize] = public;
        }
    }

    fn cut(&mut self, runner: &mut Runner) {
        self.run.is_cut = true;
        runner.state = State::Stopped;
    }

    fn step(&mut self, runner: &mut Runner) {
        let (script, position) = (self.script, runner.next);
        let (item, step) = &script.steps[position];
        runner.next += 1;
        self.run.steps += 1;
        let Progress { issued, done } = &mut runner.progress;
        match step {
            Step::Compute(computation) => runner.wave.compute(computation, &mut self.world),
            Step::Wait(counts) => {
                for (stream, count) in counts.iter().enumerate() {
                    if let Some(count) = *count {
                        done[stream] =
                            done[stream].max(issued[stream].saturating_sub(count.into()));
                        runner.last_waits[stream] = Some(*item);
                    }
                }
            }
            Step::Count(counts) => {
                for stream in (0..counts.len()).filter(|stream| counts[*stream]) {
                    issued[stream] += 1;
                    done[stream] =
                        done[stream].max(issued[stream].saturating_sub(self.capacities[stream]));
                }
            }
            Step::Touch(access, reach, has_data) => {
                let trip = runner.trips[position];
                runner.trips[position] += 1;
                self.touch(runner, (*item, trip), *access, reach.as_ref(), *has_data);
            }
            Step::Meet(meeting) => {
                if matches!(meeting, Meeting::Barrier | Meeting::Signal) {
                    runner.signal = Some((*item, runner.progress));
                }
                if matches!(meeting, Meeting::Barrier | Meeting::Await) && runner.signal.is_some() {
                    runner.state = State::AtBarrier;
                }
            }
            Step::Enter(_) if self.run.steps > MOST_STEPS => self.cut(runner),
            Step::Enter(block) => self.run.passages[*block].is_entered = true,
            Step::Branch(operation, block, target) => {
                let (is_taken, basis) = runner.wave.takes(*operation);
                self.branch(runner, *block, is_taken, basis);
                match target {
                    _ if !is_taken => {}
                    Some(target) => runner.next = script.starts[*target],
                    None => runner.state = State::Stopped,
                }
            }
            Step::Jump(target) => runner.next = script.starts[*target],
            Step::Call => {
                runner.calls += 1;
                runner.wave.return_from_call(&mut self.world);
            }
            Step::End => runner.state = State::Stopped,
        }
    }

    fn branch(&mut self, runner: &mut Runner, block: BlockId, is_taken: bool, basis: Basis) {
        let (way, passage) = (usize::from(is_taken), &mut self.run.passages[block]);
        runner.exits[block][way] += 1;
        passage.exits[way] = passage.exits[way].max(runner.exits[block][way]);
        passage.basis |= basis;
        self.run.path |= basis;
        self.act_on(runner.id, basis);
        // A branch in a loop of fixed length may be passed any number of times.
        if basis != Basis::EXACT
            && runner.exits[block][way] > MOST_TRIPS
            && self.may_leave_loop(block)
        {
            self.cut(runner);
        }
    }

    fn may_leave_loop(&self, block: BlockId) -> bool {
        let flow = &self.effects.code.flow;
        let mut successors = flow.graph.successors(block).iter();
        successors.any(|next| flow.loops.depth(*next) < flow.loops.depth(block))
    }

    fn act_on(&mut self, wave: u32, basis: Basis) {
        let public = &mut self.public[wave as usize];
        public.has_acted |= public.has_polled && basis.has(Basis::POLLED);
    }

    fn touch(
        &mut self,
        runner: &mut Runner,
        (item, trip): (ItemId, u32),
        access: Access,
        reach: Option<&Reach>,
        has_data: bool,
    ) {
        let address = reach.map_or(Basis::UNKNOWN, |reach| reach.basis(&runner.wave));
        let lanes = runner.wave.lanes().1;
        self.act_on(runner.id, lanes);
        self.public[runner.id as usize].has_polled |= self.effects.of(item).may_poll;
        if trip == 0 {
            self.run.seen.insert(item);
        }

        let footprint = &mut self.footprint;
        footprint.clear();
        let is_worth_it = access.in_lds.is_some() || address.is_known();
        if is_worth_it
            && !address.has(Basis::UNKNOWN)
            && let Some(reach) = reach
        {
            reach.visit(&runner.wave, footprint);
        }
        let mut digest = FxHasher::default();
        for bytes in &footprint.lines {
            digest.write_u64(bytes.range().start);
        }
        self.run.digest = self.run.digest.rotate_left(7) ^ digest.finish();
        if address.is_known() {
            self.run.lds_end = self.run.lds_end.max(footprint.lds_end);
        }

        let is_crowded = runner.wave.lanes().0.count_ones() > 1
            && matches!(footprint.lines[..], [bytes] if bytes.space == Space::Global && bytes.range().count() <= 16);
        if access.in_lds.is_some() && (address | lanes).has(Basis::DATA) {
            self.run.indices |= address | lanes;
        }

        let instruction = self.effects.code.item(item).instruction.as_ref();
        let stored = if has_data {
            instruction.zip(reach)
        } else {
            None
        };
        let visit = Visit {
            item,
            wave: runner.id,
            stream: Stream::Global,
            number: 0,
            trip,
            round: self.run.barriers,
            calls: runner.calls,
            is_crowded,
            how: access.how,
            may_be_atomic: access.may_be_atomic,
            address,
            lanes,
            data: stored.map(|(instruction, reach)| {
                let (addresses, values, basis) = reach.digests(&runner.wave, instruction);
                Data {
                    addresses,
                    values,
                    basis,
                }
            }),
        };
        if let Some(stream) = access.in_lds {
            self.note_copies(runner, item, stream, address);
            self.add(runner, Visit { stream, ..visit }, Space::Lds);
        }
        if access.in_global {
            runner.progress.issued[Stream::Global as usize] += 1;
            runner.progress.done[Stream::Global as usize] += 1;
            self.add(runner, visit, Space::Global);
        }
    }

    /// Where an address is not known, the run cannot tell an access and a pending copy apart.
    fn note_copies(&mut self, runner: &mut Runner, item: ItemId, stream: Stream, address: Basis) {
        let (progress, which) = (&runner.progress, usize::from(address.is_known()));
        let is_pending = |other: &Stream| {
            runner.last_accesses[*other as usize][which] > progress.done[*other as usize]
        };
        if Stream::IN_LDS
            .iter()
            .filter(|other| **other != stream)
            .any(is_pending)
        {
            self.run.doubtful.insert(item);
        }
        let (last, number) = (
            &mut runner.last_accesses[stream as usize],
            progress.issued[stream as usize],
        );
        last[0] = number;
        if !address.is_known() {
            last[1] = number;
        }
    }

    fn add(&mut self, runner: &Runner, mut visit: Visit, space: Space) {
        visit.number = runner.progress.issued[visit.stream as usize];
        let (public, conflicts, twins) = (&self.public, &mut self.conflicts, &mut self.run.twins);
        let over = |wave: usize, stream: Stream| public[wave].progress.done[stream as usize];
        let meet = |earlier: &Visit, bytes: Bytes| {
            let Some((gap, place, issued)) = gap_between(earlier, &visit, runner, public) else {
                return;
            };
            if earlier.is_twin_of(&visit) && matches!(visit.stream, Stream::Lds | Stream::Global) {
                twins.insert(visit.item);
            }
            let conflict = Conflict {
                gap,
                earlier: *earlier,
                later: visit,
                bytes,
                place,
                count: issued.saturating_sub(earlier.number),
                doubt: None,
                run: 0,
            };
            if let Some(conflict) = conflict.weighed() {
                conflicts.add(conflict);
            }
        };
        let lines = self
            .footprint
            .lines
            .iter()
            .filter(|bytes| bytes.space == space);
        self.shadow.add(visit, lines.copied(), over, meet);
    }
}

/// What is missing between two accesses, if anything is; where; and how many operations the earlier
/// one's stream had there. `runner` does the later one.
fn gap_between(
    earlier: &Visit,
    later: &Visit,
    runner: &Runner,
    public: &[Public],
) -> Option<(Gap, Option<ItemId>, u32)> {
    let stream = earlier.stream as usize;
    if earlier.wave == later.wave {
        let Progress { issued, done } = runner.progress;
        let is_unordered = earlier.stream != later.stream && earlier.number > done[stream];
        return is_unordered.then_some((Gap::Wait, runner.last_waits[stream], issued[stream]));
    }
    // A callee may hold a barrier.
    let calls_before = if earlier.round == later.round {
        earlier.calls
    } else {
        0
    };
    if later.calls != calls_before {
        return None;
    }
    let Public {
        barrier, progress, ..
    } = public[earlier.wave as usize];
    Some(if earlier.round == later.round {
        (Gap::Barrier, barrier, 0)
    } else if earlier.number > progress.issued[stream] {
        (Gap::Signal, barrier, 0)
    } else {
        (Gap::WaitAtBarrier, barrier, progress.issued[stream])
    })
}
