//! The `spacing` check: are dependent instructions far enough apart, on every path?
//!
//! Some dependencies have no counter. The code must put a number of wait states or of other
//! instructions between the two ends, or one instruction that cures the hazard.
//!
//! **What it proves.** If `analyze` finds no violation, then on no path through the function does
//! a consumer of some row of the table (`table`) come too soon after a producer of that row.
//!
//! **State.** The producers that are still too near (`pending`), each with its row, its registers
//! and its distance. Three-step hazards also need the SGPRs that a VALU has read (`exposure`).
//!
//! **Transfer.** An instruction is first held against what is pending. Then it adds to each
//! distance, or cures, and last it becomes pending itself (`solve`).
//!
//! **Join.** The union, with the shorter distance. So each violation has a path that shows it.
//!
//! **Termination.** There are finitely many keys, and a block's input only gains keys or lowers
//! distances.
//!
//! **Calls.** A direct call is held against the two ends of its callee (`calls`).

mod actor;
mod calls;
mod exposure;
pub mod findings;
pub mod fix;
mod known_bugs;
mod matrix;
mod pending;
mod rule;
mod solve;
mod table;
#[cfg(test)]
mod tests;
mod violation;

pub use calls::Callees;
use violation::Violation;

use crate::code::{Function, ItemId};

#[derive(Default)]
pub struct Analysis {
    /// In the order of their consumers.
    violations: Vec<Violation>,
    /// For `explain`: each piece of padding, with what would go wrong without it alone.
    reasons: Vec<(ItemId, Violation)>,
}

pub fn analyze(code: &Function, callees: &Callees, wants_reasons: bool) -> Analysis {
    let mut analysis = solve::Solver::new(code, wants_reasons).run();
    analysis.violations.extend(calls::violations(code, callees));
    violation::keep_the_worst(&mut analysis.violations);
    analysis
}
