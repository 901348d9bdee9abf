//! The machine instructions that selection makes of integer arithmetic and data movement.

use super::arithmetic::{Alu, MAX_SOURCES};
use super::{Bits, Machine, Value, constant_bits, subregister};
use crate::gpu::Generation;
use crate::passes::compare::selected::{base_name, explicit_sources};
use crate::syntax::mir::{Instr, Operand, Reg, RegOperand};

const MOVES: [&str; 9] = [
    "COPY",
    "WQM",
    "SOFT_WQM",
    "STRICT_WWM",
    "SI_INIT_M0",
    "AV_MOV_B64_IMM_PSEUDO",
    "V_ACCVGPR_WRITE_B32",
    "V_READFIRSTLANE_B32",
    "V_READLANE_B32",
];

/// `None` if the instruction is not modelled. A lane mask is all ones or all zeros.
pub fn evaluate(machine: &Machine, instr: &Instr, sources: &[Operand]) -> Option<Vec<Value>> {
    let name = base_name(instr.opcode);
    let source = |index: usize| sources.get(index).map(|operand| machine.read(operand));
    let place = |operand: &Operand| match operand {
        Operand::Text(_, text) => text.strip_prefix("%subreg.").map(subregister),
        _ => None,
    };
    let result = match name {
        _ if MOVES.contains(&name) => source(0)?,
        "REG_SEQUENCE" | "INSERT_SUBREG" => {
            let (base, parts) = sources.split_at_checked(usize::from(name == "INSERT_SUBREG"))?;
            let mut whole = base
                .first()
                .map(|base| machine.read(base))
                .unwrap_or_default();
            for pair in parts.chunks_exact(2) {
                let (offset, width) = place(&pair[1])?;
                whole.insert(offset, width, &machine.read(&pair[0]));
            }
            whole
        }
        _ if name.starts_with("S_LOAD_DWORD") && name.contains("_IMM") => {
            let unit = if machine.generation() <= Generation::Gfx7 {
                4
            } else {
                1
            };
            let base = source(0)?.get(0, 32);
            let value = base
                .value
                .wrapping_add_signed(sources.get(1)?.imm()?.wrapping_mul(unit));
            machine
                .trial
                .constant_memory(Bits { value, ..base }, constant_bits(instr)?)
        }
        _ if name.contains("_D16") && instr.result_count == 1 => half_load(machine, instr)?,
        _ => return arithmetic(machine, instr),
    };
    Some(vec![result])
}

/// A load into half a register, whose last source gives the other half.
fn half_load(machine: &Machine, instr: &Instr) -> Option<Value> {
    let kept = explicit_sources(instr)
        .last()
        .filter(|operand| operand.reg().is_some())?;
    let mut whole = machine.read(kept);
    whole.insert(
        if instr.opcode.contains("_D16_HI") {
            16
        } else {
            0
        },
        16,
        &machine.unmodelled_result(instr),
    );
    Some(whole)
}

/// The result, if there is one, and then the flag or lane mask.
fn arithmetic(machine: &Machine, instr: &Instr) -> Option<Vec<Value>> {
    let name = base_name(instr.opcode);
    // These forms could pick halves of registers, but do not while their modifiers are zero.
    let with_halves = ["_opsel", "_fake16", "_t16"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .filter(|name| *name == "V_ALIGNBIT_B32");
    let alu = Alu::named(with_halves.unwrap_or(name))?;
    let has_modifiers = name != instr.opcode
        && !instr.opcode.ends_with("_e32")
        && (with_halves.is_some() || name == "V_CNDMASK_B32");
    let implicit_flag = instr
        .operands
        .iter()
        .find(|operand| operand.reg().is_some_and(is_flag_source));
    let mut rest = explicit_sources(instr).iter();
    let (mut values, mut is_exact) = ([0; MAX_SOURCES], true);
    for (index, value) in values.iter_mut().enumerate().take(alu.source_count) {
        let is_flag = alu.takes_flag && index + 1 == alu.source_count;
        if has_modifiers && !is_flag && rest.next()?.imm()? != 0 {
            return None;
        }
        let operand = match rest.next() {
            None if is_flag => implicit_flag,
            explicit => explicit,
        };
        let bits = machine.read(operand?).get(0, 64);
        *value = bits.value;
        is_exact &= bits.is_exact(64);
    }
    // A clamp or an output modifier is not modelled.
    if rest.any(|operand| operand.imm() != Some(0)) {
        return None;
    }
    let (result, flag) = alu.apply(values);
    let results = (alu.result_words > 0)
        .then_some(result)
        .into_iter()
        .chain([if flag { u64::MAX } else { 0 }]);
    Some(
        results
            .map(|value| Bits::new(value, is_exact).into())
            .collect(),
    )
}

fn is_flag_source(operand: &RegOperand) -> bool {
    operand.is_implicit()
        && !operand.is_def()
        && ["scc", "vcc", "vcc_lo"]
            .map(Reg::special)
            .contains(&operand.reg)
}
