//! Chooses trials for one function, until one shows a fault or enough work is done.
//!
//! Work is counted in steps and lanes, never by a clock, so that a verdict can be repeated. The
//! plans that compare something share it, and a plan that only gives undefined behaviour is dropped.

use std::collections::BTreeSet;
use std::fmt;

use super::RunTotals;
use super::fault::{Fault, Judgement, conditions, judge};
use crate::rng::Rng;
use crate::run::effects::{Line, Stop, TRAPS};
use crate::run::inputs::plan::{Crowd, Floats, Integers, Plan, Style};
use crate::run::inputs::steering::{Clues, Focus};
use crate::run::inputs::{Input, Inventor};
use crate::run::ir::program::Program;
use crate::run::ir::trial::{Halt, Trial};
use crate::run::launch::WorkGroup;
use crate::run::machine::Executable;

/// All that is needed to run a trial again.
#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    pub group: WorkGroup,
    pub style: Style,
    pub tamed: u64,
    pub skew: u64,
    pub orders_atomics: bool,
    /// The block whose branch the inputs are chosen to turn.
    pub focus: Option<usize>,
    /// The first inputs, if they are not to be invented.
    pub script: Vec<Input>,
    pub step_budget: u64,
}

/// Why nothing was compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// These are in the order of how much they tell, the least first.
    OutOfSteps,
    Race,
    Undefined(&'static str),
    NothingKnown,
    TrapAtLds,
    InIr(String),
    InCode(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Obstacle::TrapAtLds => write!(
                out,
                "its code traps at an LDS variable that no kernel places"
            ),
            Obstacle::OutOfSteps => write!(out, "the IR ran too long in each trial"),
            Obstacle::Race => write!(out, "the IR's work-items raced in each trial"),
            Obstacle::Undefined(why) => write!(out, "each trial of the IR met {why}"),
            Obstacle::NothingKnown => write!(out, "it leaves no value that its IR defines"),
            Obstacle::InIr(what) => write!(out, "its IR has {what}"),
            Obstacle::InCode(what) => write!(out, "its code has {what}"),
        }
    }
}

#[derive(Default)]
pub struct Summary {
    pub totals: RunTotals,
    pub obstacle: Option<Obstacle>,
    pub fault: Option<(Fault, Recipe)>,
    /// The lines that calls went to, in the trials that compared something.
    pub jumped_to: BTreeSet<Line>,
}

pub struct Subject<'p> {
    pub program: &'p Program,
    pub clues: Clues,
    pub code: &'p Executable<'p>,
    /// How many functions its module defines.
    pub neighbours: u64,
}

impl Subject<'_> {
    /// A trial that is ready to run.
    pub fn prepare(&self, recipe: &Recipe) -> Trial<'_> {
        let mut inventor = Inventor::new(self.program, &self.clues, recipe.seed, recipe.style);
        (inventor.tamed, inventor.skew) = (recipe.tamed, recipe.skew);
        inventor.focus = recipe
            .focus
            .map(|block| Focus::on_branch(self.program.entry(), block));
        inventor.replay(&recipe.script);
        let mut trial = Trial::new(self.program, recipe.group, inventor, recipe.step_budget);
        trial.orders_atomics = recipe.orders_atomics;
        trial
    }
}

/// How a plan has fared.
struct Standing {
    plan: Plan,
    /// Its work so far, weighted by how little is hoped of it.
    cost: u64,
    successes: u32,
    failures: u32,
    /// Whether its trials have needed all lanes to be tamed.
    needs_taming: bool,
    /// Its last trial had many work-items, and all had the same inputs.
    repeats_inputs: bool,
}

struct Search<'s> {
    subject: &'s Subject<'s>,
    rng: Rng,
    reached: Vec<bool>,
    /// A unit is about a lane's share of a step.
    work: u64,
    step_budget: u64,
    summary: Summary,
}

const UNPLACED_LDS: &str = "an LDS variable outside a kernel";

/// The work for any function, and for each step that it has. Compiling it costs LLVM about twice that.
const BASE_WORK: u64 = 60_000;
const WORK_PER_STEP: u64 = 2_000;
/// The functions of a module share this on top, as starting a compile costs LLVM more still. So a
/// small test is tried hard.
const MODULE_WORK: u64 = 300_000;
/// A function gets this many times its work if nothing has been compared yet.
const PERSISTENCE: u64 = 12;
const MOST_TRIALS: u64 = 256;

/// Runs at least `wanted` trials, if that many compare something.
pub fn search(subject: &Subject, wanted: u32) -> Summary {
    let (program, entry) = (subject.program, subject.program.entry());
    let size = program.steps().count() as u64;
    let mut search = Search {
        subject,
        rng: Rng::new(0),
        reached: vec![false; entry.blocks.len()],
        work: 0,
        step_budget: 2_000 + 40 * size,
        summary: Summary::default(),
    };
    let budget = BASE_WORK + WORK_PER_STEP * size;
    let plans = Plan::all_for(program, &subject.clues).into_iter();
    let mut standings: Vec<_> = plans
        .map(|plan| Standing {
            plan,
            // The others have had some trials before a plan of little hope gets its first.
            cost: (weight(plan) - 1) * budget / 64,
            successes: 0,
            failures: 0,
            needs_taming: false,
            repeats_inputs: false,
        })
        .collect();
    while let Some(standing) = standings.iter_mut().min_by_key(|standing| standing.cost) {
        let before = search.work;
        let succeeded = search.attempt(standing);
        standing.record(succeeded, search.work - before);
        standings.retain(|standing| standing.failures < 2 + 8 * standing.successes);

        let (trials, fault) = (search.summary.totals.trials, &search.summary.fault);
        let has_enough = match trials {
            0 => search.work > budget * PERSISTENCE,
            _ => {
                trials >= wanted.into()
                    && (search.work > budget + MODULE_WORK / subject.neighbours
                        || trials >= MOST_TRIALS)
            }
        };
        if has_enough
            || fault
                .as_ref()
                .is_some_and(|(fault, _)| !matches!(fault, Fault::Doubtful(..)))
        {
            break;
        }
    }
    let real_blocks = || {
        entry
            .blocks
            .iter()
            .zip(&search.reached)
            .filter(|(block, _)| block.line.is_some())
    };
    search.summary.totals.blocks = real_blocks().count() as u64;
    search.summary.totals.blocks_reached =
        real_blocks().filter(|(_, reached)| **reached).count() as u64;
    search.summary
}

/// How little is hoped of a plan.
fn weight(plan: Plan) -> u64 {
    let of_numbers = match (plan.integers, plan.floats) {
        (Integers::Edges, Floats::Edges) => 1,
        (Integers::Edges, _) => 2,
        _ => 12,
    };
    match plan.crowd {
        Crowd::Waves | Crowd::PartOfWave => 2 * of_numbers,
        Crowd::Cube => 8 * of_numbers,
        _ => of_numbers,
    }
}

impl Standing {
    fn record(&mut self, succeeded: bool, work: u64) {
        let mut weight = weight(self.plan);
        if succeeded {
            self.successes += 1;
        } else {
            self.failures += 1;
            weight *= 4;
        }
        if self.repeats_inputs {
            weight *= 8;
        }
        self.cost += work * weight;
    }
}

impl<'s> Search<'s> {
    fn note(&mut self, obstacle: Obstacle) {
        self.summary.obstacle = self.summary.obstacle.take().max(Some(obstacle));
    }

    fn recipe(&mut self, standing: &Standing) -> Recipe {
        let Subject { program, clues, .. } = self.subject;
        let frontier = Focus::frontier(program.entry(), &self.reached);
        let mut focus = None;
        if !frontier.is_empty() && self.rng.percent(60) {
            focus = Some(self.rng.pick(&frontier));
        }
        let group = standing.plan.group(program, clues, &mut self.rng);
        let is_tamed = standing.needs_taming && self.rng.percent(75);
        Recipe {
            seed: self.rng.draw() >> 16,
            group,
            style: standing.plan.style(&mut self.rng),
            tamed: if is_tamed { u64::MAX } else { 0 },
            skew: 0,
            // Once there is a doubtful fault, only a certain one is of use.
            orders_atomics: self.summary.fault.is_none(),
            focus,
            script: Vec::new(),
            step_budget: self.step_budget * u64::from(group.waves()),
        }
    }

    fn charge(&mut self, [steps, vector_steps]: [u64; 2], group: WorkGroup) {
        self.work +=
            100 + 6 * steps + vector_steps * u64::from(group.work_items().min(group.wave_size));
    }

    /// Runs the IR. Lanes with undefined behaviour get tamer inputs, and it is tried again.
    fn run_ir(&mut self, recipe: &mut Recipe) -> Option<Trial<'s>> {
        const TRIES_WITH_WILD_LANES: u32 = 3;
        for attempt in 1.. {
            let mut trial = self.subject.prepare(recipe);
            let ended = trial.run();
            self.charge([trial.steps; 2], recipe.group);
            self.work += 30 * trial.store.page_count() as u64;
            let (obstacle, lanes) = match ended {
                Ok(()) => return Some(trial),
                Err(Halt::Undefined { .. }) if self.subject.program.has_unplaced_lds => {
                    let conditions = conditions(&trial, recipe.seed);
                    match self.subject.code.run(&trial.launch, conditions) {
                        Err(Stop::Trapped { what: TRAPS, .. }) => (Obstacle::TrapAtLds, 0),
                        _ => (Obstacle::InIr(UNPLACED_LDS.into()), u64::MAX),
                    }
                }
                Err(Halt::Undefined { lanes, why }) => (Obstacle::Undefined(why), lanes),
                Err(Halt::Misplaced(short)) if attempt == 1 => {
                    recipe.skew = short;
                    continue;
                }
                Err(Halt::Misplaced(_)) => {
                    recipe.skew = 0;
                    (Obstacle::Undefined(Halt::BAD_ADDRESS), u64::MAX)
                }
                Err(Halt::OutOfSteps) => (Obstacle::OutOfSteps, u64::MAX),
                Err(Halt::Race) => (Obstacle::Race, 0),
                Err(Halt::Unsupported(what)) => (Obstacle::InIr(what), 0),
            };
            self.note(obstacle);
            if lanes == 0 || recipe.tamed == u64::MAX {
                break;
            }
            let helps = lanes & !recipe.tamed != 0 && attempt < TRIES_WITH_WILD_LANES;
            recipe.tamed |= if helps { lanes } else { u64::MAX };
        }
        None
    }

    /// Tells whether the trial compared anything.
    fn attempt(&mut self, standing: &mut Standing) -> bool {
        let mut recipe = self.recipe(standing);
        let Some(trial) = self.run_ir(&mut recipe) else {
            return false;
        };
        standing.needs_taming = recipe.tamed == u64::MAX && recipe.group.work_items() > 1;
        standing.repeats_inputs =
            recipe.group.work_items() > 1 && trial.inventor.has_served_only_first();
        let (judgement, steps) = judge(&trial, self.subject.code, conditions(&trial, recipe.seed));
        self.charge(steps, recipe.group);
        let compared = match judgement {
            Judgement::Agrees(compared, jumped_to) => {
                if compared > 0 {
                    self.summary.jumped_to.extend(jumped_to);
                }
                compared
            }
            Judgement::TrapsAtLds => {
                self.note(Obstacle::TrapAtLds);
                return false;
            }
            Judgement::Unsupported(what) => {
                self.note(Obstacle::InCode(what));
                return false;
            }
            Judgement::Wrong(fault) => {
                self.summary.fault = Some((fault, recipe));
                1
            }
        };
        for (reached, now) in self.reached.iter_mut().zip(&trial.reached) {
            *reached |= *now;
        }
        if compared == 0 {
            self.note(Obstacle::NothingKnown);
            return false;
        }
        self.summary.totals.trials += 1;
        self.summary.totals.compared += compared;
        true
    }
}
