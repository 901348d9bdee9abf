//! The integer and data-moving instructions of generic MIR.

use super::{Bits, Machine, Value, constant_bits, low_bits, sign_extend};
use crate::passes::buffer::Shape;
use crate::syntax::mir::{Instr, Operand};

/// `None` if the instruction is not modelled.
pub fn evaluate(machine: &Machine, instr: &Instr, sources: &[Operand]) -> Option<Vec<Value>> {
    let shape = Shape::of(instr.operands.first()?.reg()?.ty?)?;
    let source = |index: usize| sources.get(index).map(|operand| machine.read(operand));
    let element = |index: usize, shape: Shape| {
        let number = source(index)?.get(0, 32);
        (number.is_exact(32) && number.value < shape.lanes.into())
            .then(|| number.value as u32 * shape.element_bits)
    };
    let result = match instr.opcode {
        "G_CONSTANT" | "G_BITCAST" | "G_FREEZE" | "G_CONSTANT_FOLD_BARRIER" => source(0)?,
        // A random argument would break the promise, which LLVM relies on.
        "G_ASSERT_ZEXT" | "G_ASSERT_SEXT" | "G_ASSERT_ALIGN" => machine.trial.anonymous_input(),
        "G_UNMERGE_VALUES" => {
            let whole = source(0)?;
            let part = |index| whole.slice(index * shape.bits(), shape.bits());
            return Some((0..instr.result_count as u32).map(part).collect());
        }
        "G_MERGE_VALUES" | "G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC" | "G_CONCAT_VECTORS" => {
            let (mut whole, width) = (
                Value::default(),
                shape.bits().checked_div(sources.len() as u32)?,
            );
            for (index, part) in (0..).zip(sources) {
                whole.insert(index * width, width, &machine.read(part));
            }
            whole
        }
        "G_EXTRACT_VECTOR_ELT" => {
            source(0)?.slice(element(1, machine.shape(sources.first()?)?)?, shape.bits())
        }
        "G_INSERT_VECTOR_ELT" => {
            let mut vector = source(0)?;
            vector.insert(element(2, shape)?, shape.element_bits, &source(1)?);
            vector
        }
        "G_SHUFFLE_VECTOR" => shuffle(machine, sources, shape)?,
        "G_LOAD" => machine
            .trial
            .constant_memory(source(0)?.get(0, 32), constant_bits(instr)?),
        "G_SELECT" if machine.shape(sources.first()?)?.lanes == 1 => {
            let condition = source(0)?.get(0, 1);
            source(if condition.value == 1 { 1 } else { 2 })?.exact_if(condition.is_exact(1))
        }
        "G_TRUNC" | "G_ANYEXT" if shape.lanes == 1 && instr.flags.is_empty() => source(0)?,
        opcode if opcode.starts_with("G_INTRINSIC") => intrinsic(machine, sources)?,
        _ => by_element(machine, instr, sources, shape)?,
    };
    Some(vec![result])
}

fn intrinsic(machine: &Machine, sources: &[Operand]) -> Option<Value> {
    let (Operand::Intrinsic(name), arguments) = sources.split_first()? else {
        return None;
    };
    Some(match name.strip_prefix("llvm.amdgcn.")? {
        "readfirstlane" | "readlane" | "wqm" | "softwqm" | "strict.wwm" => {
            machine.read(arguments.first()?)
        }
        "ballot" => {
            let vote = machine.read(arguments.first()?).get(0, 1);
            Bits::new(vote.value * machine.all_lanes(), vote.is_exact(1)).into()
        }
        "workitem.id.x" => machine.trial.work_item(machine.setting.may_be_alone),
        "workitem.id.y"
        | "workitem.id.z"
        | "workgroup.id.x"
        | "workgroup.id.y"
        | "workgroup.id.z"
        | "kernarg.segment.ptr" => Bits::exactly(0).into(),
        _ => return None,
    })
}

fn shuffle(machine: &Machine, sources: &[Operand], shape: Shape) -> Option<Value> {
    let [left, right, Operand::Text(_, picks)] = sources else {
        return None;
    };
    let (lanes, width) = (machine.shape(left)?.lanes, shape.element_bits);
    let inputs = [machine.read(left), machine.read(right)];
    let mut result = Value::default();
    for (lane, pick) in (0..shape.lanes).zip(
        picks
            .strip_prefix("shufflemask(")?
            .trim_end_matches(')')
            .split(", "),
    ) {
        if let Ok(pick) = pick.parse::<u32>() {
            result.insert(
                lane * width,
                width,
                &inputs
                    .get((pick / lanes) as usize)?
                    .slice(pick % lanes * width, width),
            );
        }
    }
    Some(result)
}

fn by_element(
    machine: &Machine,
    instr: &Instr,
    sources: &[Operand],
    shape: Shape,
) -> Option<Value> {
    let registers = sources.iter().filter(|operand| operand.reg().is_some());
    let inputs = registers
        .map(|operand| Some((machine.read(operand), machine.shape(operand)?.element_bits)));
    let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
    let width = inputs.first()?.1;
    if shape.element_bits > 64 || inputs.iter().any(|(_, width)| *width > 64) {
        return None;
    }
    let mut result = Value::default();
    for lane in 0..shape.lanes {
        let (mut values, mut is_exact) = ([0; 3], true);
        for (value, (input, width)) in values.iter_mut().zip(&inputs) {
            let bits = input.get(lane * width, *width);
            *value = bits.value;
            is_exact &= bits.is_exact(*width);
        }
        let value = compute(instr, values, width)?;
        let is_defined = !is_poison(instr, values, value, width, shape.element_bits);
        result.set(
            lane * shape.element_bits,
            shape.element_bits,
            Bits::new(value, is_exact && is_defined),
        );
    }
    Some(result)
}

/// `width` is that of the first source.
fn compute(instr: &Instr, [a, b, c]: [u64; 3], width: u32) -> Option<u64> {
    let (signed_a, signed_b, shift) = (
        sign_extend(a, width),
        sign_extend(b, width),
        b as u32 % width,
    );
    Some(match instr.opcode.strip_prefix("G_")? {
        "ADD" | "PTR_ADD" => a.wrapping_add(b),
        "SUB" => a.wrapping_sub(b),
        "MUL" => a.wrapping_mul(b),
        "UMULH" => ((u128::from(a) * u128::from(b)) >> width) as u64,
        "SMULH" => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        "UDIV" => a.checked_div(b)?,
        "UREM" => a.checked_rem(b)?,
        "SDIV" => signed_a.checked_div(signed_b)?.cast_unsigned(),
        "SREM" => signed_a.checked_rem(signed_b)?.cast_unsigned(),
        "AND" => a & b,
        "OR" => a | b,
        "XOR" => a ^ b,
        "SHL" => a << shift,
        "LSHR" => a >> shift,
        "ASHR" => (signed_a >> shift).cast_unsigned(),
        "ABS" => signed_a.unsigned_abs(),
        "UMIN" => a.min(b),
        "UMAX" => a.max(b),
        "SMIN" => signed_a.min(signed_b).cast_unsigned(),
        "SMAX" => signed_a.max(signed_b).cast_unsigned(),
        "SELECT" => [c, b][usize::from(a == 1)],
        "ZEXT" | "TRUNC" | "PTRTOINT" | "INTTOPTR" => a,
        "SEXT" => signed_a.cast_unsigned(),
        "SEXT_INREG" => {
            sign_extend(a, u32::try_from(instr.immediates().next()?).ok()?).cast_unsigned()
        }
        "ICMP" => {
            let Operand::Text(_, predicate) = instr.operands.get(1)? else {
                return None;
            };
            let predicate = predicate.strip_prefix("intpred(")?.strip_suffix(')')?;
            let order = if predicate.starts_with('s') {
                signed_a.cmp(&signed_b)
            } else {
                a.cmp(&b)
            };
            u64::from(match predicate.trim_start_matches(['s', 'u']) {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "lt" => order.is_lt(),
                "le" => order.is_le(),
                "gt" => order.is_gt(),
                "ge" => order.is_ge(),
                _ => return None,
            })
        }
        _ => return None,
    })
}

/// Whether these operands break one of the instruction's promises, so that any result will do.
fn is_poison(
    instr: &Instr,
    [a, b, _]: [u64; 3],
    result: u64,
    width: u32,
    result_width: u32,
) -> bool {
    let is_shift = matches!(instr.opcode, "G_SHL" | "G_LSHR" | "G_ASHR");
    if is_shift && b >= width.into() {
        return true;
    }
    let unbounded = |a: i128, b: i128| match instr.opcode {
        "G_ADD" | "G_PTR_ADD" => Some(a + b),
        "G_SUB" => Some(a - b),
        "G_MUL" => a.checked_mul(b),
        "G_SHL" => a.checked_mul(1 << (b & 63)),
        _ => Some(a),
    };
    let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
    instr.flags.iter().any(|flag| match *flag {
        "nuw" => unbounded(a.into(), b.into()) != Some((result & low_bits(result_width)).into()),
        "nsw" => {
            unbounded(signed_a.into(), signed_b.into())
                != Some(sign_extend(result, result_width).into())
        }
        "disjoint" => a & b != 0,
        "nneg" => signed_a < 0,
        "samesign" => (signed_a < 0) != (signed_b < 0),
        "exact" if is_shift => a & low_bits(b as u32) != 0,
        "exact" => a != 0,
        _ => false,
    })
}
