//! gfx1250's `s_set_vgpr_msb`, which chooses among four banks of 256 VGPRs for each operand slot.

use super::{Instruction, Role, Value};
use crate::isa::{Class, Operation, Unit};

/// Two bits for each of three sources, and then two for the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Banks(pub u8);

const RESULT: u8 = 3;

impl Banks {
    /// Gives the VGPRs that assembly names their whole numbers. MIR has those already.
    pub fn apply(self, instruction: &mut Instruction) {
        if self == Banks::default() {
            return;
        }
        let (class, operation) = (instruction.class, instruction.opcode.operation);
        let mut addresses = 0;
        for operand in &mut instruction.operands {
            let slot = match (operand.role, class) {
                // The scales of a matrix product are always in the first bank.
                _ if operation == Operation::LoadScales => continue,
                (Role::Source(3..), _) => continue,
                (Role::Source(index), _) => index,
                (Role::Result, _) => RESULT,
                (Role::SecondResult, _) => 0,
                (Role::Address, _) => {
                    addresses += 1;
                    addresses - 1
                }
                (Role::Data(_), Class::Memory(Unit::Buffer | Unit::Image, _)) => RESULT,
                (Role::Data(index), _) => 1 + index,
                (Role::LdsAddress, _) if matches!(operation, Operation::CopyToLds(_)) => RESULT,
                (Role::LdsAddress, _) => 1,
                _ => continue,
            };
            if let Some(span) = operand.span() {
                operand.value = Value::Register(span.in_bank(self.0 >> (2 * slot.min(RESULT)) & 3));
            }
        }
        if let Some(partner) = &mut instruction.partner {
            self.apply(partner);
        }
    }
}

/// Follows the banks through assembly in layout order, which `agree` then holds against each jump.
#[derive(Default)]
pub(super) struct BankChanges {
    /// Each statement that sets the banks, and what it sets.
    changes: Vec<(usize, Banks)>,
}

impl BankChanges {
    /// Takes the next statement's instruction, and gives its VGPRs their whole numbers.
    pub fn follow(
        &mut self,
        index: usize,
        instruction: &mut Instruction,
    ) -> Result<(), &'static str> {
        if instruction.opcode.operation == Operation::SetBanks {
            let bits = instruction
                .constant()
                .ok_or("sets banks that cannot be worked out")?;
            self.changes.push((index, Banks(bits as u8)));
        } else if let Some((_, banks)) = self.changes.last() {
            banks.apply(instruction);
        }
        Ok(())
    }

    pub fn are_switched(&self) -> bool {
        self.changes
            .iter()
            .any(|(_, banks)| *banks != Banks::default())
    }

    /// Whether the code at `target` expects the banks that `jump` leaves.
    pub fn agree(&self, jump: usize, target: usize) -> bool {
        // A target that sets the banks at once expects nothing.
        let sets_its_own = self
            .changes
            .binary_search_by_key(&(target + 1), |(at, _)| *at)
            .is_ok();
        sets_its_own || self.before(jump) == self.before(target)
    }

    fn before(&self, index: usize) -> Banks {
        let earlier = &self.changes[..self.changes.partition_point(|(at, _)| *at < index)];
        earlier.last().map_or(Banks::default(), |(_, banks)| *banks)
    }
}
