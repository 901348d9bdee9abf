//! What can be wrong with a fusion, and how it is told.

use crate::finding::{Finding, Rule, Severity, WRONG_VALUE};

use crate::syntax::mir::{Facts, Instr};
use crate::verify::lanes::fusion::Counterexample;
use crate::verify::lanes::fusion::unfused::Unfused;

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

pub fn wrong_value(instr: &Instr, sample: &Counterexample, facts: &Facts) -> Finding {
    let Counterexample {
        sources,
        found,
        expected,
    } = sample;
    let sources: Vec<_> = sources
        .iter()
        .map(|source| format!("{source:#x}"))
        .collect();
    let message = format!(
        "`{}` leads to {found:#x} where the IR asks for {expected:#x}",
        shown(instr, facts)
    );
    Finding {
        notes: vec![format!(
            "its sources, in any active lane: {}",
            sources.join(", ")
        )],
        ..WRONG_VALUE.finding(message)
    }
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
