//! Judges the three-operand instructions that LLVM selected, and notes those that it passed up.
//!
//! Under GlobalISel our pass runs on the generic MIR that the selector had. SelectionDAG shows no such
//! thing, so there the pairs of the IR stand for the prediction.

mod findings;

use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Verdict};
use crate::gpu::{Generation, Gpu};
use crate::ir::SelectionInput;
use crate::llvm::{Compilation, Compiler, Flags, Language, Stage, Stages, Trace};
use crate::passes::Pass;
use crate::passes::compare::{Comparison, Judgement};
use crate::passes::wave_reduce::compare::missing_instruction;
use crate::syntax::mir::{Classes, Function, Instr, Snapshot};
use crate::verify::lanes::fusion::generic::Selection;
use crate::verify::lanes::fusion::{Standing, ir, is_fused, may_fuse, unfused};
use crate::verify::lanes::legality::operand_fault;
pub use findings::RULES;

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
struct Review<'a> {
    standings: Vec<(&'a Instr, Standing)>,
    /// We fuse something that LLVM does not.
    we_fuse_more: bool,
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
        let generic = trace
            .at(Stage::BeforeSelection)
            .filter(|_| !fell_back(trace, function));
        let review = match (generic, &trace.selection_input) {
            (Some(generic), _) => match review_global_isel(generic, selected) {
                Ok(review) => Some(review),
                Err(judgement) => return Some(judgement),
            },
            (None, Some(input)) => ir::judge(input, selected).map(|standings| Review {
                standings,
                we_fuse_more: false,
            }),
            (None, None) if self.always_gets_ir => {
                let unread = |instr| {
                    (
                        instr,
                        Standing::Unknown("the linked LLVM cannot read this compiler's IR"),
                    )
                };
                let standings = function
                    .instrs()
                    .filter(|instr| is_fused(instr))
                    .map(unread)
                    .collect();
                Some(Review {
                    standings,
                    we_fuse_more: false,
                })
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
        let Some(Review {
            standings,
            we_fuse_more,
        }) = review
        else {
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
        let mut unknown_count = 0;
        for (instr, standing) in &standings {
            match standing {
                Standing::Expected | Standing::Incidental => {}
                Standing::Regrouped => report(Verdict::Equivalent, instr, None),
                Standing::Wrong(sample) => report(
                    Verdict::Differs,
                    instr,
                    Some(findings::wrong_value(instr, sample, facts)),
                ),
                Standing::Unknown(reason) => {
                    let reason = format!(
                        "for `{}`, {reason}",
                        instr.readable(facts.subtarget.generation())
                    );
                    let finding = Judgement::unchecked(Pass::ThreeOp, reason).findings.pop();
                    report(
                        Verdict::Unchecked,
                        instr,
                        finding.filter(|_| unknown_count == 0),
                    );
                    unknown_count += 1;
                }
            }
        }
        if we_fuse_more {
            judgement.verdict = judgement.verdict.max(Verdict::Equivalent);
        }
        let has_fusion = standings
            .iter()
            .any(|(_, standing)| !matches!(standing, Standing::Incidental));
        // Code that is left unfused is not evaluated, so nothing shows it to be equivalent.
        if !has_fusion && judgement.verdict <= Verdict::Equivalent {
            judgement.verdict = Verdict::NothingToCompare;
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

fn review_global_isel<'a>(
    generic: &Snapshot,
    selected: &'a Snapshot,
) -> Result<Review<'a>, Judgement> {
    let ours = Pass::ThreeOp
        .predict(generic)
        .map_err(|reason| Judgement::unchecked(Pass::ThreeOp, reason))?;
    let result = |instr: &Instr| instr.defs().next().map(|def| def.reg);
    let made = ours
        .instrs()
        .filter(|instr| instr.id.is_none() && is_fused(instr));
    let mut expected: FxHashMap<_, _> = made.map(|instr| (result(instr), instr)).collect();
    let mut selection = Selection::new(&generic.function, &selected.function);
    let fused = selected.function.instrs().filter(|instr| is_fused(instr));
    let standings = fused
        .map(|instr| {
            (
                instr,
                selection.standing(instr, expected.remove(&result(instr))),
            )
        })
        .collect();
    Ok(Review {
        standings,
        we_fuse_more: !expected.is_empty(),
    })
}
