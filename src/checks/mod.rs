//! The checks, which judge final code whoever made it. Nothing here may import `passes`.

mod coverage;
pub mod values;
pub mod waits;

pub use coverage::{Check, CheckCounts, CheckVerdict, NOT_COVERED};

use crate::finding::Rule;

/// The kinds of finding that each check makes.
pub const RULES: &[&[Rule]] = &[waits::findings::RULES, values::RULES];
