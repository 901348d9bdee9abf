//! What can be wrong with a fusion, and how it is told.

use super::unfused::Unfused;
use crate::finding::{Finding, Rule, Severity};
use crate::syntax::mir::{Facts, Instr};

const ILLEGAL_FUSION: Rule = Rule {
    id: "illegal-fusion",
    severity: Severity::Error,
    summary: "A three-operand instruction has operands that this GPU cannot give it.",
};
const MISSED_FUSION: Rule = Rule {
    id: "missed-fusion",
    severity: Severity::Note,
    summary: "One three-operand instruction could do the work of two.",
};
pub const RULES: &[Rule] = &[ILLEGAL_FUSION, MISSED_FUSION];

fn shown(instr: &Instr, facts: &Facts) -> String {
    instr.readable(facts.subtarget.generation())
}

pub fn illegal(instr: &Instr, fault: &str, facts: &Facts) -> Finding {
    ILLEGAL_FUSION.finding(format!("`{}` {fault}", shown(instr, facts)))
}

/// One note stands for all `count` pairs of a function.
pub fn missed(first: &Unfused, count: usize, facts: &Facts) -> Finding {
    let (inner, outer) = (shown(first.inner, facts), shown(first.outer, facts));
    let message = format!(
        "one {} could replace `{inner}` and `{outer}`",
        first.opcode.to_ascii_lowercase()
    );
    let notes = (count > 1)
        .then(|| format!("this function has {count} such pairs"))
        .into_iter()
        .collect();
    Finding {
        notes,
        ..MISSED_FUSION.finding(message)
    }
}
