//! The memory model: cache bits, waits, write-backs and invalidates for fences, atomics and
//! volatile or nontemporal accesses. The counterpart of `si-memory-legalizer`.
//!
//! `request` reads what an instruction asks of memory, `tables` says what that takes on each GPU,
//! and `sequence` puts the steps in the order of AMDGPUUsage's "Memory Model Code Sequences".

pub(super) mod compare;
mod policy;
mod request;
mod sequence;
mod tables;

use request::Request;
use sequence::Sequencer;

use super::Unsupported;
use crate::finding::Quirks;
use crate::syntax::mir::{
    Block, Bundling, Facts, Function, Instr, Operand, RegFlags, Snapshot, Traits,
};

pub fn run(input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
    let sequencer = Sequencer::new(input, quirks);
    let rewrite = |block: &Block| {
        let mut instrs = Vec::with_capacity(block.instrs.len());
        for bundle in block
            .instrs
            .chunk_by(|_, next| next.bundling == Bundling::Member)
        {
            match bundle {
                [head, members @ ..]
                    if head.is_bundle_header() && touches_memory(members, &input.facts) =>
                {
                    for member in members {
                        expand(
                            unbundled(member),
                            &[],
                            &input.facts,
                            &sequencer,
                            &mut instrs,
                        )?;
                    }
                }
                [head, members @ ..] => {
                    expand(head.clone(), members, &input.facts, &sequencer, &mut instrs)?
                }
                [] => {}
            }
        }
        let Block {
            number,
            label,
            successors,
            live_ins,
            instrs: _,
        } = block;
        let (label, successors, live_ins) = (label.clone(), successors.clone(), live_ins.clone());
        Ok(Block {
            number: *number,
            label,
            successors,
            live_ins,
            instrs,
        })
    };
    let Function {
        name,
        header,
        blocks,
        trailer,
    } = &input.function;
    let blocks = blocks.iter().map(rewrite).collect::<Result<_, _>>()?;
    Ok(Function {
        name: name.clone(),
        header: header.clone(),
        blocks,
        trailer: trailer.clone(),
    })
}

/// Whether the function has a fence, or an access that is anything but plain.
pub fn applies(input: &Snapshot) -> bool {
    let is_special =
        |instr| Request::of(instr, &input.facts).is_ok_and(|request| request.is_some());
    input.function.instrs().any(is_special)
}

/// What the memory model puts around an access that has no memory operand.
pub struct WorstCase<'a> {
    pub before: Vec<Instr>,
    pub access: &'a Instr,
    pub after: Vec<Instr>,
}

pub fn worst_cases(input: &Snapshot) -> Vec<WorstCase<'_>> {
    let sequencer = Sequencer::new(input, Quirks::of_version(input.facts.options.llvm_major));
    let bare = input
        .function
        .instrs()
        .filter(|instr| instr.memory.is_empty());
    let cases = bare.filter_map(|access| {
        let request = Request::of(access, &input.facts)
            .ok()?
            .filter(|request| !request.is_fence())?;
        let sequence = sequencer.sequence(&request, &mut access.clone());
        Some(WorstCase {
            before: sequence.before,
            access,
            after: sequence.after,
        })
    });
    cases.collect()
}

/// `members` are bundled with `instr`, and stay so.
fn expand(
    mut instr: Instr,
    members: &[Instr],
    facts: &Facts,
    sequencer: &Sequencer,
    out: &mut Vec<Instr>,
) -> Result<(), Unsupported> {
    let Some(request) = Request::of(&instr, facts)?.or_else(|| sequencer.plain_store(&instr))
    else {
        sequencer.finish_policy(&mut instr);
        out.push(instr);
        out.extend_from_slice(members);
        return Ok(());
    };
    let sequence = sequencer.sequence(&request, &mut instr);
    sequencer.finish_policy(&mut instr);
    let location: Vec<_> = instr
        .annotations
        .iter()
        .filter(|(keyword, _)| *keyword == "debug-location")
        .cloned()
        .collect();
    let located = |step| Instr {
        annotations: location.clone(),
        ..step
    };
    out.extend(sequence.before.into_iter().map(located));
    if !request.is_fence() {
        out.push(instr);
        out.extend_from_slice(members);
    }
    out.extend(sequence.after.into_iter().map(located));
    Ok(())
}

/// The scheduler bundles runs of accesses only to keep them together, and this pass undoes that.
fn touches_memory(members: &[Instr], facts: &Facts) -> bool {
    members
        .iter()
        .any(|member| match facts.opcodes.get(member.opcode) {
            Some(info) => info.traits.intersects(Traits::MAY_LOAD | Traits::MAY_STORE),
            None => !member.memory.is_empty(),
        })
}

fn unbundled(member: &Instr) -> Instr {
    let mut instr = Instr {
        bundling: Bundling::Alone,
        ..member.clone()
    };
    for operand in instr.operands_mut() {
        if let Operand::Reg(reg) = operand {
            reg.flags -= RegFlags::INTERNAL;
        }
    }
    instr
}
