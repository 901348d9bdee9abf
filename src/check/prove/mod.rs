//! Runs the hazard checker for a job, and turns what it finds into findings.

mod compiled;
pub(super) mod describe;
pub(super) mod known_bugs;
mod listing;
mod opinion;
mod rules;
pub(super) mod standing;
mod verdicts;
mod vouch;
pub(super) mod wording;

pub(super) use compiled::{Prover, late_program};
pub(super) use opinion::{Opinion, is_memory_models, second_opinion};
pub use rules::RULES;
pub use standing::list_code_objects;
pub(super) use standing::{run_uncompiled, takes_as_it_stands};

/// A finding's `producer` where that is no instruction of the function. Baselines hold its first word.
pub const CALLERS_ACCESSES: &str = "the caller's accesses";
