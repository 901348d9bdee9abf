//! Comparison before register allocation: up to the numbers of virtual registers and blocks.

use rustc_hash::FxHashMap;
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use crate::finding::{DiffLine, Side};
use crate::syntax::mir::{Block, Instr, Operand, Reg, RegFlags};

/// A stretch of code as lines of text, with virtual registers and blocks numbered in order of
/// appearance. Equal listings are the same code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Listing(Vec<String>);

#[derive(Default)]
struct Numbering {
    registers: FxHashMap<Reg, u32>,
    blocks: FxHashMap<u32, u32>,
}

impl Numbering {
    fn register(&mut self, reg: Reg) -> Reg {
        let next = self.registers.len() as u32;
        match reg {
            Reg::Virtual(_) | Reg::Named(_) => {
                Reg::Virtual(*self.registers.entry(reg).or_insert(next))
            }
            Reg::None | Reg::Physical(_) => reg,
        }
    }

    fn block(&mut self, number: u32) -> u32 {
        let next = self.blocks.len() as u32;
        *self.blocks.entry(number).or_insert(next)
    }

    /// Debug locations, generic types, `killed` and the sign of a 32-bit constant change no code,
    /// and are left out.
    fn instr(&mut self, instr: &Instr) -> Instr {
        let mut renamed = Instr {
            annotations: Vec::new(),
            ..instr.clone()
        };
        for operand in renamed.operands_mut() {
            match operand {
                Operand::Reg(operand) => {
                    (operand.reg, operand.ty) = (self.register(operand.reg), None);
                    operand.flags -= RegFlags::KILLED;
                }
                Operand::Imm(value) if instr.opcode == "S_MOV_B32" => *value &= 0xffff_ffff,
                Operand::Block(number) => *number = self.block(*number),
                _ => {}
            }
        }
        renamed
    }
}

impl Listing {
    /// `shared` are the registers that tie the code to its surroundings. They are numbered first, so
    /// that two listings are equal only if they use them alike.
    pub fn of(blocks: &[Block], shared: &[Reg]) -> Listing {
        let mut numbering = Numbering::default();
        for reg in shared {
            numbering.register(*reg);
        }
        let mut lines = Vec::new();
        for block in blocks {
            lines.push(format!("bb.{}:", numbering.block(block.number)));
            lines.extend(
                block
                    .instrs
                    .iter()
                    .map(|instr| format!("  {}", numbering.instr(instr))),
            );
            for successor in block.successors.iter().flatten() {
                lines.push(format!(
                    "  ; may go to bb.{}",
                    numbering.block(successor.block)
                ));
            }
        }
        Listing(lines)
    }

    pub fn diff(&self, llvm: &Listing) -> Vec<DiffLine> {
        let edits = capture_diff_slices(Algorithm::Myers, &self.0, &llvm.0);
        let changes = edits
            .iter()
            .flat_map(|edit| edit.iter_changes(&self.0, &llvm.0));
        let side = |tag| match tag {
            ChangeTag::Equal => Side::Both,
            ChangeTag::Delete => Side::Wavediff,
            ChangeTag::Insert => Side::Llvm,
        };
        changes
            .map(|change| DiffLine {
                side: side(change.tag()),
                text: change.value(),
            })
            .collect()
    }
}
