//! A source that is the same in every lane: the result is that value, or a multiple of it.

use super::Reduction;
use super::code::{Code, read, word_class};
use super::operation::{Combiner, Type};
use crate::finding::Quirk;
use crate::gpu::Feature;
use crate::passes::Change;
use crate::syntax::mir::{Operand, RegOperand};

pub fn fold(code: &mut Code, reduction: &Reduction) {
    let &Reduction {
        operation,
        result,
        source,
        ..
    } = reduction;
    if operation.combiner.is_idempotent() {
        let copy = if operation.ty.is_wide() {
            "S_MOV_B64"
        } else {
            "S_MOV_B32"
        };
        return code.assign(result, copy, [read(source)]);
    }
    let lanes = code.active_lanes();
    let mut count = code.define("sreg_32", code.mask.count, [read(lanes)]);
    if operation.combiner == Combiner::Xor {
        count = code.define("sreg_32", "S_AND_B32", [read(count), Operand::Imm(1)]);
        code.drop_scc();
    }
    let negates = operation.combiner == Combiner::Sub;
    match operation.ty {
        Type::Int32 => {
            let class = result.class.unwrap_or("sgpr_32");
            let negated =
                negates.then(|| code.define(class, "S_SUB_I32", [Operand::Imm(0), read(source)]));
            code.assign(
                result,
                "S_MUL_I32",
                [read(negated.unwrap_or(source)), read(count)],
            );
        }
        Type::Int64 if operation.combiner == Combiner::Xor => {
            let products = code.registers("sreg_32");
            let words = code.split(source, word_class(reduction.source_class, false));
            for (product, word) in products.into_iter().zip(words) {
                code.assign(product, "S_MUL_I32", [read(word), read(count)]);
            }
            code.join(result, products);
        }
        Type::Int64 => multiply_wide(code, reduction, count, negates),
        Type::Float32 | Type::Float64 => {
            let [convert, multiply] = if operation.ty.is_wide() {
                ["V_CVT_F64_I32_e64", "V_MUL_F64_e64"]
            } else {
                ["V_CVT_F32_I32_e64", "V_MUL_F32_e64"]
            };
            let operands = [read(count), Operand::Imm(0), Operand::Imm(0)];
            let count = code.define(code.vector_class(operation.ty), convert, operands);
            let product = code.float(multiply, [negates, false], [source, count]);
            code.read_first_lane(result, operation.ty, product);
        }
    }
}

/// Long multiplication of the source by the count, or by the count negated and sign-extended.
fn multiply_wide(code: &mut Code, reduction: &Reduction, count: RegOperand, negates: bool) {
    let [
        low,
        high,
        from_high,
        from_sign,
        carried,
        partial,
        negated,
        sign,
    ] = code.registers("sreg_32");
    let [source_low, source_high] =
        code.split(reduction.source, word_class(reduction.source_class, false));
    let factor = if negates { negated } else { count };
    if negates {
        code.assign(negated, "S_SUB_I32", [Operand::Imm(0), read(count)]);
        code.drop_scc();
        code.assign(sign, "S_ASHR_I32", [read(negated), Operand::Imm(31)]);
        code.drop_scc();
        code.assign(from_sign, "S_MUL_I32", [read(source_low), read(sign)]);
    }
    code.assign(low, "S_MUL_I32", [read(source_low), read(factor)]);
    let carried = high_product(code, carried, [source_low, factor]);
    code.assign(from_high, "S_MUL_I32", [read(source_high), read(factor)]);
    code.assign(
        if negates { partial } else { high },
        "S_ADD_U32",
        [read(carried), read(from_high)],
    );
    code.drop_scc();
    if negates {
        code.assign(high, "S_ADD_U32", [read(partial), read(from_sign)]);
        code.drop_scc();
    }
    code.join(reduction.result, [low, high]);
}

/// Returns the register that holds it: `preferred`, if the scalar unit does the work.
fn high_product(code: &mut Code, preferred: RegOperand, [a, b]: [RegOperand; 2]) -> RegOperand {
    let preferred = if code.has(Change::ReductionCopies) {
        RegOperand {
            class: Some("sreg_32_xm0"),
            ..preferred
        }
    } else {
        preferred
    };
    if code.subtarget.has(Feature::Gfx9Insts) || code.quirks.has(Quirk::ReduceScalarMulHi) {
        code.assign(preferred, "S_MUL_HI_U32", [read(a), read(b)]);
        return preferred;
    }
    let b = code.copy_to_vector(b);
    let product = code.define("vgpr_32", "V_MUL_HI_U32_e64", [read(a), read(b)]);
    code.define("sreg_32_xm0", "V_READFIRSTLANE_B32", [read(product)])
}
