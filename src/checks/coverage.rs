//! The checks, what each can say of a function, and what a run leaves uncovered.

use serde::{Deserialize, Serialize};

/// A question that wavediff asks of every function. Each has a row in the summary.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// Is each result waited for before it is used?
    Waits,
    /// Are dependent instructions far enough apart?
    Spacing,
    /// Does each atomic and fence have the cache bits and controls of its scope?
    Caches,
    /// Can a wave use LDS too early, or race with another wave?
    Sharing,
    /// Does the code compute what the IR says?
    Values,
}

impl Check {
    pub fn all() -> &'static [Check] {
        clap::ValueEnum::value_variants()
    }

    pub fn name(self) -> &'static str {
        match self {
            Check::Waits => "waits",
            Check::Spacing => "spacing",
            Check::Caches => "caches",
            Check::Sharing => "sharing",
            Check::Values => "values",
        }
    }

    /// A function that a proof cannot read fails the run. One that merely cannot be run does not.
    pub fn is_proof(self) -> bool {
        !matches!(self, Check::Sharing | Check::Values)
    }

    /// The part of its question that the check cannot answer from machine code alone.
    pub fn needs_ir_for(self) -> Option<&'static str> {
        match self {
            Check::Waits => Some("fences"),
            Check::Spacing => None,
            Check::Caches => Some("caches"),
            Check::Sharing => Some("races in global memory"),
            Check::Values => Some("values"),
        }
    }
}

/// What one check made of one function; worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CheckVerdict {
    Passed,
    /// It has a warning and no error.
    Unproved,
    /// The check could not read it, or not run it.
    Unchecked,
    /// It has an error.
    Failed,
}

/// Functions, by what one check made of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckCounts {
    pub passed: u64,
    pub failed: u64,
    pub unproved: u64,
    pub unchecked: u64,
}

impl CheckCounts {
    pub fn count(&mut self, verdict: CheckVerdict) {
        match verdict {
            CheckVerdict::Passed => self.passed += 1,
            CheckVerdict::Failed => self.failed += 1,
            CheckVerdict::Unproved => self.unproved += 1,
            CheckVerdict::Unchecked => self.unchecked += 1,
        }
    }

    pub fn add(&mut self, other: CheckCounts) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.unproved += other.unproved;
        self.unchecked += other.unchecked;
    }
}
