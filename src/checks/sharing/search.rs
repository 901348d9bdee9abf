//! Chooses the inputs with which a kernel is run.
//!
//! A fault in a pipeline shows only if its loop is entered and goes round a few times. So cheap
//! runs, which follow branches alone, first look for inputs that take each branch both ways. When
//! one way is missing, the inputs that the branch rested on get other values. A few sets of inputs
//! that together take all those ways are then run in full. Work is counted in steps, never by a
//! clock, so that a verdict can be repeated.

use super::effect::{Effects, Stream};
use super::group::{self, Run};
use super::script::Script;
use crate::code::ItemId;
use crate::graph::BlockId;
use crate::isa::Class;
use crate::rng::Rng;
use crate::run::machine::partial::{Dispatch, Inputs, Names, World};

/// Sizes that tiled kernels accept, and small counts.
const FIRST_VALUES: [u32; 4] = [256, 1024, 4, 1];
const VALUES: [u32; 18] = [
    0, 0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 128, 192, 256, 512, 1024, 4096, 65536,
];

/// A ring of buffers has come round after so many trips.
const ENOUGH_TRIPS: u32 = 4;

const TRIES_FOR_A_GOAL: u32 = 12;
const SCOUTING_STEPS: u64 = 60_000;
/// What it costs to start a run, in steps.
const START_STEPS: u64 = 200;
const MOST_RUNS: usize = 10;

/// To leave a block by one way, so many times.
#[derive(Clone, Copy)]
struct Goal {
    block: BlockId,
    way: usize,
    times: u32,
}

impl Goal {
    fn is_met_by(self, run: &Run) -> bool {
        run.passages[self.block].exits[self.way] >= self.times
    }
}

/// Both ways of each branch that may decide whether an access, a wait or a barrier happens.
fn goals(effects: &Effects) -> Vec<Goal> {
    let (code, flow) = (effects.code, &effects.code.flow);
    let counts_loads = effects
        .accesses()
        .any(|(_, it)| it.in_lds == Some(Stream::Vector));
    let mut matters_before = vec![0];
    for (effect, item) in effects.all.iter().zip(&code.items) {
        let vector = Stream::Vector as usize;
        let matters = effect.access.is_some()
            || effect.meeting.is_some()
            || counts_loads && (effect.counts[vector] || effect.waits[vector].is_some())
            || matches!(item.class, Class::Jump | Class::End);
        matters_before.push(matters_before[matters_before.len() - 1] + u32::from(matters));
    }
    let mut goals = Vec::new();
    for &block in flow.graph.order() {
        let &[taken, onward] = flow.graph.successors(block) else {
            continue;
        };
        let before = |block| matters_before[flow.items(block).start as ItemId as usize];
        if before(taken) == before(onward) {
            continue;
        }
        for (way, next) in [onward, taken].into_iter().enumerate() {
            goals.push(Goal {
                block,
                way,
                times: 1,
            });
            if (1..=flow.loops.depth(next)).contains(&flow.loops.depth(block)) {
                goals.push(Goal {
                    block,
                    way,
                    times: ENOUGH_TRIPS,
                });
            }
        }
    }
    goals
}

struct Search<'a> {
    effects: &'a Effects<'a>,
    script: &'a Script,
    dispatch: &'a Dispatch,
    names: Names,
    /// Each goal, whether it has been met, and how often it has been tried for.
    goals: Vec<(Goal, bool, u32)>,
    found: Vec<(Inputs, Run)>,
    steps: u64,
}

/// `script` is for scouting.
pub fn choose(effects: &Effects, script: &Script, dispatch: &Dispatch) -> Vec<Inputs> {
    let mut search = Search {
        effects,
        script,
        dispatch,
        names: Names::default(),
        goals: goals(effects)
            .into_iter()
            .map(|goal| (goal, false, 0))
            .collect(),
        found: Vec::new(),
        steps: 0,
    };
    for value in FIRST_VALUES {
        if search.goals.iter().any(|(_, is_met, _)| !is_met) && search.steps < SCOUTING_STEPS {
            search.scout(Inputs::all(value));
        }
    }
    let mut rng = Rng::new(0);
    while search.steps < SCOUTING_STEPS
        && let Some(inputs) = search.next_try(&mut rng)
    {
        search.scout(inputs);
    }
    search.fewest()
}

impl Search<'_> {
    fn scout(&mut self, inputs: Inputs) {
        // Waves with different jobs are mostly the two halves of a group.
        let mut waves = vec![0, self.dispatch.group.waves() - 1];
        waves.dedup();
        let world = World::new(self.dispatch, &inputs, &mut self.names);
        let run = group::run(self.effects, self.script, world, &waves);
        self.steps += START_STEPS + run.steps;
        let mut is_new = self.found.len() < FIRST_VALUES.len();
        for (goal, is_met, _) in &mut self.goals {
            if goal.is_met_by(&run) {
                *is_met = true;
                let is_better = |(_, other): &(Inputs, Run)| {
                    goal.is_met_by(other)
                        && (!other.is_cut || run.is_cut)
                        && other.steps <= run.steps * 3 / 2
                };
                is_new = is_new || !self.found.iter().any(is_better);
            }
        }
        if is_new {
            self.found.push((inputs, run));
        }
    }

    /// Changes what the branch of a goal rested on, in a run that came to it.
    fn next_try(&mut self, rng: &mut Rng) -> Option<Inputs> {
        let (found, names) = (&self.found, &self.names);
        let starts_for = |goal: Goal| {
            let basis = move |(inputs, run): &(Inputs, Run)| {
                let causes = names.inputs_of(run.passages[goal.block].basis);
                (!causes.is_empty()).then(|| (inputs.clone(), causes))
            };
            found.iter().filter_map(basis)
        };
        let has_start = |goal: Goal| {
            found
                .iter()
                .any(|(_, run)| !run.passages[goal.block].basis.is_empty())
        };
        let open = self.goals.iter_mut().filter(|(goal, is_met, tries)| {
            !is_met && *tries < TRIES_FOR_A_GOAL && has_start(*goal)
        });
        let (goal, _, tries) = open.min_by_key(|(goal, _, tries)| *tries * goal.times)?;
        *tries += 1;
        let starts: Vec<_> = starts_for(*goal).collect();
        if starts.is_empty() {
            return Some(Inputs::all(0));
        }
        let (mut inputs, causes) = rng.pick(&starts);
        let sure = rng.below(causes.len());
        for (position, cause) in causes.iter().enumerate() {
            if position == sure || rng.below(causes.len()) == 0 {
                let old = inputs.value(*cause);
                let near = [
                    old / 2,
                    old.saturating_mul(2).min(1 << 20),
                    old.saturating_add(1),
                ];
                inputs.set(
                    *cause,
                    if rng.percent(25) {
                        rng.pick(&near)
                    } else {
                        rng.pick(&VALUES)
                    },
                );
            }
        }
        Some(inputs)
    }

    /// Takes the run that meets the most goals for its cost, until all are met that can be.
    fn fewest(mut self) -> Vec<Inputs> {
        let mut open: Vec<Goal> = self.goals.iter().map(|(goal, ..)| *goal).collect();
        let usual = self.found.iter().map(|(_, run)| run.steps).sum::<u64>()
            / self.found.len().max(1) as u64;
        let mut chosen = Vec::new();
        while chosen.len() < MOST_RUNS {
            let worth = |run: &Run| {
                let gain = open.iter().filter(|goal| goal.is_met_by(run)).count() as u64;
                (gain << 20) / (run.steps + usual + 1)
            };
            let best = (0..self.found.len())
                .rev()
                .max_by_key(|index| worth(&self.found[*index].1));
            let Some(best) = best.filter(|index| worth(&self.found[*index].1) > 0) else {
                break;
            };
            let (inputs, run) = self.found.remove(best);
            open.retain(|goal| !goal.is_met_by(&run));
            chosen.push(inputs);
        }
        if chosen.is_empty() {
            chosen.push(Inputs::all(FIRST_VALUES[0]));
        }
        chosen
    }
}
