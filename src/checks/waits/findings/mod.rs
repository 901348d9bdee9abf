//! Turns an analysis into findings, and into the listing that `explain` prints.

pub mod describe;
pub mod known_bugs;
mod listing;
mod rules;
pub mod wording;

pub use rules::RULES;

/// A finding's `producer` where that is no instruction of the function. Baselines hold its first word.
pub const CALLERS_ACCESSES: &str = "the caller's accesses";
