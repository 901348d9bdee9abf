//! Holds LLVM's expansion of each wave reduction against ours, and against what it should compute.

mod expansion;
mod findings;
mod listing;

use inkwell::values::{CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Bug, DIFFERS, Finding, Verdict, bugs};
use crate::llvm::{Stage, Stages, Trace};
use crate::passes::Pass;
use crate::passes::compare::reproduce::fix_note;
use crate::passes::compare::{Comparison, Judgement};
use crate::syntax::mir::{Block, Classes, Instr, Operand, Reg, RegOperand, Snapshot};
use crate::verify::lanes::reduction::{Lowering, Outcome, Reference, try_out};
use expansion::{Expansions, constant_in, stale_phi, virtual_registers};
pub use findings::{RULES, missing_instruction};
use listing::Listing;

pub fn comparison() -> Box<dyn Comparison> {
    Box::new(WaveReduce::default())
}

/// All that the outcome of the trials depends on: the code, its purpose, whether its source is
/// divergent or a constant, the GPU and the wave size.
type TrialKey = (Listing, Reference, bool, Option<u64>, &'static str, u32);

#[derive(Default)]
struct WaveReduce {
    /// Most reductions of a module expand alike.
    tried: FxHashMap<TrialKey, Result<Outcome, String>>,
}

/// One function before the expansion, and after each side's.
struct Sides<'a> {
    input: &'a Snapshot,
    classes: Classes,
    ours: Expansions<'a>,
    llvm: Expansions<'a>,
}

/// One reduction in its function.
struct Pseudo<'a> {
    instr: &'a Instr,
    reference: Reference,
    source: Reg,
    result: Reg,
    /// A later instruction that reads an SCC from before it.
    scc_reader: Option<&'a Instr>,
}

/// What is wrong with one expansion.
#[derive(Default)]
struct Faults {
    /// Each with the bug that would explain it in the code that we predict.
    found: Vec<(Finding, Option<&'static Bug>)>,
    /// Why the code could not be run.
    gap: Option<String>,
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
            input,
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
        let pseudo = Pseudo {
            instr: pseudo,
            reference,
            source,
            result,
            scc_reader,
        };
        self.judge_expansions(&pseudo, [&ours, &llvm], sides)
    }

    fn judge_expansions(
        &mut self,
        pseudo: &Pseudo,
        [ours, llvm]: [&[Block]; 2],
        sides: &Sides,
    ) -> Judgement {
        let shared = [pseudo.source, pseudo.result];
        let [our_listing, listing] = [ours, llvm].map(|blocks| Listing::of(blocks, &shared));
        let is_same = our_listing == listing;
        let Faults { found, gap } = self.faults(pseudo, llvm, &listing, sides);
        let mut judgement = match gap {
            Some(reason) => Judgement::unchecked(Pass::WaveReduce, reason),
            None if is_same => Judgement::clean(Verdict::Match),
            None => Judgement::clean(Verdict::Equivalent),
        };
        let version = sides.input.facts.options.llvm_major;
        if is_same {
            // Only in the very code that we predict can a fault be the known one.
            for (mut finding, bug) in found {
                finding.known_bug = bug.and_then(|bug| bug.name_in(version));
                judgement.findings.push(finding);
            }
            return judgement;
        }
        if !found.is_empty() {
            judgement.verdict = Verdict::Differs;
            judgement
                .findings
                .extend(found.into_iter().map(|(finding, _)| finding));
        } else if judgement.verdict == Verdict::Equivalent {
            let predicted = self.faults(pseudo, ours, &our_listing, sides).found;
            for bug in predicted.into_iter().filter_map(|(_, bug)| bug) {
                judgement.findings.extend(fix_note(bug.quirks, version));
            }
        }
        let diff = our_listing.diff(&listing);
        for finding in &mut judgement.findings {
            finding.diff = diff.clone();
        }
        judgement
    }

    fn faults(
        &mut self,
        pseudo: &Pseudo,
        blocks: &[Block],
        listing: &Listing,
        sides: &Sides,
    ) -> Faults {
        let &Pseudo {
            reference,
            source,
            result,
            ..
        } = pseudo;
        let subtarget = &sides.input.facts.subtarget;
        let instrs = || blocks.iter().flat_map(|block| &block.instrs);
        let mut faults = Faults::default();
        let subject = format!("the expansion of {reference}");
        for instr in instrs() {
            if let Some(finding) = missing_instruction(instr, &subject, subtarget) {
                faults.found.push((finding, findings::bug_behind(instr)));
            }
        }
        // Code that ignores its source may have folded a constant, and need be right only for that.
        let reads_source = instrs().any(|instr| instr.uses().any(|used| used.reg == source));
        let constant = if reads_source {
            None
        } else {
            constant_in(&sides.input.function, source)
        };
        let is_divergent = sides.classes.is_vector(source) == Some(true);
        let lowering = Lowering {
            blocks,
            source,
            is_divergent,
            constant,
            result,
        };
        let key = (
            listing.clone(),
            reference,
            is_divergent,
            constant,
            subtarget.gpu.name,
            subtarget.wave_size(),
        );
        let tried = self.tried.entry(key);
        match tried.or_insert_with(|| try_out(reference, &lowering, subtarget)) {
            Ok(outcome) => {
                if let Some((trial, fault)) = &outcome.failure {
                    let finding = findings::wrong_value(reference, trial, fault);
                    faults
                        .found
                        .push((finding, findings::bug_behind_value(reference, blocks)));
                }
                if let Some(reader) = pseudo.scc_reader
                    && outcome.changes_scc
                {
                    let finding =
                        findings::clobbered_scc(reference, pseudo.instr, reader, subtarget);
                    faults
                        .found
                        .push((finding, Some(bugs::REDUCE_CLOBBERS_SCC)));
                }
            }
            Err(reason) => faults.gap = Some(reason.clone()),
        }
        faults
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
