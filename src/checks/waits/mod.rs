//! The `waits` check: is every wait that the hardware needs there, on every path?
//!
//! **What it proves.** If `analyze` finds no hazard, then on no path through the function, and in no
//! order of completion that the counters allow, does an operation meet one that it conflicts with
//! (`rules`).
//!
//! **State.** A set of claims (`state`). A claim names a stream of operations that finish in order,
//! a place that one of them still holds, and its age, which is how many of the stream were issued
//! after it. A claim is certain, or doubtful where the sources on the hardware disagree on whether
//! it has ended. Only a certain claim can make an error.
//!
//! **Transfer.** Issuing an operation ages its stream and adds its claims (`issue`). A wait for N
//! ends the claims on its counter whose age is at least N, and those of an unordered stream only if
//! N is 0.
//!
//! **Join.** The union, with the lesser age. It forgets which claims came by the same path.
//!
//! **Branches that go together.** If there is a hazard, the function is solved again on a graph
//! that has no path on which the scalar compares along that hazard's way contradict each other
//! (`code::Paths`).
//!
//! **What the join costs.** Two rules look at one claim to settle another, and both only make that
//! other doubtful. A wait for more than 0 beside an unordered operation leaves doubtful the claims
//! that it would end (`State::wait`). A load that overwrites a held source makes the older holds
//! doubtful (`Step::pass_held_sources`). Every other rule takes each claim by itself. So a claim
//! that some path has is never lost, and a certain claim is pending on some path. At worst a join
//! makes a warning of what each path alone would pass, or would call an error.
//!
//! **Termination.** There are finitely many keys, a block's input only gains keys or lowers ages,
//! and ages are small integers.
//!
//! **Reasons for waits.** A claim that a wait has ended is followed on, as if that wait were not
//! there. What it then conflicts with is what the wait is for (`reasons`).

mod address;
mod alias;
mod carry;
mod cure;
pub mod findings;
mod hardware;
mod hazard;
mod intent;
mod issue;
mod op;
mod program;
mod reasons;
mod rules;
mod solve;
mod state;
#[cfg(test)]
mod tests;
mod witness;

use crate::code::{Paths, Splitter};

pub use address::Overlap;
pub use carry::Intent;
pub use hardware::{EXPERT_MODE, Stream};
pub use hazard::{Assumption, Hazard, Identity, MOST_DOUBTFUL_ACCESSES};
pub use intent::{Memory, Order, Pointee, Scope, Touch};
pub use op::Traits;
pub use program::Program;
pub use reasons::{Advice, Explanation, Reason};
pub use rules::{Cause, Level};
pub use state::Requirement;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Hazards,
    /// Also fills `Analysis::waits`, at about twice the cost.
    Reasons,
}

#[derive(Debug, Default)]
pub struct Analysis {
    pub hazards: Vec<Hazard>,
    /// The first, if there is any.
    pub assumption: Option<Assumption>,
    pub waits: Vec<Explanation>,
}

/// Each round follows the compares on the ways that the one before has left.
const MAX_ROUNDS: usize = 6;

pub fn analyze(program: &Program, depth: Depth) -> Analysis {
    let mut analysis = analyze_on(program, &Paths::all(program.code), depth);
    if analysis.hazards.iter().all(|hazard| hazard.path.len() < 2) {
        return analysis;
    }
    let consumers = |hazards: &[Hazard]| Vec::from_iter(hazards.iter().map(|it| it.consumer));
    let first_consumers = consumers(&analysis.hazards);
    let (mut splitter, mut finest) = (Splitter::new(program.code), None);
    for _ in 0..MAX_ROUNDS {
        let ways = analysis.hazards.iter();
        let branches = ways.flat_map(|hazard| &hazard.path[..hazard.path.len() - 1]);
        if !splitter.follow(branches.map(|first| program.code.flow.block_of(*first))) {
            break;
        }
        let Some(paths) = splitter.split() else { break };
        analysis.hazards = analyze_on(program, &paths, Depth::Hazards).hazards;
        finest = Some(paths);
    }
    // A claim ends with its first error, so an error that cannot happen hid the reasons for waits.
    match finest {
        Some(paths) if consumers(&analysis.hazards) != first_consumers => {
            analyze_on(program, &paths, depth)
        }
        _ => analysis,
    }
}

fn analyze_on(program: &Program, paths: &Paths, depth: Depth) -> Analysis {
    let (solution, log) = solve::run(program, paths, depth == Depth::Reasons);
    let assumed = log
        .clashes
        .iter()
        .find(|clash| clash.level == Level::Assumed);
    let assumption = assumed.map(|clash| Assumption {
        direct_load: clash.claim.producer,
        access: clash.consumer,
    });
    let mut hazards = hazard::hazards(program, &solution, log.clashes);
    cure::find_cures(program, &solution, &mut hazards);
    Analysis {
        assumption,
        hazards,
        waits: if depth == Depth::Reasons {
            log.ledger.explain(program)
        } else {
            Vec::new()
        },
    }
}
