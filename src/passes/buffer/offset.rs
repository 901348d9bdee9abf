//! The split of a byte offset between the `voffset` register and the immediate field.
//!
//! No part ever moves to `soffset`, which the bounds check and the swizzle treat differently.

use super::registers::{Registers, Typed};
use crate::gpu::Generation;

#[derive(Clone, Copy, Debug)]
pub struct OffsetRules {
    /// All ones.
    pub max_immediate: u32,
    /// The hardware adds the register and the immediate in 32 bits, as IR's `add` does.
    pub sum_wraps: bool,
}

impl OffsetRules {
    pub fn of(generation: Generation) -> OffsetRules {
        // gfx12's field has 24 bits, but must not be negative.
        let bits = if generation >= Generation::Gfx12 {
            23
        } else {
            12
        };
        OffsetRules {
            max_immediate: (1 << bits) - 1,
            sum_wraps: generation < Generation::Gfx1250,
        }
    }
}

/// The register holds `variable + constant`; with neither, there is no register.
pub struct Split {
    pub variable: Option<Typed>,
    pub constant: u32,
    pub immediate: u32,
}

pub fn split(offset: Typed, registers: &Registers, rules: OffsetRules) -> Split {
    let (variable, total) = match (
        registers.constant(offset),
        displaced(offset, registers, rules),
    ) {
        (Some(total), _) => (None, total),
        (None, Some((base, total))) => (Some(base), total),
        (None, None) => (Some(offset), 0),
    };
    // A round remainder lets neighbouring accesses share a register. A negative one would be out
    // of bounds before the immediate is added.
    let immediate = if total.cast_signed() < 0 {
        0
    } else {
        total & rules.max_immediate
    };
    Split {
        variable,
        constant: total - immediate,
        immediate,
    }
}

/// Reads `offset` as a register plus a constant, if the hardware's sum would be the same.
fn displaced(offset: Typed, registers: &Registers, rules: OffsetRules) -> Option<(Typed, u32)> {
    let sum = registers.definition(offset)?;
    let is_sum = match sum.opcode {
        "G_ADD" => rules.sum_wraps || sum.flags.contains(&"nuw"),
        "G_OR" => sum.flags.contains(&"disjoint"),
        _ => false,
    };
    let [_, left, right] = &sum.operands[..] else {
        return None;
    };
    if !is_sum {
        return None;
    }
    let constant = registers.constant(registers.typed(right)?)?;
    Some((registers.typed(left)?, constant))
}
