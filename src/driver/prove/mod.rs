//! Runs the checks on the code of a job, and gathers their verdicts.

pub(super) mod caches;
mod compiled;
mod late;
mod opinion;
pub(super) mod sharing;
pub(super) mod standing;
pub(super) mod values;
mod verdicts;
mod vouch;

pub(super) use compiled::Prover;
pub(super) use late::with_late_program;
pub(super) use opinion::{is_memory_models, second_opinion};
pub(super) use standing::{run_uncompiled, takes_as_it_stands};
pub(super) use verdicts::Verdict;
