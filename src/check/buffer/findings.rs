//! What a comparison of buffer accesses comes to, as a verdict and findings.

use crate::check::Judgement;
use crate::diff::buffer::{Aspect, Comparison, Mismatch, Scalar};
use crate::finding::{DiffLine, Finding, KnownBug, Rule, Severity, Side, Verdict};
use crate::llvm;
use crate::passes::Pass;
use crate::syntax::mir::{Facts, Instr};

const fn error(id: &'static str, summary: &'static str) -> Rule {
    Rule {
        id,
        severity: Severity::Error,
        summary,
    }
}

const OPERATION: Rule = error(
    "buffer-operation",
    "A buffer intrinsic became an instruction of another operation, width or format, or none at all.",
);
const ADDRESS: Rule = error(
    "buffer-address",
    "A buffer instruction has another address or bounds check than its intrinsic.",
);
const POLICY: Rule = error(
    "buffer-policy",
    "A buffer instruction has another cache policy or swizzle flag than its intrinsic.",
);
const VALUE: Rule = error(
    "buffer-value",
    "A buffer instruction's data or result is not that of its intrinsic.",
);
const MEMORY_OPERAND: Rule = error(
    "buffer-memory-operand",
    "A buffer instruction's memory operand has the wrong size or flags.",
);
const LOST_MEMORY_OPERAND: Rule = error(
    "lost-memory-operand",
    "A buffer instruction has no memory operand, so later passes assume the worst of it.",
);

const MISSING_WATERFALL: Rule = error(
    "missing-waterfall",
    "A buffer instruction has its resource or scalar offset in vector registers, which no GPU can encode.",
);

pub const RULES: &[Rule] = &[
    OPERATION,
    ADDRESS,
    POLICY,
    VALUE,
    MEMORY_OPERAND,
    LOST_MEMORY_OPERAND,
    MISSING_WATERFALL,
];

const MISPLACED_STATUS: KnownBug = KnownBug {
    name: "gfx6-misplaced-status",
    summary: "On gfx6, SelectionDAG widens a two-component load with a status to three components, and \
              returns the third as the status.",
    report: None,
};

const THREE_DWORDS: KnownBug = KnownBug {
    name: "gfx6-three-dwords",
    summary: "GlobalISel selects buffer_load_dwordx3 on gfx6, which lacks it.",
    report: None,
};

const DIVERGENT_SOFFSET: KnownBug = KnownBug {
    name: "divergent-soffset",
    summary: "SelectionDAG leaves a divergent scalar offset in a vector register, which no GPU can encode.",
    report: None,
};

const DROPPED_VOLATILE_LOAD: KnownBug = KnownBug {
    name: "volatile-buffer-load-dropped",
    summary: "A volatile load from a buffer is deleted if its result is unused.",
    report: None,
};

pub const KNOWN_BUGS: &[KnownBug] = &[
    MISPLACED_STATUS,
    THREE_DWORDS,
    DIVERGENT_SOFFSET,
    DROPPED_VOLATILE_LOAD,
];

pub fn judgement(comparison: &Comparison, facts: &Facts) -> Judgement {
    let mut judgement = of_pairs(comparison, facts);
    judgement
        .findings
        .extend(comparison.divergent_scalars.iter().map(|(instr, scalar)| {
            let (name, known_bug) = match scalar {
                Scalar::Resource => ("resource", None),
                Scalar::Offset => ("scalar offset", Some(DIVERGENT_SOFFSET.name.to_owned())),
            };
            let shown = instr.readable(facts.subtarget.generation());
            let message = format!(
                "the {name} of `{shown}` is in a vector register, and needs a waterfall loop"
            );
            Finding {
                known_bug,
                consumer: Some(shown),
                ..MISSING_WATERFALL.finding(message)
            }
        }));
    judgement
}

fn of_pairs(comparison: &Comparison, facts: &Facts) -> Judgement {
    if !comparison.mismatches.is_empty() {
        let findings = comparison
            .mismatches
            .iter()
            .map(|mismatch| describe(mismatch, facts))
            .collect();
        return Judgement {
            verdict: Verdict::Differs,
            findings,
        };
    }
    match comparison.doubts.first() {
        Some(doubt) => Judgement::unchecked(Pass::Buffer, doubt),
        None => Judgement::clean(if comparison.has_variants {
            Verdict::Equivalent
        } else {
            Verdict::Match
        }),
    }
}

fn describe(mismatch: &Mismatch, facts: &Facts) -> Finding {
    let known_bug = match mismatch.fault.aspect {
        Aspect::MisplacedStatus => Some(MISPLACED_STATUS),
        Aspect::ThreeDwords => Some(THREE_DWORDS),
        Aspect::DroppedVolatileLoad => Some(DROPPED_VOLATILE_LOAD),
        _ => None,
    };
    let rule = match mismatch.fault.aspect {
        Aspect::Operation
        | Aspect::MisplacedStatus
        | Aspect::ThreeDwords
        | Aspect::DroppedVolatileLoad => OPERATION,
        Aspect::Address => ADDRESS,
        Aspect::Policy => POLICY,
        Aspect::Value => VALUE,
        Aspect::MemoryOperand => MEMORY_OPERAND,
        Aspect::LostMemoryOperand => LOST_MEMORY_OPERAND,
    };
    let show = |instr: &Instr| instr.readable(facts.subtarget.generation());
    let subject = mismatch
        .llvm
        .map(|instr| format!("{}: ", instr.opcode.to_ascii_lowercase()));
    let sides = [(Side::Wavediff, mismatch.ours), (Side::Llvm, mismatch.llvm)];
    let line = |(side, instr): (Side, Option<&Instr>)| {
        Some(DiffLine {
            side,
            text: format!("  {}", show(instr?)),
        })
    };
    // Each version of LLVM describes buffer memory in its own way.
    let is_harmless = rule == MEMORY_OPERAND && facts.options.llvm_major != llvm::MAJOR;
    Finding {
        severity: if is_harmless {
            Severity::Note
        } else {
            rule.severity
        },
        known_bug: known_bug.map(|bug| bug.name.to_owned()),
        consumer: mismatch.llvm.map(show),
        source: mismatch
            .llvm
            .and_then(|instr| facts.sources.get(&instr.id?))
            .cloned(),
        diff: sides.into_iter().filter_map(line).collect(),
        ..rule.finding(subject.unwrap_or_default() + &mismatch.fault.message)
    }
}
