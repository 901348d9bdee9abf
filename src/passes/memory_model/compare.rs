//! Holds the `memory-model` pass against `si-memory-legalizer`.

use inkwell::values::FunctionValue;

use super::{WorstCase, applies, worst_cases};
use crate::finding::{DiffLine, Finding, Rule, Severity, Side};
use crate::llvm::{Compilation, Language, Stage, Stages, Trace};
use crate::passes::Pass;
use crate::passes::compare::late_pass::LatePass;
use crate::passes::compare::{Comparison, Judgement, SecondOpinion};
use crate::syntax::mir::{Encoding, Facts, Instr};

const WORST_CASE_WAITS: Rule = Rule {
    id: "worst-case-waits",
    severity: Severity::Note,
    summary: "An access has no memory operand, so LLVM surrounds it with the waits of a seq_cst atomic.",
};

pub const RULES: &[Rule] = &[WORST_CASE_WAITS];

pub fn comparison(compilation: Compilation, second_opinion: SecondOpinion) -> Box<dyn Comparison> {
    let exact = LatePass {
        pass: Pass::MemoryModel,
        before: Stage::BeforeMemoryModel,
        after: Stage::AfterMemoryModel,
        applies,
        blind_spot: |_| None,
        second_opinion,
    };
    Box::new(MemoryModel {
        exact,
        is_from_ir: compilation.source.language != Language::Mir,
    })
}

struct MemoryModel {
    exact: LatePass,
    is_from_ir: bool,
}

impl Comparison for MemoryModel {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        self.exact.stages(function)
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        let mut judgement = self.exact.compare(trace)?;
        let input = trace.at(self.exact.before)?;
        let cases = worst_cases(input);
        judgement
            .findings
            .extend(cases.iter().map(|case| self.describe(case, &input.facts)));
        Some(judgement)
    }
}

impl MemoryModel {
    fn describe(&self, case: &WorstCase, facts: &Facts) -> Finding {
        let show = |instr: &Instr| {
            instr
                .readable(facts.subtarget.generation())
                .replace(" (soft)", "")
        };
        let list = |steps: &[Instr], place: &str| {
            let shown: Vec<_> = steps
                .iter()
                .map(|step| format!("`{}`", show(step)))
                .collect();
            (!steps.is_empty()).then(|| format!("{} {place} it", shown.join(", ")))
        };
        let added: Vec<_> = list(&case.before, "before")
            .into_iter()
            .chain(list(&case.after, "after"))
            .collect();
        let message = format!(
            "{} has no memory operand, so LLVM takes it for a system-scope seq_cst atomic and puts {}",
            case.access.opcode.to_ascii_lowercase(),
            added.join(", and ")
        );
        let line = |side, instr| DiffLine {
            side,
            text: format!("  {}", show(instr)),
        };
        let mut diff: Vec<_> = case
            .before
            .iter()
            .map(|step| line(Side::Llvm, step))
            .collect();
        diff.push(line(Side::Both, case.access));
        diff.extend(case.after.iter().map(|step| line(Side::Llvm, step)));
        // Selection gives every buffer access a memory operand; hand-written MIR often has none.
        let is_buffer = facts
            .opcodes
            .get(case.access.opcode)
            .is_some_and(|info| info.encoding.intersects(Encoding::BUFFER));
        Finding {
            severity: if is_buffer && self.is_from_ir {
                Severity::Error
            } else {
                WORST_CASE_WAITS.severity
            },
            consumer: Some(show(case.access)),
            source: case
                .access
                .id
                .and_then(|id| facts.sources.get(&id))
                .cloned(),
            diff,
            ..WORST_CASE_WAITS.finding(message)
        }
    }
}
