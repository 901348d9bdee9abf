//! What can be wrong with a reduction, and how it is told.

use crate::finding::{Bug, Finding, Rule, Severity, WRONG_VALUE, bugs};
use crate::gpu::Subtarget;
use crate::syntax::mir::{Block, Instr};
use crate::verify::lanes::legality::arrives_with;
use crate::verify::lanes::reduction::{Fault, Reference, Trial};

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

/// The bug for which this code, if it is what we predict, gives a wrong value.
pub fn bug_behind_value(reference: Reference, blocks: &[Block]) -> Option<&'static Bug> {
    let mut instrs = blocks.iter().flat_map(|block| &block.instrs);
    if !instrs.any(|instr| instr.opcode == "DS_SWIZZLE_B32") {
        None
    } else if reference.subtracts_floats() {
        Some(bugs::REDUCE_SUBTRACTS_ROWS)
    } else {
        let permutes = instrs.any(|instr| instr.opcode == "DS_PERMUTE_B32");
        permutes.then_some(bugs::REDUCE_PERMUTES_HALVES)
    }
}

pub fn wrong_value(reference: Reference, trial: &Trial, fault: &Fault) -> Finding {
    let what = match *fault {
        Fault::Value { expected, found } => {
            format!(
                "gives {} instead of {}",
                reference.show(found),
                reference.show(expected)
            )
        }
        Fault::Endless => "never leaves its loop".to_owned(),
        Fault::ChangesExec(after) => format!("leaves EXEC as {after:#x}"),
    };
    let inputs: Vec<_> = trial
        .active_inputs()
        .map(|(lane, value)| format!("lane {lane} = {}", reference.show(value)))
        .collect();
    let message = format!(
        "LLVM's expansion of {reference} {what} when EXEC is {:#x}",
        trial.exec
    );
    Finding {
        notes: vec![format!("inputs: {}", inputs.join(", "))],
        ..WRONG_VALUE.finding(message)
    }
}

pub fn clobbered_scc(
    reference: Reference,
    pseudo: &Instr,
    reader: &Instr,
    subtarget: &Subtarget,
) -> Finding {
    let [producer, consumer] = [pseudo, reader].map(|instr| instr.readable(subtarget.generation()));
    let message =
        format!("the expansion of {reference} overwrites SCC, which `{consumer}` then reads");
    Finding {
        producer: Some(producer),
        consumer: Some(consumer),
        ..CLOBBERED_SCC.finding(message)
    }
}
