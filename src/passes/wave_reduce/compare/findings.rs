//! What can be wrong with a reduction, and how it is told.

use crate::finding::{Bug, Finding, Rule, Severity, bugs};
use crate::gpu::{Generation, Subtarget};
use crate::passes::compare::legality::arrives_with;
use crate::syntax::mir::{Block, Instr};

const MISSING_INSTRUCTION: Rule = Rule {
    id: "missing-instruction",
    severity: Severity::Error,
    summary: "LLVM chose an instruction that this GPU does not have.",
};
const CLOBBERED_SCC: Rule = Rule {
    id: "clobbered-scc",
    severity: Severity::Error,
    summary: "A reduction's expansion overwrites SCC between a compare and its use.",
};
pub const RULES: &[Rule] = &[MISSING_INSTRUCTION, CLOBBERED_SCC];

/// `subject` is the code that holds the instruction.
pub fn missing_instruction(instr: &Instr, subject: &str, subtarget: &Subtarget) -> Option<Finding> {
    let first_gpus = arrives_with(instr.opcode, subtarget)?;
    let message = format!(
        "{subject} uses {}, which {} lacks: it came with {first_gpus}",
        instr.opcode, subtarget.gpu.name
    );
    Some(MISSING_INSTRUCTION.finding(message))
}

/// The bug for which a reduction would use this instruction on a GPU that lacks it.
pub fn bug_behind(instr: &Instr) -> Option<&'static Bug> {
    match instr.opcode {
        "S_CMP_LG_U64" => Some(bugs::REDUCE_WIDE_COMPARE),
        "S_MUL_HI_U32" => Some(bugs::REDUCE_SCALAR_MUL_HI),
        _ => None,
    }
}

/// The bug for which this code, if it is what we predict for a compiler with that bug, gives a wrong value.
pub fn bug_behind_value(
    pseudo: &Instr,
    blocks: &[Block],
    subtarget: &Subtarget,
) -> Option<&'static Bug> {
    let mut instrs = blocks.iter().flat_map(|block| &block.instrs);
    if !instrs.any(|instr| instr.opcode == "DS_SWIZZLE_B32") {
        None
    } else if pseudo.opcode == "WAVE_REDUCE_FSUB_PSEUDO_F32" {
        Some(bugs::REDUCE_SUBTRACTS_ROWS)
    } else {
        let permutes = instrs.any(|instr| instr.opcode == "DS_PERMUTE_B32");
        (permutes && subtarget.generation() < Generation::Gfx12)
            .then_some(bugs::REDUCE_PERMUTES_HALVES)
    }
}

/// As in "the expansion of wave.reduce.umin.i32".
pub fn subject(pseudo: &Instr) -> String {
    let name = pseudo
        .opcode
        .replace("_PSEUDO", "")
        .replace('_', ".")
        .to_ascii_lowercase();
    // Integers have no sign in the intrinsic's name.
    let (operation, ty) = name.rsplit_once('.').unwrap_or_default();
    format!(
        "the expansion of {operation}.{}",
        ty.replace(['u', 'b'], "i")
    )
}

pub fn clobbered_scc(pseudo: &Instr, reader: &Instr, subtarget: &Subtarget) -> Finding {
    let [producer, consumer] = [pseudo, reader].map(|instr| instr.readable(subtarget.generation()));
    let message = format!(
        "{} overwrites SCC, which `{consumer}` then reads",
        subject(pseudo)
    );
    Finding {
        producer: Some(producer),
        consumer: Some(consumer),
        ..CLOBBERED_SCC.finding(message)
    }
}
