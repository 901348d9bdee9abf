//! Pairs of selected vector instructions that one instruction could replace.

use rustc_hash::FxHashMap;

use super::pairs::{Simple, opcodes_for};
use crate::gpu::Subtarget;
use crate::passes::compare::legality::{arrives_with, is_inline_constant, source_fault};
use crate::passes::compare::selected::{base_name, explicit_sources};
use crate::syntax::mir::{Classes, Function, Instr, Operand, Reg};

pub struct Unfused<'a> {
    pub inner: &'a Instr,
    pub outer: &'a Instr,
    pub opcode: &'static str,
}

/// The operation and its sources, with the amount of a shift last.
fn operation(instr: &Instr) -> Option<(Simple, [&Operand; 2])> {
    let kind = match base_name(instr.opcode) {
        "V_ADD_U32" => Simple::Add,
        "V_LSHLREV_B32" => Simple::Shl,
        "V_AND_B32" => Simple::And,
        "V_OR_B32" => Simple::Or,
        "V_XOR_B32" => Simple::Xor,
        _ => return None,
    };
    let [a, b, modifiers @ ..] = explicit_sources(instr) else {
        return None;
    };
    // With a clamp or DPP it is another operation.
    if instr.opcode.ends_with("_dpp") || modifiers.iter().any(|modifier| modifier.imm() != Some(0))
    {
        return None;
    }
    Some((kind, if kind == Simple::Shl { [b, a] } else { [a, b] }))
}

/// Only pairs within one block count, since the two must run on the same lanes and as often.
pub fn find<'a>(
    function: &'a Function,
    classes: &Classes,
    subtarget: &Subtarget,
) -> Vec<Unfused<'a>> {
    let mut use_counts: FxHashMap<Reg, u32> = FxHashMap::default();
    let mut constants = FxHashMap::default();
    for instr in function.instrs().filter(|instr| !instr.is_debug()) {
        for used in instr.uses() {
            *use_counts.entry(used.reg).or_default() += 1;
        }
        if let ("S_MOV_B32", [Operand::Reg(result), constant @ Operand::Imm(value)]) =
            (instr.opcode, &instr.operands[..])
        {
            constants.extend(is_inline_constant(*value).then_some((result.reg, constant)));
        }
    }
    let folded = |operand: &'a Operand| {
        operand
            .reg()
            .and_then(|used| constants.get(&used.reg).copied())
            .unwrap_or(operand)
    };
    let mut pairs = Vec::new();
    for block in &function.blocks {
        let mut single_use = FxHashMap::default();
        for (outer, (outer_kind, [left, right])) in block
            .instrs
            .iter()
            .filter_map(|instr| Some((instr, operation(instr)?)))
        {
            let mut orders = [(left, right), (right, left)]
                .into_iter()
                .take(if outer_kind == Simple::Shl { 1 } else { 2 });
            let pair = orders.find_map(|(inner, other)| {
                let inner = *single_use.get(&inner.reg()?.reg)?;
                let (inner_kind, [a, b]) = operation(inner)?;
                let opcode = opcodes_for(outer_kind, inner_kind)
                    .find(|opcode| arrives_with(opcode, subtarget).is_none())?;
                source_fault(&[a, b, other].map(folded), classes, subtarget)
                    .is_none()
                    .then_some(Unfused {
                        inner,
                        outer,
                        opcode,
                    })
            });
            let result = outer
                .defs()
                .next()
                .filter(|result| pair.is_none() && use_counts.get(&result.reg) == Some(&1));
            single_use.extend(result.map(|result| (result.reg, outer)));
            pairs.extend(pair);
        }
    }
    pairs
}
