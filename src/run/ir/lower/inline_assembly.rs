//! Lowers inline assembly, as far as its effects are plain from its text.

use super::{Builder, Result};
use crate::run::ir::routine::{Op, Slots};
use crate::syntax::ir::{Instruction, Type, unescape};

/// These change no register and no memory.
const IDLE: [&str; 6] = [
    "s_nop",
    "v_nop",
    "s_wait",
    "s_sleep",
    "s_setprio",
    "s_barrier_signal",
];
const BARRIERS: [&str; 2] = ["s_barrier", "s_barrier_wait"];
/// These change only their first operand.
const PRODUCERS: [&str; 7] = [
    "s_mov_b",
    "v_mov_b",
    "s_load_",
    "global_load_",
    "flat_load_",
    "ds_read",
    "ds_load_",
];

impl Builder<'_, '_> {
    /// An output keeps the value of the input that is tied to it, unless the text may write it.
    pub fn inline_assembly(
        &mut self,
        text: &str,
        constraints: &str,
        instruction: &Instruction,
    ) -> Result<Slots> {
        let unsupported = || Err("inline assembly with effects".into());
        let mut writes_outputs = false;
        for line in unescape(text).lines() {
            let mut words = line.split(';').next().unwrap_or("").split_whitespace();
            let Some(mnemonic) = words.next() else {
                continue;
            };
            let is_among =
                |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
            if BARRIERS.contains(&mnemonic) {
                self.effect(Op::GroupBarrier, &[])?;
            } else if is_among(&PRODUCERS)
                && words.next() == Some("$0,")
                && instruction.ty != Type::Void
            {
                writes_outputs = true;
            } else if !is_among(&IDLE) {
                return unsupported();
            }
        }
        // A clobber of these would be undefined, and `*` marks an operand in memory.
        if ["{exec", "{s32}", "{s33}", "{mode}", "*"]
            .iter()
            .any(|word| constraints.contains(word))
        {
            return unsupported();
        }

        let inputs = constraints
            .split(',')
            .filter(|constraint| !constraint.starts_with(['=', '~']));
        let outputs = match &instruction.ty {
            Type::Struct { fields, .. } => &fields[..],
            single => std::slice::from_ref(single),
        };
        let mut slots = Slots::new();
        for (position, ty) in outputs.iter().enumerate() {
            let mut inputs = inputs.clone().zip(&instruction.operands);
            match inputs.find(|(constraint, _)| constraint.parse() == Ok(position)) {
                Some((_, tied)) if !writes_outputs && tied.ty == *ty => {
                    slots.extend(self.operand(tied)?)
                }
                _ => slots.extend(self.unknown(ty)),
            }
        }
        Ok(slots)
    }
}
