//! Finds the instructions that run in all lanes of a wave, active or not.

use super::calls::intrinsic_name;
use crate::syntax::ir::{Function, Instruction, Opcode, Value};

/// Whether what an instruction gives in an inactive lane follows from its operands.
fn is_defined_in_inactive_lanes(instruction: &Instruction) -> bool {
    match &instruction.opcode {
        Opcode::Phi(_)
        | Opcode::Load
        | Opcode::Alloca(_)
        | Opcode::AtomicRmw(_)
        | Opcode::CmpXchg => false,
        Opcode::Call(_) => intrinsic_name(instruction).is_some_and(|name| {
            ![
                "buffer", "image", "atomic", "load", "workitem", "ds.read", "ds.f",
            ]
            .iter()
            .any(|word| name.contains(word))
        }),
        _ => true,
    }
}

/// For each local, whether it feeds `llvm.amdgcn.strict.wwm` and has a value in inactive lanes.
pub fn mark(function: &Function) -> Vec<bool> {
    let count = function.local_names.len();
    let mut marked = vec![false; count];
    let instructions = || function.blocks.iter().flat_map(|block| &block.instructions);
    let is_root = |instruction: &&Instruction| {
        matches!(
            intrinsic_name(instruction),
            Some("amdgcn.strict.wwm" | "amdgcn.wwm")
        )
    };
    let mut work: Vec<&Instruction> = instructions().filter(is_root).collect();
    if work.is_empty() {
        return marked;
    }
    let mut definitions = vec![None; count];
    for instruction in instructions() {
        if let Some(local) = instruction.result {
            definitions[local.0 as usize] = Some(instruction);
        }
    }
    while let Some(instruction) = work.pop() {
        // The value for active lanes is computed outside whole-wave mode.
        let skipped = usize::from(intrinsic_name(instruction) == Some("amdgcn.set.inactive"));
        for operand in instruction.operands.iter().skip(skipped) {
            if let Value::Local(local) = operand.value
                && let Some(definition) = definitions[local.0 as usize].take()
            {
                marked[local.0 as usize] = is_defined_in_inactive_lanes(definition);
                work.push(definition);
            }
        }
    }
    marked
}
