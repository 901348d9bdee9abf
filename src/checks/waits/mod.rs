//! The hazard checker: is every wait that the hardware needs there, on every path?
//!
//! **Claim.** If `analyze` finds no hazard, then on no path through the function, and in no order of
//! completion that the counters allow, does an operation meet one that it conflicts with (`rules`).
//!
//! **State.** A set of claims (`state`): a stream of operations that finish in order, a place that
//! one of them still holds, and its age, which is how many of the stream were issued after it.
//!
//! **Transfer.** Issuing an operation ages its stream and adds its claims (`issue`). A wait for N
//! ends the claims on its counter whose age is at least N; an unordered stream's only if N is 0.
//!
//! **Join.** Union, with the lesser age. A claim's fate does not depend on the others, so nothing is
//! lost at a join but the knowledge of which branches go together.
//!
//! **Termination.** There are finitely many keys, a block's input only gains keys or lowers ages,
//! and ages are small integers.
//!
//! **Reasons for waits.** A claim that a wait ends lives on as a ghost. What the ghost conflicts
//! with is what would go wrong without that wait (`reasons`).

mod alias;
mod asm_jumps;
mod banks;
mod builder;
mod carry;
pub mod findings;
mod flow;
mod from_asm;
mod from_mir;
mod hardware;
mod hazard;
mod inline_asm;
mod intent;
mod issue;
mod mir_text;
mod opcode;
mod program;
mod reasons;
mod rules;
mod solve;
mod span;
mod state;
mod subroutines;
#[cfg(test)]
mod tests;

pub use alias::Overlap;
pub use carry::Intent;
pub use hardware::{EXPERT_MODE, Hardware, Stream};
pub use hazard::{Assumption, Hazard};
pub use opcode::{Action, Kind, Traits, Unit};
pub use program::{Gap, OpId, Origin, Program};
pub use reasons::{Advice, Explanation, Reason};
pub use rules::{Cause, Level};
pub use state::Duty;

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

pub fn analyze(program: &Program, depth: Depth) -> Analysis {
    let (solver, log) = solve::Solver::run(program, depth == Depth::Reasons);
    let assumed = log
        .clashes
        .iter()
        .find(|clash| clash.level == Level::Assumed);
    Analysis {
        assumption: assumed.map(|clash| Assumption {
            direct_load: clash.claim.producer,
            access: clash.consumer,
        }),
        hazards: hazard::hazards(program, &solver.inputs, log.clashes),
        waits: if depth == Depth::Reasons {
            log.ledger.explain(program)
        } else {
            Vec::new()
        },
    }
}
