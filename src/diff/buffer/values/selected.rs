//! The machine instructions that selection makes of integer arithmetic and data movement.

use super::generic::holds;
use super::{Bits, Machine, Value, constant_bits, mask, signed, subregister};
use crate::mir::{Instr, Operand};
use crate::target::{Generation, Register};

const MOVES: [&str; 16] = [
    "COPY",
    "WQM",
    "SOFT_WQM",
    "STRICT_WWM",
    "SI_INIT_M0",
    "S_MOV_B32",
    "S_MOV_B64",
    "S_MOV_B64_IMM_PSEUDO",
    "V_MOV_B32",
    "V_MOV_B64",
    "V_MOV_B64_PSEUDO",
    "AV_MOV_B32_IMM_PSEUDO",
    "AV_MOV_B64_IMM_PSEUDO",
    "V_ACCVGPR_WRITE_B32",
    "V_READFIRSTLANE_B32",
    "V_READLANE_B32",
];

/// `None` if the instruction is not modelled. A lane mask is all ones or all zeros.
pub fn evaluate(machine: &Machine, instr: &Instr, sources: &[Operand]) -> Option<Vec<Value>> {
    let name = instr.opcode.trim_end_matches("_e32").trim_end_matches("_e64");
    let source = |index: usize| sources.get(index).map(|operand| machine.read(operand));
    let place = |operand: &Operand| match operand {
        Operand::Text(_, text) => text.strip_prefix("%subreg.").map(subregister),
        _ => None,
    };
    let choose = |condition: Value, if_clear, if_set| {
        let condition = condition.get(0, 1);
        Some(source(if condition.value == 1 { if_set } else { if_clear })?.exact_if(condition.is_exact(1)))
    };
    let result = match name {
        _ if MOVES.contains(&name) => source(0)?,
        "REG_SEQUENCE" | "INSERT_SUBREG" => {
            let (base, parts) = sources.split_at_checked(usize::from(name == "INSERT_SUBREG"))?;
            let mut whole = base.first().map(|base| machine.read(base)).unwrap_or_default();
            for pair in parts.chunks_exact(2) {
                let (offset, width) = place(&pair[1])?;
                whole.insert(offset, width, &machine.read(&pair[0]));
            }
            whole
        }
        "S_CSELECT_B32" | "S_CSELECT_B64" => choose(machine.physical(Register::Special("scc")), 1, 0)?,
        // A modifier comes before each source, and flips or clears a sign.
        "V_CNDMASK_B32" if sources.first()?.imm()? == 0 && sources.get(2)?.imm()? == 0 => {
            choose(source(4)?, 1, 3)?
        }
        _ if name.starts_with("S_LOAD_DWORD") && name.contains("_IMM") => {
            let unit = if machine.generation() <= Generation::Gfx7 { 4 } else { 1 };
            let base = source(0)?.get(0, 32);
            let value = base.value.wrapping_add_signed(sources.get(1)?.imm()?.wrapping_mul(unit));
            machine.trial.constant_memory(Bits { value, ..base }, constant_bits(instr)?)
        }
        _ => arithmetic(machine, name, sources)?,
    };
    Some(vec![result])
}

fn arithmetic(machine: &Machine, name: &str, sources: &[Operand]) -> Option<Value> {
    let (unit, operation) = name.split_once('_').filter(|(unit, _)| matches!(*unit, "S" | "V"))?;
    let explicit: Vec<_> =
        sources.iter().filter(|operand| !operand.reg().is_some_and(|reg| reg.is_implicit())).collect();
    let width = if operation.ends_with("64") || operation.ends_with("64_PSEUDO") { 64 } else { 32 };
    let mut reader = Reader { machine, sources: &explicit, is_exact: true, taken: 0 };
    let (value, width) = match operation.strip_prefix("CMP_").and_then(|rest| rest.split_once('_')) {
        Some((relation, ty @ ("U32" | "I32" | "U64" | "I64"))) => {
            let (a, b) = (reader.take(width)?, reader.take(width)?);
            let order = if ty.starts_with('I') { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
            (if holds(relation, order)? { u64::MAX } else { 0 }, 64)
        }
        Some(_) => return None,
        None if unit == "V" && operation.starts_with("MAD_") && operation.contains("64_") => {
            let (a, b, c) = (reader.take(32)?, reader.take(32)?, reader.take(64)?);
            let product = if operation.contains("I64") {
                (signed(a, 32) * signed(b, 32)).cast_unsigned()
            } else {
                a * b
            };
            (product.wrapping_add(c), 64)
        }
        None => (compute(operation, &mut reader, width)?, width),
    };
    // What is left is a clamp or another modifier.
    let is_plain = explicit.iter().skip(reader.taken).all(|operand| operand.imm() == Some(0));
    is_plain.then(|| Value::of(Bits::new(value, reader.is_exact), width))
}

/// Takes an instruction's sources in turn, and notes whether all were exact.
struct Reader<'a> {
    machine: &'a Machine<'a>,
    sources: &'a [&'a Operand],
    is_exact: bool,
    taken: usize,
}

impl Reader<'_> {
    fn take(&mut self, width: u32) -> Option<u64> {
        let bits = self.machine.read(self.sources.get(self.taken)?).get(0, width);
        self.taken += 1;
        self.is_exact &= bits.is_exact(width);
        Some(bits.value)
    }
}

/// The scalar and the vector unit share most names, less their first letter.
fn compute(operation: &str, sources: &mut Reader, width: u32) -> Option<u64> {
    let amount = |sources: &mut Reader| Some(sources.take(32)? % u64::from(width));
    let (stem, ty) = operation.trim_end_matches("_PSEUDO").rsplit_once('_')?;
    if !matches!(ty, "B32" | "U32" | "I32" | "B64" | "U64" | "I64" | "U24" | "I24" | "I8" | "I16" | "B16") {
        return None;
    }
    let number =
        |value| if ty.starts_with('I') { i128::from(signed(value, width)) } else { i128::from(value) };
    let low_24 = |value| if ty == "I24" { signed(value, 24) } else { (value & mask(24)).cast_signed() };
    if let Some(shift) = stem.strip_suffix("REV").filter(|shift| shift.contains("SH") && !ty.ends_with("16"))
    {
        let (amount, value) = (amount(sources)?, sources.take(width)?);
        return Some(if shift == "LSHL" { value << amount } else { (number(value) >> amount) as u64 });
    }
    let a = sources.take(width)?;
    let mut next = || sources.take(width);
    Some(match (stem, ty) {
        ("SEXT_I32", "I8") => signed(a, 8).cast_unsigned(),
        ("SEXT_I32", "I16") => signed(a, 16).cast_unsigned(),
        ("PACK_LL_B32", _) => a & mask(16) | next()? << 16,
        (_, "I8" | "I16" | "B16") => return None,
        ("NOT", _) => !a,
        ("ABS", _) => number(a).unsigned_abs() as u64,
        ("ADD" | "ADD_CO", _) => a.wrapping_add(next()?),
        ("SUB" | "SUB_CO", _) => a.wrapping_sub(next()?),
        ("SUBREV" | "SUBREV_CO", _) => next()?.wrapping_sub(a),
        ("MUL" | "MUL_LO", _) => a.wrapping_mul(next()?),
        ("MUL_HI", _) => (number(a).wrapping_mul(number(next()?)) >> 32) as u64,
        ("MUL_U32" | "MUL_I32", "U24" | "I24") => (low_24(a) * low_24(next()?)).cast_unsigned(),
        ("MAD_U32" | "MAD_I32", "U24" | "I24") => {
            (low_24(a) * low_24(next()?)).cast_unsigned().wrapping_add(next()?)
        }
        ("MAD", "U32") => (a * next()?).wrapping_add(next()?),
        ("AND", _) => a & next()?,
        ("OR", _) => a | next()?,
        ("XOR", _) => a ^ next()?,
        ("XNOR", _) => !(a ^ next()?),
        ("ANDN2", _) => a & !next()?,
        ("ORN2", _) => a | !next()?,
        ("MIN", _) => number(a).min(number(next()?)) as u64,
        ("MAX", _) => number(a).max(number(next()?)) as u64,
        ("LSHL", _) => a << amount(sources)?,
        ("LSHR" | "ASHR", _) => (number(a) >> amount(sources)?) as u64,
        ("LSHL1_ADD" | "LSHL2_ADD" | "LSHL3_ADD" | "LSHL4_ADD", _) => {
            (a << (stem.as_bytes()[4] - b'0')) + next()?
        }
        (_, "B32" | "U32" | "I32") => combined(stem, ty == "I32", a, sources)?,
        _ => return None,
    })
}

/// The 32-bit instructions that do several steps in one.
fn combined(stem: &str, is_signed: bool, a: u64, sources: &mut Reader) -> Option<u64> {
    let b = sources.take(32)?;
    let field = |offset: u64, width: u64| match (is_signed, width as u32) {
        (_, 0) => 0,
        (true, width) => signed((signed(a, 32) >> (offset % 32)).cast_unsigned(), width).cast_unsigned(),
        (false, width) => a >> (offset % 32) & mask(width),
    };
    if stem == "BFE" && sources.sources.len() == 2 {
        return Some(field(b, (b >> 16 & 0x7f).min(32)));
    }
    let c = sources.take(32)?;
    Some(match stem {
        "ADD3" => a + b + c,
        "LSHL_ADD" => (a << (b % 32)) + c,
        "ADD_LSHL" => (a + b) << (c % 32),
        "LSHL_OR" => a << (b % 32) | c,
        "AND_OR" => a & b | c,
        "OR3" => a | b | c,
        "XOR3" => a ^ b ^ c,
        "XAD" => (a ^ b) + c,
        "BFE" => field(b, c % 32),
        "BFI" => a & b | !a & c,
        "ALIGNBIT" => (a << 32 | b) >> (c % 32),
        "PERM" => {
            let byte = |selector| match selector {
                0..8 => Some((a << 32 | b) >> (selector * 8) & 0xff),
                12 => Some(0),
                _ => (selector > 12).then_some(0xff),
            };
            [0, 8, 16, 24]
                .into_iter()
                .map(|shift| Some(byte(c >> shift & 0xff)? << shift))
                .sum::<Option<_>>()?
        }
        "BITOP3" => {
            let table = sources.take(8)?;
            let row = |bit: u64| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
            (0..32).map(|bit| (table >> row(bit) & 1) << bit).sum()
        }
        _ => return None,
    })
}
