//! Only a kernel's descriptor states the size of its waves. Other code shows it by its lane masks.

use super::item::Item;
use crate::code::{Instruction, Role};
use crate::gpu::Span;
use crate::isa::{Class, Operation};

/// `None` if no instruction names a lane mask or sets EXEC.
pub(super) fn is_wave32(items: &[Item]) -> Option<bool> {
    let instructions = || items.iter().filter_map(|item| item.instruction.as_ref());
    // Code for either size may set one half of EXEC, so only all of it tells.
    let sets_whole_exec = |it: &Instruction| {
        it.operand(Role::Result).and_then(|result| result.span()) == Some(Span::EXEC)
    };
    match instructions().find_map(lane_mask) {
        Some(mask) => Some(mask.range().len == 1),
        None => instructions().any(sets_whole_exec).then_some(false),
    }
}

fn lane_mask(instruction: &Instruction) -> Option<Span> {
    use Operation::{AddWithCarry, Select, SubtractWithBorrow};
    match (instruction.class, instruction.opcode.operation) {
        (Class::Valu(_), Select | AddWithCarry | SubtractWithBorrow) => {
            instruction.operand(Role::Source(2))?.span()
        }
        _ => None,
    }
}
