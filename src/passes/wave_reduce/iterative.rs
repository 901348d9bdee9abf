//! The loop that takes in one active lane a turn, lowest first.

use super::Reduction;
use super::code::{Code, read, word_class};
use super::operation::{Combiner, Type};
use crate::finding::Quirk;
use crate::gpu::Feature;
use crate::syntax::mir::{Operand, RegOperand};

/// What the loop carries from one turn to the next.
#[derive(Clone, Copy)]
pub struct Progress {
    total: RegOperand,
    lanes_left: RegOperand,
}

fn result_class(reduction: &Reduction) -> &'static str {
    reduction
        .result
        .class
        .unwrap_or(reduction.operation.ty.scalar_class())
}

/// Ends the block before the loop.
pub fn enter(code: &mut Code, reduction: &Reduction, body: u32) -> Progress {
    let operation = reduction.operation;
    let lanes_left = code.active_lanes();
    let total = code.define(
        result_class(reduction),
        operation.ty.load_opcode(),
        [Operand::Imm(operation.identity)],
    );
    code.effect("S_BRANCH", [Operand::Block(body)]);
    Progress { total, lanes_left }
}

pub fn body(code: &mut Code, reduction: &Reduction, start: Progress, before: u32, body: u32) {
    let &Reduction {
        operation,
        result,
        source,
        ..
    } = reduction;
    let mask = code.mask;
    let total = code.register(result_class(reduction));
    let [lanes_left, lanes_after] = code.registers(mask.class);
    let lane = code.register("sreg_32");
    for (merged, first, later) in [
        (total, start.total, result),
        (lanes_left, start.lanes_left, lanes_after),
    ] {
        code.assign(
            merged,
            "PHI",
            [
                read(first),
                Operand::Block(before),
                read(later),
                Operand::Block(body),
            ],
        );
    }
    if operation.ty.is_wide() {
        wide_step(code, reduction, Progress { total, lanes_left }, lane);
    } else {
        code.assign(lane, mask.first, [read(lanes_left)]);
        let value = code.define(
            result_class(reduction),
            "V_READLANE_B32",
            [read(source), read(lane)],
        );
        if operation.ty == Type::Float32 {
            // The constant bus cannot carry both operands.
            let value = code.copy_to_vector(value);
            let combined = code.float(operation.step, [false; 2], [total, value]);
            code.assign(result, "V_READFIRSTLANE_B32", [read(combined)]);
        } else {
            code.assign(result, operation.step, [read(total), read(value)]);
        }
    }
    code.assign(lanes_after, mask.clear_bit, [read(lane), read(lanes_left)]);
    if code.subtarget.has(Feature::Gfx8Insts) || code.quirks.has(Quirk::ReduceWideCompare) {
        code.effect(mask.differs, [read(lanes_after), Operand::Imm(0)]);
    } else {
        // Sets SCC if its result is not zero.
        code.define(mask.class, mask.or, [read(lanes_after), read(lanes_after)]);
    }
    code.effect("S_CBRANCH_SCC1", [Operand::Block(body)]);
}

fn wide_step(code: &mut Code, reduction: &Reduction, now: Progress, lane: RegOperand) {
    let &Reduction {
        operation,
        result,
        source,
        ..
    } = reduction;
    let mask = code.mask;
    let value_words = code.registers("sreg_32_xm0");
    let value = code.register("sreg_64");
    let source_words = code.split(source, word_class(reduction.source_class, true));
    let read_value = |code: &mut Code| {
        code.assign(lane, mask.first, [read(now.lanes_left)]);
        for (word, source) in value_words.into_iter().zip(source_words) {
            code.assign(word, "V_READLANE_B32", [read(source), read(lane)]);
        }
        code.join(value, value_words);
    };
    if operation.ty == Type::Float64 {
        read_value(code);
        let total = code.define(code.vector_class(operation.ty), "COPY", [read(now.total)]);
        let combined = code.float(
            operation.step,
            [operation.combiner == Combiner::Sub, false],
            [value, total],
        );
        return code.read_first_lane(result, operation.ty, combined);
    }
    if operation.combiner == Combiner::Pick {
        // Only the vector unit orders 64-bit numbers.
        let [wins, wins_and_active] = code.registers(mask.class);
        let vector_total = code.register(code.vector_class(operation.ty));
        let total_words = code.split(now.total, "vgpr_32");
        read_value(code);
        code.join(vector_total, total_words);
        code.assign(wins, operation.step, [read(value), read(vector_total)]);
        code.assign(
            wins_and_active,
            mask.and,
            [read(wins), read(now.lanes_left)],
        );
        return code.assign(result, "S_CSELECT_B64", [read(value), read(now.total)]);
    }
    read_value(code);
    let by_words = match operation.combiner {
        _ if code.subtarget.has(Feature::Gfx12Insts) => None,
        Combiner::Add => Some(["S_ADD_U32", "S_ADDC_U32"]),
        Combiner::Sub => Some(["S_SUB_U32", "S_SUBB_U32"]),
        _ => None,
    };
    let Some(opcodes) = by_words else {
        code.assign(result, operation.step, [read(now.total), read(value)]);
        return code.drop_scc();
    };
    let sums = code.registers("sreg_32");
    let (left, right) = (
        code.split(now.total, "sreg_32"),
        code.split(value, "sreg_32"),
    );
    for word in 0..2 {
        code.assign(
            sums[word],
            opcodes[word],
            [read(left[word]), read(right[word])],
        );
    }
    code.join(result, sums);
}
