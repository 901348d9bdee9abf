//! Runs the code on a trial's launch, and tells how it went wrong, if it did.

use std::collections::BTreeSet;

use super::compare::{Difference, compare};
use crate::run::effects::{Contract, Line, Stop};
use crate::run::ir::trial::Trial;
use crate::run::launch::Conditions;
use crate::run::machine::Executable;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Differs(Difference),
    Doubtful(Difference, Doubt),
    Endless {
        line: Line,
    },
    Trapped {
        line: Line,
        what: &'static str,
    },
    Broke {
        line: Line,
        rule: Contract,
        what: String,
    },
}

/// What a difference rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// It goes away if approximate instructions are one unit off.
    Approximation,
    /// The IR's lanes were served by an atomic in one of several orders.
    OrderOfAtomics,
}

pub enum Judgement {
    /// With the number of values compared, and the code's `Effects::jumped_to`.
    Agrees(u64, BTreeSet<Line>),
    /// With a short noun phrase for what is not modelled.
    Unsupported(String),
    /// LLVM makes a trap of an LDS variable in a function that no kernel calls.
    TrapsAtLds,
    Wrong(Fault),
}

/// The code may take this many instructions for each step of the IR. A loop over the lanes of a
/// wave, around a long expansion, comes nearest to it.
const INSTRUCTIONS_PER_STEP: u64 = 2000;

pub fn conditions(trial: &Trial, junk_seed: u64) -> Conditions {
    Conditions {
        junk_seed,
        approximation_ulps: 0,
        step_budget: 100_000 + trial.steps.min(1_000) * INSTRUCTIONS_PER_STEP + trial.steps * 200,
    }
}

/// Also gives the number of instructions that ran, and of those that work in each lane.
pub fn judge(trial: &Trial, code: &Executable, conditions: Conditions) -> (Judgement, [u64; 2]) {
    let effects = match code.run(&trial.launch, conditions) {
        Ok(effects) => effects,
        Err(Stop::Trapped { .. }) if trial.program.has_unplaced_lds => {
            return (Judgement::TrapsAtLds, [0; 2]);
        }
        Err(stop) => {
            let judgement = match Fault::of_stop(stop) {
                // In another order the IR may have undefined behaviour.
                Ok(_) if trial.has_ordered_atomics => Judgement::Agrees(0, BTreeSet::new()),
                Ok(fault) => Judgement::Wrong(fault),
                Err(what) => Judgement::Unsupported(what),
            };
            return (judgement, [0; 2]);
        }
    };
    let agrees_if_off_by = |approximation_ulps| {
        let effects = code.run(
            &trial.launch,
            Conditions {
                approximation_ulps,
                ..conditions
            },
        );
        effects.is_ok_and(|effects| compare(trial, &effects).is_ok())
    };
    let judgement = match compare(trial, &effects) {
        Ok(compared) => Judgement::Agrees(compared, effects.jumped_to),
        Err(difference)
            if effects.approximated && (agrees_if_off_by(1) || agrees_if_off_by(-1)) =>
        {
            Judgement::Wrong(Fault::Doubtful(difference, Doubt::Approximation))
        }
        Err(difference) if trial.has_ordered_atomics => {
            Judgement::Wrong(Fault::Doubtful(difference, Doubt::OrderOfAtomics))
        }
        Err(difference) => Judgement::Wrong(Fault::Differs(difference)),
    };
    (judgement, [effects.steps, effects.vector_steps])
}

impl Fault {
    /// Fails with what is not modelled, if that is why the code stopped.
    pub fn of_stop(stop: Stop) -> Result<Fault, String> {
        match stop {
            Stop::Unsupported { what } => Err(what),
            Stop::Endless { line } => Ok(Fault::Endless { line }),
            Stop::Trapped { line, what } => Ok(Fault::Trapped { line, what }),
            Stop::Broke { line, rule, what } => Ok(Fault::Broke { line, rule, what }),
        }
    }

    pub fn difference(&self) -> Option<&Difference> {
        match self {
            Fault::Differs(difference) | Fault::Doubtful(difference, _) => Some(difference),
            _ => None,
        }
    }
}
