//! The machine instructions that selection makes of integer arithmetic and data movement.

use super::{Bits, Machine, Value, constant_bits, subregister};
use crate::gpu::Generation;
use crate::syntax::mir::{Instr, Operand};
use crate::verify::lanes::decode::{base_name, decode, explicit_sources};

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
    // Generic floating point is not modelled either, and the two sides must guess alike.
    let decoded =
        decode(instr, explicit_sources(instr)).filter(|decoded| !decoded.alu.is_float())?;
    let (mut values, mut is_exact) = ([0; 4], true);
    for (value, source) in values.iter_mut().zip(&decoded.sources) {
        let bits = machine.read(source.operand).get(0, 64);
        *value = source.modify(bits.value);
        is_exact &= bits.is_exact(64);
    }
    let (result, flag) = decoded.alu.apply(values);
    let results =
        decoded
            .result
            .map(|_| result)
            .into_iter()
            .chain([if flag { u64::MAX } else { 0 }]);
    Some(
        results
            .map(|value| Bits::new(value, is_exact).into())
            .collect(),
    )
}
