//! Holds LLVM's expansion of each wave reduction against ours. Other code is left to the `values` check.

mod expansion;
mod findings;
mod listing;

use inkwell::values::{CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use rustc_hash::FxHashSet;

use crate::finding::{Bug, DIFFERS, Finding, Verdict, bugs};
use crate::llvm::{Stage, Stages, Trace};
use crate::passes::Pass;
use crate::passes::compare::reproduce::fix_note;
use crate::passes::compare::{Comparison, Judgement};
use crate::syntax::mir::{Block, Instr, Operand, Snapshot};
use expansion::{Expansions, changes_scc, is_scc, stale_phi, virtual_registers};
pub use findings::{RULES, missing_instruction};
use listing::Listing;

pub fn comparison() -> Box<dyn Comparison> {
    Box::new(WaveReduce)
}

struct WaveReduce;

/// One function before the expansion, and after each side's.
struct Sides<'a> {
    input: &'a Snapshot,
    ours: Expansions<'a>,
    llvm: Expansions<'a>,
}

/// One reduction in its function.
struct Pseudo<'a> {
    instr: &'a Instr,
    /// A later instruction that reads an SCC from before it.
    scc_reader: Option<&'a Instr>,
}

impl Comparison for WaveReduce {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        let instrs = |function: FunctionValue<'_>| {
            function
                .get_basic_block_iter()
                .flat_map(|block| block.get_instructions())
                .any(may_reduce)
        };
        if function.is_none_or(instrs) {
            Stages::of(&[Stage::BeforeFinalize, Stage::AfterFinalize])
        } else {
            Stages::NONE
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

            ours: Expansions::new(&ours, &old),
            llvm: Expansions::new(&answer.function, &old),
        };
        let mut whole = Judgement::clean(Verdict::Match);
        for pseudo in pseudos {
            let Judgement {
                verdict,
                findings,
                proviso,
            } = judge(&pseudo, &sides);
            whole.verdict = whole.verdict.max(verdict);
            whole.proviso.needs_run |= proviso.needs_run;
            whole.proviso.known_bug = whole.proviso.known_bug.or(proviso.known_bug);
            for note in proviso.notes {
                if whole
                    .proviso
                    .notes
                    .iter()
                    .all(|known| known.message != note.message)
                {
                    whole.proviso.notes.push(note);
                }
            }
            let source = pseudo.instr.id.and_then(|id| input.facts.sources.get(&id));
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
        if let Some(phi) = stale_phi(&answer.function)
            && stale_phi(&ours).is_none()
        {
            whole.verdict = Verdict::Differs;
            let message =
                format!("after LLVM's expansion, `{phi}` names a block that does not lead to it");
            whole.findings.push(DIFFERS.finding(message));
        }
        Some(whole)
    }
}

fn judge(pseudo: &Pseudo, sides: &Sides) -> Judgement {
    let unchecked = |reason| Judgement::unchecked(Pass::WaveReduce, reason);
    let [Operand::Reg(result), Operand::Reg(source), ..] = &pseudo.instr.operands[..] else {
        return unchecked("the source is not a register");
    };
    let Some(ours) = sides.ours.of(result.reg) else {
        return unchecked("the result is not a virtual register");
    };
    let Some(llvm) = sides.llvm.of(result.reg) else {
        let message = format!(
            "{} never writes its result",
            findings::subject(pseudo.instr)
        );
        return Judgement::new(Verdict::Differs, vec![DIFFERS.finding(message)]);
    };
    let facts = &sides.input.facts;
    let version = facts.options.llvm_major;
    let [our_listing, listing] =
        [&ours, &llvm].map(|blocks| Listing::of(blocks, &[source.reg, result.reg]));
    let wrong_value = findings::bug_behind_value(pseudo.instr, &ours, &facts.subtarget)
        .filter(|bug| bug.name_in(version).is_some());
    let found = faults(pseudo, &llvm, sides);
    if our_listing == listing {
        // Only in the very code that we predict can a fault be the known one.
        let named = |(finding, bug): (Finding, Option<&Bug>)| Finding {
            known_bug: bug.and_then(|bug| bug.name_in(version)),
            ..finding
        };
        let mut judgement = Judgement::new(Verdict::Match, found.into_iter().map(named).collect());
        judgement.proviso.known_bug = wrong_value.map(|bug| bug.name);
        return judgement;
    }
    let diff = our_listing.diff(&listing);
    let with_diff = |finding| Finding {
        diff: diff.clone(),
        ..finding
    };
    if !found.is_empty() {
        return Judgement::new(
            Verdict::Differs,
            found
                .into_iter()
                .map(|(finding, _)| with_diff(finding))
                .collect(),
        );
    }
    let predicted = faults(pseudo, &ours, sides)
        .into_iter()
        .filter_map(|(_, bug)| bug)
        .chain(wrong_value);
    let mut judgement = Judgement::clean(Verdict::Equivalent);
    judgement.proviso.needs_run = true;
    judgement.proviso.notes = predicted
        .filter_map(|bug| fix_note(bug.quirks, version))
        .map(with_diff)
        .collect();
    judgement
}

/// What is wrong with the form of an expansion, each with the bug that would explain it in the code that we predict.
fn faults(
    pseudo: &Pseudo,
    blocks: &[Block],
    sides: &Sides,
) -> Vec<(Finding, Option<&'static Bug>)> {
    let (subtarget, subject) = (
        &sides.input.facts.subtarget,
        findings::subject(pseudo.instr),
    );
    let missing = |instr| {
        Some((
            missing_instruction(instr, &subject, subtarget)?,
            findings::bug_behind(instr),
        ))
    };
    let mut found: Vec<_> = blocks
        .iter()
        .flat_map(|block| &block.instrs)
        .filter_map(missing)
        .collect();
    if let Some(reader) = pseudo.scc_reader
        && changes_scc(blocks)
    {
        found.push((
            findings::clobbered_scc(pseudo.instr, reader, subtarget),
            Some(bugs::REDUCE_CLOBBERS_SCC),
        ));
    }
    found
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

fn pseudos_of(instrs: &[Instr]) -> Vec<Pseudo<'_>> {
    let (mut pseudos, mut reader) = (Vec::new(), None);
    for instr in instrs.iter().rev() {
        if instr.defs().any(is_scc) {
            reader = None;
        }
        if instr.opcode.starts_with("WAVE_REDUCE_") {
            pseudos.push(Pseudo {
                instr,
                scc_reader: reader,
            });
        }
        reader = instr.uses().any(is_scc).then_some(instr).or(reader);
    }
    pseudos.reverse();
    pseudos
}
