//! Judges the three-operand instructions that LLVM selected, and notes those that it passed up.
//!
//! Under GlobalISel our pass runs on the generic MIR that the selector had. SelectionDAG shows no such
//! thing, so there the pairs of the IR stand for the prediction. What form alone cannot show right is left
//! to the `values` check.

mod findings;
mod pairs;
mod roots;
mod sources;
mod unfused;

use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Verdict};
use crate::gpu::{Generation, Gpu};
use crate::ir::SelectionInput;
use crate::llvm::{Compilation, Compiler, Flags, Language, Stage, Stages, Trace};
use crate::passes::Pass;
use crate::passes::compare::legality::{arrives_with, operand_fault};
use crate::passes::compare::selected::base_name;
use crate::passes::compare::{Comparison, Judgement};
use crate::passes::wave_reduce::compare::missing_instruction;
use crate::syntax::mir::{Classes, Function, Instr, Snapshot};
pub use findings::RULES;
use pairs::is_fused;
use roots::{may_fuse, roots};
use sources::Origins;

const GENERIC_OPERATIONS: [&str; 7] = [
    "G_ADD",
    "G_PTR_ADD",
    "G_MUL",
    "G_SHL",
    "G_AND",
    "G_OR",
    "G_XOR",
];

pub fn comparison<'a>(compilation: Compilation<'a>) -> Box<dyn Comparison + 'a> {
    let always_gets_ir =
        *compilation.compiler != Compiler::Linked && compilation.source.language != Language::Mir;
    Box::new(ThreeOp {
        flags: compilation.flags,
        always_gets_ir,
    })
}

struct ThreeOp<'a> {
    flags: &'a Flags,
    /// An external compiler gives the IR of every function, unless the linked LLVM cannot read it.
    always_gets_ir: bool,
}

/// What one selector's route makes of a function that has something to fuse.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Review {
    /// No pair of the IR was fused.
    Unfused,
    /// Just the instructions that we made, with the same sources.
    Same,
    /// Each opcode is one that a pair of the IR asks for. Its sources are not known.
    SameOpcodes,
    Regrouped,
}

impl Comparison for ThreeOp<'_> {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        if function.is_some_and(|function| {
            predates_fusion(function) || !may_fuse(&SelectionInput::of_live(function))
        }) {
            return Stages::NONE;
        }
        let may_fall_back = self
            .flags
            .arguments
            .iter()
            .any(|argument| argument.contains("global-isel-abort"));
        let ir = if self.flags.global_isel && !may_fall_back {
            Stages::NONE
        } else {
            Stages::SELECTION_INPUT
        };
        ir | Stages::of(&[Stage::BeforeSelection, Stage::BeforeFinalize])
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        let selected = trace.at(Stage::BeforeFinalize)?;
        let (function, facts) = (&selected.function, &selected.facts);
        let generic = if fell_back(trace, function) {
            None
        } else {
            trace.at(Stage::BeforeSelection)
        };
        let review = match (generic, &trace.selection_input) {
            (Some(generic), _) => match review_global_isel(generic, selected) {
                Ok(review) => Some(review),
                Err(judgement) => return Some(judgement),
            },
            (None, Some(input)) => review_dag(input, selected),
            (None, None) if self.always_gets_ir && function.instrs().any(is_fused) => {
                let reason = "the linked LLVM cannot read this compiler's IR";
                return Some(Judgement::unchecked(Pass::ThreeOp, reason));
            }
            (None, None) => None,
        };
        let classes = Classes::of(function);
        let mut judgement = Judgement::clean(Verdict::Match);
        let mut report = |verdict: Verdict, instr: &Instr, finding: Option<Finding>| {
            let source = instr.id.and_then(|id| facts.sources.get(&id));
            judgement.verdict = judgement.verdict.max(verdict);
            judgement.findings.extend(finding.map(|finding| Finding {
                source: source.cloned(),
                ..finding
            }));
        };
        for instr in function.instrs().filter(|instr| is_fused(instr)) {
            let illegal = || {
                operand_fault(instr, &classes, &facts.subtarget)
                    .map(|fault| findings::illegal(instr, &fault, facts))
            };
            if let Some(finding) =
                missing_instruction(instr, "a fusion", &facts.subtarget).or_else(illegal)
            {
                report(Verdict::Differs, instr, Some(finding));
            }
        }
        let Some(review) = review else {
            return (!judgement.findings.is_empty()).then_some(judgement);
        };
        let missed = unfused::find(function, &classes, &facts.subtarget);
        if let Some(first) = missed.first() {
            report(
                Verdict::Equivalent,
                first.outer,
                Some(findings::missed(first, missed.len(), facts)),
            );
        }
        if judgement.verdict <= Verdict::Equivalent {
            judgement.verdict = match review {
                Review::Unfused => Verdict::NothingToCompare,
                Review::Same | Review::SameOpcodes => judgement.verdict,
                Review::Regrouped => Verdict::Equivalent,
            };
            judgement.proviso.needs_run = matches!(review, Review::SameOpcodes | Review::Regrouped);
        }
        (judgement.verdict != Verdict::NothingToCompare || !judgement.findings.is_empty())
            .then_some(judgement)
    }
}

/// LLVM names the GPU in every function's attributes, unless it is the default one.
fn predates_fusion(function: FunctionValue) -> bool {
    let cpu = function.get_string_attribute(AttributeLoc::Function, "target-cpu");
    let gpu = cpu.and_then(|cpu| Gpu::named(cpu.get_string_value().to_str().ok()?));
    gpu.is_none_or(|gpu| gpu.generation < Generation::Gfx9)
}

/// Whether GlobalISel gave the function up to the DAG, whose entry block is `bb.0` where its own is `bb.1`.
fn fell_back(trace: &Trace, selected: &Function) -> bool {
    trace.selection_input.is_some()
        && selected
            .blocks
            .first()
            .is_some_and(|entry| entry.number == 0)
}

/// `None` if the IR has no pair that this GPU could fuse.
fn review_dag(input: &SelectionInput, selected: &Snapshot) -> Option<Review> {
    let roots = roots(input, &|opcode| {
        arrives_with(opcode, &selected.facts.subtarget).is_none()
    });
    let asked_for: FxHashSet<_> = roots.into_iter().flatten().collect();
    let mut fused = selected
        .function
        .instrs()
        .filter(|instr| is_fused(instr))
        .peekable();
    (!asked_for.is_empty()).then(|| {
        if fused.peek().is_none() {
            Review::Unfused
        } else if fused.all(|instr| asked_for.contains(base_name(instr.opcode))) {
            Review::SameOpcodes
        } else {
            Review::Regrouped
        }
    })
}

fn review_global_isel(generic: &Snapshot, selected: &Snapshot) -> Result<Review, Judgement> {
    let ours = Pass::ThreeOp
        .predict(generic)
        .map_err(|reason| Judgement::unchecked(Pass::ThreeOp, reason))?;
    let result = |instr: &Instr| instr.defs().next().map(|def| def.reg);
    let made = ours
        .instrs()
        .filter(|instr| instr.id.is_none() && is_fused(instr));
    let mut expected: FxHashMap<_, _> = made.map(|instr| (result(instr), instr)).collect();
    // The others are parts of the selector's own expansions, which nothing asked for.
    let operations = generic
        .function
        .instrs()
        .filter(|instr| GENERIC_OPERATIONS.contains(&instr.opcode));
    let asked_for: FxHashSet<_> = operations.map(result).collect();
    let fused: Vec<_> = selected
        .function
        .instrs()
        .filter(|instr| is_fused(instr) && asked_for.contains(&result(instr)))
        .collect();
    if fused.is_empty() {
        return Ok(Review::Unfused);
    }
    let origins = Origins::new(&generic.function, &selected.function);
    let are_expected = fused.iter().all(|instr| {
        expected
            .remove(&result(instr))
            .is_some_and(|ours| origins.are_same(ours, instr))
    });
    Ok(if are_expected && expected.is_empty() {
        Review::Same
    } else {
        Review::Regrouped
    })
}
