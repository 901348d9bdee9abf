//! What a check found, as data. Reports turn it into text.

pub mod bugs;
mod quirk;
mod rules;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use bugs::{BUGS, Bug, Status};
pub use quirk::{Quirk, Quirks};
pub use rules::{
    DIFFERS, LLVM_CRASH, UNCHECKED, UNKNOWN_INTRINSIC, WRONG_VALUE, is_unread_function,
};

use crate::code::Category;
use crate::syntax::mir::SourceLocation;

/// The major versions of LLVM that our passes have rules and quirks for.
pub const MODELLED_VERSIONS: RangeInclusive<u32> = 22..=24;

/// Ends the versions of a bug or a quirk that no version has fixed.
const OPEN: u32 = u32::MAX;

/// The version whose rules and quirks predict a compiler of this major version.
pub fn nearest_modelled(major: u32) -> u32 {
    major.clamp(*MODELLED_VERSIONS.start(), *MODELLED_VERSIONS.end())
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    #[default]
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// A kind of finding. Each module that makes findings lists its own in a `RULES` constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Stable and kebab-case: users put it in `--allow` and in baselines.
    pub id: &'static str,
    pub severity: Severity,
    /// One sentence.
    pub summary: &'static str,
}

impl Rule {
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id.to_owned(),
            severity: self.severity,
            message: message.into(),
            ..Finding::default()
        }
    }
}

/// The job fills in `file`, `cpu` and `replay`, and `function` where the maker left it out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    /// The member of an archive or a wheel, which `line` then counts in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// In `file`, from 1. For compiled IR, where the function is defined.
    pub line: Option<u32>,
    pub function: Option<String>,
    pub cpu: Option<String>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub producer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumer: Option<String>,
    /// For a hazard, what kind of instruction each of those two is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub producer_kind: Option<Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumer_kind: Option<Category>,
    /// The missing wait, such as `lgkmcnt(0)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
    /// The instructions between producer and consumer. The fewer, the likelier it is to bite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<u32>,
    /// The findings of a function that have the same cure are one fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<Cure>,
    /// The hardware's rule that it breaks, where each such finding needs a cure of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// In a report, the function's other findings with that cure or that cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Finding>,
    /// For advice on speed: how much it may gain, to rank it among other advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worth: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_bug: Option<String>,
    /// The line of the kernel's own source, from debug information.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLocation>,
    /// The run that shows it, for a finding of the `values` check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<RunWitness>,
    /// The code to show, in reading order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excerpt: Vec<ExcerptLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<DiffLine>,
    /// Further sentences, such as the path between producer and consumer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub replay: String,
    /// The `id` of its job in the report.
    pub job: u64,
}

/// A wait to put in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cure {
    /// Numbered as the excerpt is.
    pub before_line: u32,
    pub wait: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunWitness {
    pub work_item: u32,
    pub lane: u32,
    /// The bits that the IR and the code give, in hexadecimal. `None` where one gives nothing.
    pub expected: Option<String>,
    pub found: Option<String>,
    /// What the work-item's arguments and loads were, such as `%x = 7`.
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExcerptLine {
    /// Its number in the file, or in the function's listing. A jump in numbers prints as `...`.
    pub number: u32,
    pub text: String,
    /// Underlines the line and says why it matters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The place of the fault, as opposed to its cause or its context.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub primary: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffLine {
    pub side: Side,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Both,
    Llvm,
    Wavediff,
}

/// How one pass's prediction compares with LLVM's answer for one function; worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// There was nothing that could have differed, so the function is not counted.
    NothingToCompare,
    Match,
    Equivalent,
    Unchecked,
    Differs,
}
