//! What a comparison of buffer accesses comes to, as a verdict and findings.

use super::accesses::{Aspect, Comparison, Mismatch, Scalar};
use crate::finding::{DiffLine, Finding, Rule, Severity, Side, Verdict, bugs};
use crate::llvm;
use crate::passes::Pass;
use crate::passes::compare::Judgement;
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

pub fn judgement(comparison: &Comparison, facts: &Facts) -> Judgement {
    let mut judgement = of_pairs(comparison, facts);
    judgement
        .findings
        .extend(comparison.divergent_scalars.iter().map(|(instr, scalar)| {
            let (name, known_bug) = match scalar {
                Scalar::Resource => ("resource", None),
                Scalar::Offset => (
                    "scalar offset",
                    bugs::DIVERGENT_SOFFSET.name_in(facts.options.llvm_major),
                ),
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
        return Judgement::new(Verdict::Differs, findings);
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
        Aspect::MisplacedStatus => Some(bugs::GFX6_MISPLACED_STATUS),
        Aspect::ThreeDwords => Some(bugs::GFX6_THREE_DWORDS),
        Aspect::DroppedVolatileLoad => Some(bugs::VOLATILE_BUFFER_LOAD_DROPPED),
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
        Aspect::MemoryOperand | Aspect::MemoryExtent => MEMORY_OPERAND,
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
    // Each version of LLVM describes the extent of buffer memory in its own way.
    let is_harmless =
        mismatch.fault.aspect == Aspect::MemoryExtent && facts.options.llvm_major != llvm::MAJOR;
    Finding {
        severity: if is_harmless {
            Severity::Note
        } else {
            rule.severity
        },
        known_bug: known_bug.and_then(|bug| bug.name_in(facts.options.llvm_major)),
        consumer: mismatch.llvm.map(show),
        source: mismatch
            .llvm
            .and_then(|instr| facts.sources.get(&instr.id?))
            .cloned(),
        diff: sides.into_iter().filter_map(line).collect(),
        ..rule.finding(subject.unwrap_or_default() + &mismatch.fault.message)
    }
}
