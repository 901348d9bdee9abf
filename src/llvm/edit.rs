//! Turns the output of one of our passes into a script of edits for LLVM's live function.
//!
//! Handing MIR text back to LLVM loses state, so the function is changed in place: instructions
//! that the pass kept are moved, never rebuilt.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::syntax::mir::{Block, Bundling, Classes, Function, Instr, Operand, Reg, TextKind};

/// The script that `shim/edit.cpp` reads.
pub(super) fn script(before: &Function, after: &Function) -> Result<String, String> {
    let editor = Editor {
        instrs: before.instrs().collect(),
        blocks: before
            .blocks
            .iter()
            .map(|block| (block.number, block))
            .collect(),
        locations: before
            .instrs()
            .zip(0..)
            .filter_map(|(instr, id)| Some((instr.annotation("debug-location")?, id)))
            .collect(),
    };
    let first_new = Classes::of(before).first_unused;
    let defined = after.instrs().flat_map(Instr::defs);
    let new_registers: BTreeMap<_, _> = defined
        .filter_map(|operand| match operand.reg {
            Reg::Virtual(number) if number >= first_new => Some((number, operand.class?)),
            _ => None,
        })
        .collect();
    let mut new_blocks: Vec<_> = after.blocks.iter().map(|block| block.number).collect();
    new_blocks.retain(|number| !editor.blocks.contains_key(number));
    new_blocks.sort_unstable();
    let blocks = after
        .blocks
        .iter()
        .map(|block| editor.block(block))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(json!({ "new_registers": Vec::from_iter(new_registers), "new_blocks": new_blocks, "blocks": blocks })
        .to_string())
}

struct Editor<'a> {
    /// By id.
    instrs: Vec<&'a Instr>,
    blocks: FxHashMap<u32, &'a Block>,
    /// An instruction that has each debug location.
    locations: FxHashMap<&'a str, u32>,
}

impl Editor<'_> {
    fn block(&self, block: &Block) -> Result<Value, String> {
        let is_unchanged = self
            .blocks
            .get(&block.number)
            .is_some_and(|old| old.successors == block.successors);
        let successors = block.successors.iter().flatten();
        let successors: Vec<_> = successors
            .map(|next| json!({ "block": next.block, "probability": next.probability }))
            .collect();
        let instrs = block
            .instrs
            .iter()
            .map(|instr| self.instr(instr))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(
            json!({ "number": block.number, "successors": (!is_unchanged).then_some(successors), "instrs": instrs }),
        )
    }

    fn instr(&self, instr: &Instr) -> Result<Value, String> {
        let old_operands = instr
            .id
            .and_then(|id| self.instrs.get(id.0 as usize))
            .map_or(&[][..], |old| &old.operands);
        let changed = instr
            .operands
            .iter()
            .enumerate()
            .filter(|(index, operand)| old_operands.get(*index) != Some(operand));
        let operands: Option<Vec<_>> = changed.map(|(index, new)| operand(index, new)).collect();
        // The shim can change and add operands, but not remove them.
        let operands = match operands {
            Some(operands) if old_operands.len() <= instr.operands.len() => operands,
            _ => return Err(format!("cannot build `{instr}`")),
        };
        Ok(json!({
            "id": instr.id.map(|id| id.0),
            "opcode": instr.opcode,
            "operands": operands,
            "is_member": instr.bundling == Bundling::Member,
            "located_like": instr.annotation("debug-location").and_then(|location| self.locations.get(location)),
        }))
    }
}

fn operand(index: usize, operand: &Operand) -> Option<Value> {
    let mut value = match operand {
        Operand::Imm(value) => json!({ "imm": value }),
        Operand::Block(number) => json!({ "block": number }),
        Operand::Text(TextKind::SubRegIndex, name) => {
            json!({ "sub_index": name.strip_prefix("%subreg.")? })
        }
        Operand::Reg(register) => {
            let flags: Vec<_> = register.flags.iter_names().map(|(name, _)| name).collect();
            match register.reg {
                Reg::Virtual(number) => {
                    json!({ "virtual": number, "sub": register.sub, "flags": flags })
                }
                other => {
                    json!({ "physical": other.to_string().strip_prefix('$')?, "flags": flags })
                }
            }
        }
        _ => return None,
    };
    value["index"] = index.into();
    Some(value)
}
