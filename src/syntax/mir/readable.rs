//! Instructions as people want to read them in a report.

use super::{Instr, Operand, Reg, RegOperand};
use crate::gpu::{Generation, Register};

impl Instr {
    /// Close to assembly: waits decoded, registers short, and no flags, implicit or memory operands.
    pub fn readable(&self, generation: Generation) -> String {
        if let Some((opcode, immediate)) = self.as_wait() {
            let soft = if self.opcode.ends_with("_soft") {
                " (soft)"
            } else {
                ""
            };
            return opcode.to_assembly(generation, immediate) + soft;
        }
        let shown = |operand: &Operand| match operand {
            Operand::Reg(reg) if reg.is_implicit() => None,
            Operand::CommentedImm(..) | Operand::NamedImm(..) => None,
            Operand::Reg(reg) => Some(reg.readable()),
            other => Some(other.to_string()),
        };
        let operands: Vec<_> = self.operands.iter().filter_map(shown).collect();
        format!(
            "{} {}",
            self.opcode.to_ascii_lowercase(),
            operands.join(", ")
        )
        .trim_end()
        .to_owned()
    }
}

impl RegOperand {
    fn readable(&self) -> String {
        match (self.reg, self.sub) {
            (Reg::Physical(Register::Range(range)), _) => range.to_string(),
            (Reg::Physical(Register::Special(name)), _) => name.to_owned(),
            (reg, Some(sub)) => format!("{reg}.{sub}"),
            (reg, None) => reg.to_string(),
        }
    }
}
