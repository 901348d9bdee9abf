//! All the runs of one function, and what they come to together.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::conflict::{Conflict, Conflicts, Doubt, Gap};
use super::effect::Effects;
use super::group::{self, Run};
use super::launch::Launch;
use super::script::{Purpose, Script};
use super::search;
use super::shadow::Visit;
use super::size::{Size, shapes};
use crate::code::ItemId;
use crate::graph::{BlockId, PerBlock};
use crate::run::machine::partial::{Dispatch, Inputs, Names, World};

/// No further run is started after so many steps.
const MOST_STEPS: u64 = 1_500_000;

pub struct Exploration {
    pub shape: [u32; 3],
    /// The shape is not the one that the kernel states.
    pub is_guess: bool,
    pub names: Names,
    pub runs: Vec<(Inputs, Run)>,
}

struct Explorer<'a> {
    effects: &'a Effects<'a>,
    launch: &'a Launch<'a>,
    scouting: Script,
    watching: Script,
}

pub fn explore(effects: &Effects, launch: &Launch) -> Exploration {
    let script = |purpose| Script::new(effects, launch.has_scratch(), purpose);
    let no_stores = FxHashSet::default();
    let explorer = Explorer {
        effects,
        launch,
        scouting: script(Purpose::Scouting),
        watching: script(Purpose::Watching(&no_stores)),
    };
    let first = explorer.at(launch.first_shape());
    let racing = first.runs.iter().find(|(_, run)| has_race(run));
    let better = match (launch.size, racing) {
        (Size::Exact(_), _) | (_, None) => None,
        (_, Some((inputs, _))) => explorer.likelier_shape(inputs),
    };
    match better {
        Some(shape) => Exploration {
            is_guess: true,
            ..explorer.at(shape)
        },
        None => first,
    }
}

fn has_race(run: &Run) -> bool {
    run.conflicts.iter().any(Conflict::is_race)
}

impl Explorer<'_> {
    fn run(&self, script: &Script, dispatch: &Dispatch, inputs: &Inputs, names: &mut Names) -> Run {
        let waves: Vec<u32> = (0..dispatch.group.waves()).collect();
        group::run(
            self.effects,
            script,
            World::new(dispatch, inputs, names),
            &waves,
        )
    }

    fn at(&self, shape: [u32; 3]) -> Exploration {
        let dispatch = self.launch.dispatch(shape);
        let (mut names, mut runs, mut steps) = (Names::default(), Vec::new(), 0);
        let mut compared = FxHashSet::default();
        let mut chosen = VecDeque::from(search::choose(self.effects, &self.scouting, &dispatch));
        let mut has_small_indices = false;
        while let Some(inputs) = chosen.pop_front() {
            let mut run = self.run(&self.watching, &dispatch, &inputs, &mut names);
            // Two waves may do one store only with the same values, which now have to be worked out.
            if !run.twins.is_subset(&compared) {
                let purpose = Purpose::Watching(&run.twins);
                let script = Script::new(self.effects, self.launch.has_scratch(), purpose);
                compared.extend(run.twins);
                run = self.run(&script, &dispatch, &inputs, &mut names);
            }
            // Large indices would be masked off, or fall outside their table.
            if !run.indices.is_empty() && !std::mem::replace(&mut has_small_indices, true) {
                let mut small = inputs.clone();
                for input in names
                    .inputs_of(run.indices)
                    .into_iter()
                    .filter(|it| it.is_data())
                {
                    small.set(input, 1);
                }
                chosen.push_back(small);
            }
            steps += run.steps;
            runs.push((inputs, run));
            if steps > MOST_STEPS {
                break;
            }
        }
        Exploration {
            shape,
            is_guess: self.launch.size == Size::Unstated,
            names,
            runs,
        }
    }

    /// A race may come of a shape that the kernel was not written for. This finds the largest group
    /// that stays within the kernel's LDS, and of its shapes one with no race if there is one.
    /// `None` if the first shape is the right one.
    fn likelier_shape(&self, inputs: &Inputs) -> Option<[u32; 3]> {
        let try_out =
            |dispatch: &Dispatch| self.run(&self.watching, dispatch, inputs, &mut Names::default());
        let first = self.launch.first_shape();
        let mut dispatch = self.launch.dispatch(first);
        let plain = try_out(&dispatch);
        dispatch.is_shifted = true;
        let has_rows = try_out(&dispatch).digest != plain.digest;

        let wave_size = dispatch.group.wave_size;
        let smallest = if self.launch.size == Size::Flat(first[0]) {
            first[0]
        } else {
            wave_size
        };
        let counts = std::iter::successors(Some(first[0]), |count| Some(count / 2));
        let lds_size = self.launch.descriptor.as_ref().map_or(0, |it| it.lds_size);
        // If no group fits, then a launch adds LDS.
        for limit in [lds_size.into(), u64::MAX] {
            for count in counts.clone().take_while(|count| *count >= smallest) {
                let mut candidates = if has_rows { shapes(count) } else { Vec::new() };
                candidates.push([count, 1, 1]);
                let tried = candidates
                    .into_iter()
                    .map(|shape| (shape, try_out(&self.launch.dispatch(shape))));
                let fitting = tried.filter(|(_, run)| run.lds_end <= limit);
                if let Some((shape, _)) = fitting.min_by_key(|(_, run)| has_race(run)) {
                    return Some(shape).filter(|shape| has_rows || *shape != first);
                }
            }
        }
        None
    }
}

impl Exploration {
    pub fn conflicts(&self, launch: &Launch) -> Vec<Conflict> {
        let mut all = Conflicts::default();
        for (position, (_, run)) in self.runs.iter().enumerate() {
            for conflict in run.conflicts.iter() {
                let mut conflict = Conflict {
                    run: position,
                    ..*conflict
                };
                if launch.size == Size::OneWave {
                    conflict.add_doubt(Doubt::Start);
                } else if self.is_guess && conflict.later.wave + conflict.earlier.wave > 0 {
                    conflict.add_doubt(Doubt::GroupSize);
                }
                let is_crowded = |it: &Visit| it.is_crowded && it.how.writes();
                if matches!(launch.size, Size::AtMost(_))
                    && (is_crowded(&conflict.earlier) || is_crowded(&conflict.later))
                {
                    conflict.add_doubt(Doubt::OneWorkItem);
                }
                all.add(conflict);
            }
        }
        // An access that is never waited for stays pending at one barrier after another.
        let mut conflicts: Vec<_> = all.take().collect();
        conflicts.sort_by_key(|it| (it.doubt, it.later.round, it.count));
        let mut pending = FxHashSet::default();
        conflicts.retain(|it| {
            matches!(it.gap, Gap::Barrier | Gap::Signal) || pending.insert(it.earlier.item)
        });
        conflicts.sort_by_key(|it| it.later.item);
        conflicts
    }

    pub fn is_always_cut(&self) -> bool {
        self.runs.iter().all(|(_, run)| run.is_cut)
    }

    pub fn is_doubtful(&self, access: ItemId) -> bool {
        self.runs
            .iter()
            .any(|(_, run)| run.doubtful.contains(&access))
    }

    /// The accesses that no run came to, though other inputs might.
    pub fn unreached(&self, effects: &Effects) -> Vec<ItemId> {
        let flow = &effects.code.flow;
        let runs = || self.runs.iter().map(|(_, run)| run);
        // A branch that ids and constants decide has no other way to go.
        let is_closed = |block: BlockId, way: usize| {
            let mut passages = runs().map(|run| run.passages[block]);
            let is_passed = |run: &Run| !run.is_cut && run.passages[block].is_entered;
            runs().any(is_passed) && passages.all(|it| it.basis.is_empty() && it.exits[way] == 0)
        };
        let mut is_open = PerBlock::filled(flow.graph.block_count(), false);
        let mut work = vec![BlockId::ENTRY];
        while let Some(block) = work.pop() {
            if std::mem::replace(&mut is_open[block], true) {
                continue;
            }
            match *flow.graph.successors(block) {
                [taken, onward] => {
                    let ways = [onward, taken].into_iter().enumerate();
                    work.extend(
                        ways.filter(|(way, _)| !is_closed(block, *way))
                            .map(|(_, next)| next),
                    );
                }
                ref others => work.extend(others),
            }
        }
        let ids = effects.accesses().map(|(id, _)| id);
        ids.filter(|id| !runs().any(|run| run.seen.contains(id)) && is_open[flow.block_of(*id)])
            .collect()
    }
}
