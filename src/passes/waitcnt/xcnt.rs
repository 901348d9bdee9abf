//! The waits on xcnt that later versions of LLVM know to be needless.

use super::code::Node;
use super::operation::{Operation, Role};
use crate::finding::{Quirk, Quirks};
use crate::gpu::{Counter, WaitOpcode};
use crate::syntax::mir::{Bundling, Encoding, Function, Instr, Operand, Traits};

const JUMP: &str = "S_BRANCH";
/// Skips code that no lane would run.
const SKIP: &str = "S_CBRANCH_EXECZ";

/// Whether the hardware finishes every address translation before it goes past this instruction.
pub fn is_drained_by(operation: &Operation, quirks: Quirks) -> bool {
    const PREFIXES: [&str; 5] = [
        "S_TRAP",
        "S_GETREG_B32",
        "S_SETREG_",
        "S_BARRIER_SIGNAL",
        "S_BARRIER_WAIT",
    ];
    let opcode = operation.instr.opcode;
    if matches!(opcode, JUMP | SKIP) {
        return quirks.has(Quirk::RemovableBranchDrainsXcnt);
    }
    operation
        .traits
        .intersects(Traits::BRANCH | Traits::CALL | Traits::RETURN)
        || operation.role == Role::Message
        || PREFIXES.iter().any(|prefix| opcode.starts_with(prefix))
}

/// Drops the memory model's wait before each atomic that follows another, unless a plain access
/// that could be replayed stands between them.
pub fn drop_repeated_waits(block: &mut Vec<Node>, quirks: Quirks) {
    let mut follows_atomic = false;
    let mut kept: Vec<Node> = Vec::with_capacity(block.len());
    for node in block.drain(..) {
        if let Node::Work(work) = &node
            && work.operation.instr.bundling != Bundling::Member
        {
            let operation = &work.operation;
            let is_guarded = matches!(kept.last(), Some(Node::Wait(wait))
                if wait.is_soft && wait.opcode == WaitOpcode::Single(Counter::X));
            if operation.loads() != operation.stores() {
                follows_atomic &= !operation.reaches_vector_memory()
                    && operation.is(Encoding::DS | Encoding::FLAT)
                    || operation.is_flat_to_lds() && quirks.has(Quirk::AtomicRunSpansFlat);
            } else if is_guarded && operation.loads() && operation.is(Encoding::MAYBE_ATOMIC) {
                if follows_atomic {
                    kept.pop();
                }
                follows_atomic = true;
            }
        }
        kept.push(node);
    }
    *block = kept;
}

/// The function without the branches that LLVM may remove after wait insertion: a jump to the next
/// block, and a skip over code that has no other branch. `None` if it has none of them.
pub fn without_removable_branches(function: &Function) -> Option<Function> {
    let target = |instr: &Instr| match instr.operands.first() {
        Some(Operand::Block(number)) => Some(*number),
        _ => None,
    };
    let blocks = &function.blocks;
    let is_idle_jump = |index: usize, instr: &Instr| {
        instr.opcode == JUMP && target(instr) == blocks.get(index + 1).map(|next| next.number)
    };
    let runs_into = |start: usize, end: u32| {
        for (index, block) in blocks.iter().enumerate().skip(start) {
            if block.number == end {
                return true;
            }
            if block
                .instrs
                .iter()
                .any(|instr| target(instr).is_some() && !is_idle_jump(index, instr))
            {
                return false;
            }
        }
        false
    };
    let mut edited = function.clone();
    for (index, block) in edited.blocks.iter_mut().enumerate() {
        block.instrs.retain(|instr| !is_idle_jump(index, instr));
        if let Some(last) = block.instrs.last()
            && last.opcode == SKIP
            && target(last).is_some_and(|end| runs_into(index + 1, end))
        {
            block.instrs.pop();
            block.successors = None;
        }
    }
    (edited.instrs().count() < function.instrs().count()).then_some(edited)
}
