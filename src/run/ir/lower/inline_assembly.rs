//! Lowers inline assembly, as far as its effects are plain from its text.

use super::memory::address_space;
use super::{Builder, Result};
use crate::isa::{Class, Opcode, Operation, Unit};
use crate::run::ir::addresses::{FLAT, GLOBAL};
use crate::run::ir::layout;
use crate::run::ir::routine::{Op, Slots};
use crate::syntax::ir::{Instruction, Operand, Type, unescape};

impl Builder<'_, '_> {
    /// The pointer, if the text is one global or flat load of the whole result through it.
    fn pointer_of_plain_load<'i, 'a>(
        &self,
        text: &str,
        instruction: &'i Instruction<'a>,
    ) -> Option<&'i Operand<'a>> {
        let (mnemonic, operands) = text.trim().split_once(' ')?;
        let opcode = Opcode::named(mnemonic, self.target.gpu)?.opcode;
        let expected = match (opcode.operation, opcode.class) {
            (Operation::Load, Class::Memory(Unit::Global, _)) => "$0, $1, off",
            (Operation::Load, Class::Memory(Unit::Flat, _)) => "$0, $1",
            _ => return None,
        };
        let [pointer] = &instruction.operands[..] else {
            return None;
        };
        let bits = u64::from(opcode.slots().first()?.ty.total_bits());
        let is_plain = operands.trim() == expected
            && bits >= 32
            && instruction.ty.primitive().is_some()
            && bits == 8 * layout::store_size(&instruction.ty)
            && matches!(address_space(&pointer.ty), Ok(FLAT | GLOBAL));
        is_plain.then_some(pointer)
    }

    /// An output keeps the value of the input that is tied to it, unless the text may write it.
    pub fn inline_assembly(
        &mut self,
        text: &str,
        constraints: &str,
        instruction: &Instruction,
    ) -> Result<Slots> {
        let unsupported = || Err("inline assembly with effects".into());
        if let Some(pointer) = self.pointer_of_plain_load(text, instruction) {
            let place = self.place(pointer, &instruction.ty, Some(4))?;
            return Ok(self.load_from(place));
        }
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
