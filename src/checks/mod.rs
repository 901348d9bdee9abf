//! The checks, which judge final code whoever made it. Nothing here may import `passes`.

pub mod caches;
mod coverage;
pub mod sharing;
pub mod site;
pub mod spacing;
pub mod values;
pub mod waits;

pub use coverage::{Check, CheckCounts, CheckVerdict};

use crate::finding::{Finding, Rule, Severity, is_unread_function};

/// The kinds of finding that each check makes.
pub const RULES: &[&[Rule]] = &[
    waits::findings::RULES,
    spacing::findings::RULES,
    caches::RULES,
    sharing::RULES,
    values::RULES,
];

impl Check {
    fn rules(self) -> &'static [Rule] {
        match self {
            Check::Waits => waits::findings::RULES,
            Check::Spacing => spacing::findings::RULES,
            Check::Caches => caches::RULES,
            Check::Sharing => sharing::RULES,
            Check::Values => values::RULES,
        }
    }

    /// A finding that names a pass comes from that pass's comparison.
    pub fn has_made(self, finding: &Finding) -> bool {
        finding.pass.is_none() && self.rules().iter().any(|rule| rule.id == finding.rule)
    }

    /// What a proof made of a function with these findings.
    pub fn verdict<'a>(self, findings: impl IntoIterator<Item = &'a Finding>) -> CheckVerdict {
        let verdict = |finding: &Finding| match finding.severity {
            _ if is_unread_function(finding) => CheckVerdict::Unchecked,
            Severity::Error if self.has_made(finding) => CheckVerdict::Failed,
            Severity::Warning if self.has_made(finding) => CheckVerdict::Unproved,
            _ => CheckVerdict::Passed,
        };
        findings
            .into_iter()
            .map(verdict)
            .max()
            .unwrap_or(CheckVerdict::Passed)
    }
}
