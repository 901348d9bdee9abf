//! The cache policy operand of a vector memory instruction.

use crate::gpu::Generation;
use crate::passes::Change;
use crate::syntax::mir::{Encoding, Facts, Instr, Operand};

/// A change to the operand: the bits of `field` become `value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    field: i64,
    pub value: i64,
}

const fn bit(value: i64) -> Policy {
    Policy {
        field: value,
        value,
    }
}

const fn temporal_hint(value: i64) -> Policy {
    Policy {
        field: 0b111,
        value,
    }
}

const fn scope(value: i64) -> Policy {
    Policy {
        field: 0b11 << 3,
        value: value << 3,
    }
}

pub const AS_IS: Policy = bit(0);
pub const GLC: Policy = bit(1);
pub const SLC: Policy = bit(2);
pub const DLC: Policy = bit(4);
pub const SC0: Policy = bit(1);
pub const NT: Policy = bit(2);
pub const SC1: Policy = bit(16);
pub const NV: Policy = bit(32);
pub const TH_NT: Policy = temporal_hint(1);
pub const TH_LU: Policy = temporal_hint(3);
pub const SCOPE_CU: Policy = scope(0);
pub const SCOPE_SE: Policy = scope(1);
pub const SCOPE_DEV: Policy = scope(2);
pub const SCOPE_SYS: Policy = scope(3);

impl Policy {
    pub const fn and(self, other: Policy) -> Policy {
        Policy {
            field: self.field | other.field,
            value: self.value | other.value,
        }
    }

    pub fn apply(self, operand: &mut i64) {
        *operand = *operand & !self.field | self.value;
    }

    pub fn holds_for(self, operand: i64) -> bool {
        operand & self.field == self.value
    }
}

/// Where the policy stands among the instruction's operands. LDS instructions have none.
pub fn position(instr: &Instr, encoding: Encoding, facts: &Facts) -> Option<usize> {
    let generation = facts.subtarget.generation();
    let is_immediate = |(index, operand): (usize, &Operand)| operand.imm().map(|_| index);
    let mut immediates = instr.operands.iter().enumerate().filter_map(is_immediate);
    // A direct load ends in a flag that says whether it is asynchronous, unless it always is.
    let is_direct = encoding.contains(Encoding::VALU) && !encoding.intersects(Encoding::ASYNC_CNT);
    if is_direct && instr.opcode.contains("_LOAD_") && Change::AsyncOperand.is_in(facts) {
        immediates.next_back();
    }
    if encoding.intersects(Encoding::IMAGE) {
        // It follows `dmask`, then `dim` from gfx10 on, then `unorm` except in gfx12's VIMAGE.
        let has_dim = generation >= Generation::Gfx10;
        let has_unorm = !encoding.contains(Encoding::VIMAGE);
        immediates.nth(1 + usize::from(has_dim) + usize::from(has_unorm))
    } else if encoding.intersects(Encoding::BUFFER) {
        // Loads and stores end in a swizzle flag; atomics and cache controls do not.
        immediates.nth_back(usize::from(
            instr.opcode.contains("_LOAD_") || instr.opcode.contains("_STORE_"),
        ))
    } else if encoding.intersects(Encoding::FLAT)
        || encoding.contains(Encoding::SMEM) && instr.result_count > 0
    {
        immediates.next_back()
    } else {
        None
    }
}
