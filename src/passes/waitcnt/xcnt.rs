//! The waits on xcnt that later versions of LLVM know to be needless.

use super::code::Node;
use super::operation::{Operation, Role};
use crate::gpu::{Counter, Encoding, Traits, WaitOpcode};
use crate::syntax::mir::Bundling;

/// Whether the hardware finishes every address translation before it goes past this instruction.
pub fn is_drained_by(operation: &Operation) -> bool {
    const PREFIXES: [&str; 5] = [
        "S_TRAP",
        "S_GETREG_B32",
        "S_SETREG_",
        "S_BARRIER_SIGNAL",
        "S_BARRIER_WAIT",
    ];
    let opcode = operation.instr.opcode;
    operation
        .traits
        .intersects(Traits::BRANCH | Traits::CALL | Traits::RETURN)
        || operation.role == Role::Message
        || PREFIXES.iter().any(|prefix| opcode.starts_with(prefix))
}

/// Drops the memory model's wait before each atomic that follows another, unless a plain access
/// that could be replayed stands between them.
pub fn drop_repeated_waits(block: &mut Vec<Node>) {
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
                follows_atomic &= operation.is(Encoding::DS) || operation.is_flat_to_lds();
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
