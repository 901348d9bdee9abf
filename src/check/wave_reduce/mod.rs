//! Holds LLVM's expansion of each wave reduction against ours, and against what it should compute.

mod expansion;
mod findings;

use inkwell::values::{CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, DIFFERS, Judgement};
use crate::diff::virtual_registers::Listing;
use crate::finding::{Bug, Finding, Verdict, bugs};
use crate::llvm::{Stage, Stages, Trace};
use crate::passes::Pass;
use crate::syntax::mir::{Classes, Facts, Instr, Operand, Reg, RegOperand};
use crate::verify::lanes::reduction::{Lowering, Outcome, Reference, try_out};
use expansion::{Expansions, stale_phi, virtual_registers};
pub use findings::{RULES, WRONG_VALUE, missing_instruction};

pub fn comparison() -> Box<dyn Comparison> {
    Box::new(WaveReduce::default())
}

/// All that the outcome of the trials depends on: the code, its purpose, whether its source is
/// divergent, the GPU and the wave size.
type TrialKey = (Listing, Reference, bool, &'static str, u32);

#[derive(Default)]
struct WaveReduce {
    /// Most reductions of a module expand alike.
    tried: FxHashMap<TrialKey, Result<Outcome, String>>,
}

/// One function before the expansion, and after each side's.
struct Sides<'a> {
    facts: &'a Facts,
    classes: Classes,
    ours: Expansions<'a>,
    llvm: Expansions<'a>,
}

impl Comparison for WaveReduce {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        let instrs = |function: FunctionValue<'_>| {
            function
                .get_basic_block_iter()
                .flat_map(|block| block.get_instructions())
                .any(may_reduce)
        };
        match function.is_none_or(instrs) {
            true => Stages::of(&[Stage::BeforeFinalize, Stage::AfterFinalize]),
            false => Stages::NONE,
        }
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        let (input, answer) = (
            trace.at(Stage::BeforeFinalize)?,
            trace.at(Stage::AfterFinalize)?,
        );
        let pseudos: Vec<_> = input
            .function
            .blocks
            .iter()
            .flat_map(|block| pseudos_of(&block.instrs))
            .collect();
        if pseudos.is_empty() {
            return None;
        }
        let ours = match Pass::WaveReduce.predict(input) {
            Ok(ours) => ours,
            Err(reason) => return Some(Judgement::unchecked(Pass::WaveReduce, reason)),
        };
        let old: FxHashSet<_> = input
            .function
            .instrs()
            .flat_map(virtual_registers)
            .collect();
        let sides = Sides {
            facts: &input.facts,
            classes: Classes::of(&input.function),
            ours: Expansions::new(&ours, &old),
            llvm: Expansions::new(&answer.function, &old),
        };
        let mut whole = Judgement::clean(Verdict::Match);
        for (pseudo, scc_reader) in pseudos {
            let Judgement { verdict, findings } = self.judge(pseudo, scc_reader, &sides);
            whole.verdict = whole.verdict.max(verdict);
            let source = pseudo.id.and_then(|id| input.facts.sources.get(&id));
            for finding in findings {
                if whole
                    .findings
                    .iter()
                    .all(|known| known.message != finding.message)
                {
                    whole.findings.push(Finding {
                        source: source.cloned(),
                        ..finding
                    });
                }
            }
        }
        if let Some(phi) = stale_phi(&answer.function).filter(|_| stale_phi(&ours).is_none()) {
            whole.verdict = Verdict::Differs;
            let message =
                format!("after LLVM's expansion, `{phi}` names a block that does not lead to it");
            whole.findings.push(DIFFERS.finding(message));
        }
        Some(whole)
    }
}

impl WaveReduce {
    fn judge(&mut self, pseudo: &Instr, scc_reader: Option<&Instr>, sides: &Sides) -> Judgement {
        let unchecked = |reason: &str| Judgement::unchecked(Pass::WaveReduce, reason);
        let (
            Some(reference),
            [
                Operand::Reg(result),
                Operand::Reg(RegOperand {
                    reg: source,
                    sub: None,
                    ..
                }),
                ..,
            ],
        ) = (Reference::of_pseudo(pseudo.opcode), &pseudo.operands[..])
        else {
            return unchecked(&format!("the evaluator does not model `{pseudo}`"));
        };
        let (source, result) = (*source, result.reg);
        let Some(ours) = sides.ours.of(result) else {
            return unchecked("the result is not a virtual register");
        };
        let Some(llvm) = sides.llvm.of(result) else {
            let finding = DIFFERS.finding(format!(
                "LLVM's expansion of {reference} never writes its result"
            ));
            return Judgement {
                verdict: Verdict::Differs,
                findings: vec![finding],
            };
        };
        let [our_listing, listing] =
            [&ours, &llvm].map(|blocks| Listing::of(blocks, &[source, result]));
        let is_same = our_listing == listing;
        let subtarget = &sides.facts.subtarget;
        let is_divergent = sides.classes.is_vector(source) == Some(true);
        let key = (
            listing.clone(),
            reference,
            is_divergent,
            subtarget.gpu.name,
            subtarget.wave_size(),
        );
        let lowering = Lowering {
            blocks: &llvm,
            source,
            is_divergent,
            result,
        };
        let outcome = self
            .tried
            .entry(key)
            .or_insert_with(|| try_out(reference, &lowering, subtarget));

        let instrs = llvm.iter().flat_map(|block| &block.instrs);
        let subject = format!("the expansion of {reference}");
        // Only in the very code that we predict can a fault be the known one.
        let named = |bug: Option<&Bug>, finding: Finding| match bug {
            Some(bug) if is_same => Finding {
                known_bug: bug.name_in(sides.facts.options.llvm_major),
                ..finding
            },
            _ => finding,
        };
        let mut faults = Vec::new();
        for instr in instrs {
            if let Some(finding) = missing_instruction(instr, &subject, subtarget) {
                faults.push(named(findings::bug_behind(instr), finding));
            }
        }
        let mut judgement = match &*outcome {
            Ok(outcome) => {
                if let Some((trial, fault)) = &outcome.failure {
                    faults.push(findings::wrong_value(reference, trial, fault));
                }
                if let Some(reader) = scc_reader
                    && outcome.changes_scc
                {
                    let finding = findings::clobbered_scc(reference, pseudo, reader, subtarget);
                    faults.push(named(Some(bugs::REDUCE_CLOBBERS_SCC), finding));
                }
                Judgement::clean(if is_same {
                    Verdict::Match
                } else {
                    Verdict::Equivalent
                })
            }
            Err(reason) => unchecked(reason),
        };
        if !is_same {
            let diff = our_listing.diff(&listing);
            if !faults.is_empty() {
                judgement.verdict = Verdict::Differs;
            }
            faults
                .iter_mut()
                .chain(&mut judgement.findings)
                .for_each(|finding| finding.diff = diff.clone());
        }
        judgement.findings.extend(faults);
        judgement
    }
}

/// The umax behind a dynamic `alloca` appears only during selection.
fn may_reduce(instr: InstructionValue) -> bool {
    match instr.get_opcode() {
        InstructionOpcode::Alloca => {
            let count = instr.get_operand(0).and_then(|operand| operand.value());
            count.is_some_and(|count| {
                count.is_int_value() && !count.into_int_value().is_constant_int()
            })
        }
        InstructionOpcode::Call => CallSiteValue::try_from(instr)
            .ok()
            .and_then(CallSiteValue::get_called_fn_value)
            .is_some_and(|callee| {
                callee
                    .get_name()
                    .to_bytes()
                    .starts_with(b"llvm.amdgcn.wave.reduce.")
            }),
        _ => false,
    }
}

/// Each pseudo of a block, with the later instruction that reads an SCC from before it, if any.
fn pseudos_of(instrs: &[Instr]) -> Vec<(&Instr, Option<&Instr>)> {
    let is_scc = |operand: &RegOperand| operand.reg == Reg::special("scc");
    let (mut pseudos, mut reader) = (Vec::new(), None);
    for instr in instrs.iter().rev() {
        reader = reader.filter(|_| !instr.defs().any(is_scc));
        if instr.opcode.starts_with("WAVE_REDUCE_") {
            pseudos.push((instr, reader));
        }
        reader = instr.uses().any(is_scc).then_some(instr).or(reader);
    }
    pseudos.reverse();
    pseudos
}
