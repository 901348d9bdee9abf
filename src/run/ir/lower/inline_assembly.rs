//! Lowers inline assembly, as far as its effects are plain from its text.

use super::{Builder, Result};
use crate::isa::{Class, Opcode, Operation};
use crate::run::ir::routine::{Op, Slots};
use crate::syntax::ir::{Instruction, Type, unescape};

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
            let Some(meaning) = Opcode::named(mnemonic, self.target.gpu) else {
                return unsupported();
            };
            let opcode = meaning.opcode;
            let sets_first_output = opcode.slots().first().is_some_and(|slot| slot.is_result())
                && words.next() == Some("$0,")
                && instruction.ty != Type::Void;
            match (opcode.operation, opcode.class) {
                (Operation::Barrier | Operation::WaitBarrier, _) => {
                    self.effect(Op::GroupBarrier, &[])?;
                }
                (Operation::Move | Operation::Load | Operation::LoadPair, _)
                    if sets_first_output =>
                {
                    writes_outputs = true
                }
                (
                    Operation::Nothing
                    | Operation::Hint
                    | Operation::SetPriority
                    | Operation::SignalBarrier,
                    _,
                )
                | (_, Class::Nop | Class::Wait) => {}
                _ => return unsupported(),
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
