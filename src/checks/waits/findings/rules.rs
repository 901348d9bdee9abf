//! The kinds of finding that the checker makes.

use crate::finding::{Rule, Severity};

const fn rule(id: &'static str, severity: Severity, summary: &'static str) -> Rule {
    Rule {
        id,
        severity,
        summary,
    }
}

pub const MISSING_WAIT: Rule = rule(
    "missing-wait",
    Severity::Error,
    "On some path, an instruction does not wait for one that it depends on.",
);
pub const MISSING_NOP: Rule = rule(
    "missing-nop",
    Severity::Error,
    "MSG_DEALLOC_VGPRS lacks the s_nop that must come before it.",
);
pub const STALE_VCCZ: Rule = rule(
    "stale-vccz",
    Severity::Error,
    "A branch reads vccz while it may disagree with vcc.",
);
pub const DIRTY_SCALAR_CACHE: Rule = rule(
    "dirty-scalar-cache",
    Severity::Error,
    "The program ends after a scalar store without s_dcache_wb.",
);
pub const UNPROVED_WAIT: Rule = rule(
    "unproved-wait",
    Severity::Warning,
    "A wait may be missing: addresses are unknown, or the sources on the hardware disagree.",
);
pub const ASSUMED_DISJOINT: Rule = rule(
    "assumed-disjoint",
    Severity::Note,
    "An LDS access is safe beside a direct load only if the IR's alias information is true.",
);
pub const NEEDLESS_WAIT: Rule = rule(
    "needless-wait",
    Severity::Note,
    "Nothing depends on this wait.",
);
pub const STRONG_WAIT: Rule = rule(
    "strong-wait",
    Severity::Note,
    "A higher count would do for this wait.",
);
pub const HOISTABLE_WAIT: Rule = rule(
    "hoistable-wait",
    Severity::Note,
    "This wait could be made once, before its loop or its branches.",
);

pub const RULES: &[Rule] = &[
    MISSING_WAIT,
    MISSING_NOP,
    STALE_VCCZ,
    DIRTY_SCALAR_CACHE,
    UNPROVED_WAIT,
    ASSUMED_DISJOINT,
    NEEDLESS_WAIT,
    STRONG_WAIT,
    HOISTABLE_WAIT,
];
