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
