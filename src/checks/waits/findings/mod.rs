//! Turns an analysis into findings, and into the listing that `explain` prints.

pub mod describe;
pub mod known_bugs;
mod listing;
mod loops;
mod rules;
pub mod wording;

pub use rules::{MISSING_WAIT, RULES, UNPROVED_WAIT};
