//! The rules that belong to no single pass or check.

use super::{Finding, Rule, Severity};

pub const DIFFERS: Rule = Rule {
    id: "differs",
    severity: Severity::Error,
    summary: "LLVM's pass and wavediff's gave different code for the same input.",
};
pub const UNCHECKED: Rule = Rule {
    id: "unchecked",
    severity: Severity::Warning,
    summary: "The function uses something that wavediff does not model, so it was not judged.",
};

/// Whether a finding says that a proof could not read its function. One that names a pass only says
/// that the pass could not be predicted.
pub fn is_unread_function(finding: &Finding) -> bool {
    finding.rule == UNCHECKED.id && finding.pass.is_none()
}

pub const UNKNOWN_INTRINSIC: Rule = Rule {
    id: "unknown-intrinsic",
    severity: Severity::Warning,
    summary: "LLVM does not know this llvm.* function, and silently compiles it to an external call.",
};
pub const LLVM_CRASH: Rule = Rule {
    id: "llvm-crash",
    severity: Severity::Error,
    summary: "LLVM died on the input without a diagnostic.",
};

pub const WRONG_VALUE: Rule = Rule {
    id: "wrong-value",
    severity: Severity::Error,
    summary: "On some input, the code does not compute what its IR says.",
};
