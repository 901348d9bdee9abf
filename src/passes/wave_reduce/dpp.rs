//! A reduction in a fixed number of steps, with lanes reading their neighbours through DPP.
//!
//! Inactive lanes take the identity, and the whole wave then scans each row of 16 lanes, so that a
//! row's last lane has its total. The rows are joined by broadcasts, or from gfx10, which has none,
//! through the LDS crossbar. The wave's last lane ends up with the result.

use super::Reduction;
use super::code::{Code, read, word_class};
use super::operation::{Combiner, Operation, Type};
use crate::finding::Quirk;
use crate::gpu::{Feature, Generation};
use crate::syntax::mir::{Operand, RegFlags, RegOperand};

const ROW_SHIFTS: [i64; 4] = [0x111, 0x112, 0x114, 0x118];
const ROW_BROADCASTS: [i64; 2] = [0x142, 0x143];
const ALL: i64 = 0b1111;
/// Each lane reads lane 15 of its group of 32.
const SWIZZLE_LANE_15: i64 = 15 << 5;
const NONE: Operand = Operand::Imm(0);

pub fn expand(code: &mut Code, reduction: &Reduction) {
    let operation = reduction.operation;
    let (identity, mut partial) = pad_inactive_lanes(code, reduction);
    let has_broadcasts = !code.subtarget.has(Feature::Gfx10Insts);
    for control in ROW_SHIFTS {
        partial = take_in_neighbour(code, operation, partial, control);
    }
    if has_broadcasts {
        for control in ROW_BROADCASTS {
            partial = take_in_neighbour(code, operation, partial, control);
        }
    } else {
        partial = join_rows(code, operation, partial);
    }
    let total = if operation.combiner == Combiner::Sub && operation.ty.is_float() {
        let negated = code.subtract_floats(operation.ty, [identity, partial]);
        read_lane(code, operation.ty, negated, code.subtarget.wave_size() - 1)
    } else {
        let sum = read_lane(code, operation.ty, partial, code.subtarget.wave_size() - 1);
        if operation.combiner == Combiner::Sub {
            negate(code, operation.ty, sum)
        } else {
            sum
        }
    };
    // Tells LLVM to run all that feeds it with every lane on.
    let result = RegOperand {
        flags: RegFlags::EARLY_CLOBBER,
        ..reduction.result
    };
    code.assign(result, "STRICT_WWM", [read(total)]);
}

/// Returns the identity in vector registers, and the source with that in its inactive lanes.
fn pad_inactive_lanes(code: &mut Code, reduction: &Reduction) -> (RegOperand, RegOperand) {
    let (operation, source) = (reduction.operation, reduction.source);
    let ty = operation.ty;
    let unused_mask = code.define(code.mask.class, "IMPLICIT_DEF", []);
    // The rows of a double subtraction are added, and a sum starts from -0.
    let is_double_sub = ty == Type::Float64 && operation.combiner == Combiner::Sub;
    let identity = if is_double_sub {
        i64::MIN
    } else {
        operation.identity
    };
    let identity = code.define(
        ty.scalar_class(),
        ty.load_opcode(),
        [Operand::Imm(identity)],
    );
    let identity = code.define(code.vector_class(ty), "COPY", [read(identity)]);
    let pad = |code: &mut Code, active, inactive| {
        let operands = [NONE, read(active), NONE, read(inactive), read(unused_mask)];
        code.define("vgpr_32", "V_SET_INACTIVE_B32", operands)
    };
    if !ty.is_wide() {
        return (identity, pad(code, source, identity));
    }
    let inactive = code.split(identity, "vgpr_32");
    let active = code.split(source, word_class(reduction.source_class, true));
    let words = [0, 1].map(|word| pad(code, active[word], inactive[word]));
    (identity, code.vector_pair(words))
}

/// A lane with no neighbour keeps its own value, or counts it twice, but no such lane is read again.
fn take_in_neighbour(
    code: &mut Code,
    operation: &Operation,
    own: RegOperand,
    control: i64,
) -> RegOperand {
    let controls = [control, ALL, ALL, 0].map(Operand::Imm);
    if operation.ty.is_wide() {
        let operands = [read(own), read(own)].into_iter().chain(controls);
        let neighbour = code.define(
            code.vector_class(operation.ty),
            "V_MOV_B64_DPP_PSEUDO",
            operands,
        );
        return combine(code, operation, [own, neighbour]);
    }
    let sources = if operation.ty.is_float() {
        vec![read(own), NONE, read(own), NONE, read(own)]
    } else {
        vec![read(own); 3]
    };
    let opcode = code.encoded(word_opcode(code, operation), "_dpp");
    code.define("vgpr_32", opcode, sources.into_iter().chain(controls))
}

fn join_rows(code: &mut Code, operation: &Operation, rows: RegOperand) -> RegOperand {
    let ty = operation.ty;
    let subtracts = ty == Type::Float32
        && operation.combiner == Combiner::Sub
        && code.quirks.has(Quirk::ReduceSubtractsRows);
    let join = |code: &mut Code, parts| {
        if subtracts {
            code.subtract_floats(ty, parts)
        } else {
            combine(code, operation, parts)
        }
    };
    let first_row = by_words(code, ty, rows, |code, word| {
        let operands = [read(word), Operand::Imm(SWIZZLE_LANE_15), NONE];
        code.define("vgpr_32", "DS_SWIZZLE_B32", operands)
    });
    let halves = join(code, [rows, first_row]);
    if code.subtarget.wave_size() == 32 {
        return halves;
    }
    let permutes_whole_wave = code.subtarget.generation() >= Generation::Gfx12;
    let lower_half = if permutes_whole_wave || code.quirks.has(Quirk::ReducePermutesHalves) {
        let address = address_in_other_half(code);
        by_words(code, ty, halves, |code, word| {
            code.define(
                "vgpr_32",
                "DS_PERMUTE_B32",
                [read(address), read(word), NONE],
            )
        })
    } else {
        let total = read_lane(code, ty, halves, 31);
        code.define(code.vector_class(ty), "COPY", [read(total)])
    };
    join(code, [halves, lower_half])
}

/// A permute addresses lanes by the byte, and the address wraps around.
fn address_in_other_half(code: &mut Code) -> RegOperand {
    let every_lane = || Operand::Imm(-1);
    let lane = code.define("vgpr_32", "V_MBCNT_LO_U32_B32_e64", [every_lane(), NONE]);
    let lane = code.define(
        "vgpr_32",
        "V_MBCNT_HI_U32_B32_e64",
        [every_lane(), read(lane)],
    );
    let half = code.define("sreg_32", "S_MOV_B32", [Operand::Imm(32)]);
    let other = code.define("vgpr_32", "V_ADD_U32_e64", [read(lane), read(half), NONE]);
    let bytes = code.define("sreg_32", "S_MOV_B32", [Operand::Imm(4)]);
    code.define("vgpr_32", "V_MUL_LO_U32_e64", [read(bytes), read(other)])
}

/// Applies a move between lanes to each word of a value.
fn by_words(
    code: &mut Code,
    ty: Type,
    value: RegOperand,
    move_word: impl Fn(&mut Code, RegOperand) -> RegOperand,
) -> RegOperand {
    if !ty.is_wide() {
        return move_word(code, value);
    }
    let words = code
        .split(value, "vgpr_32")
        .map(|word| move_word(code, word));
    code.vector_pair(words)
}

/// The vector opcode for one word, without its encoding. A subtraction adds, and negates at the end.
fn word_opcode(code: &Code, operation: &Operation) -> &'static str {
    match operation.step {
        "S_MIN_U32" => "V_MIN_U32",
        "S_MAX_U32" => "V_MAX_U32",
        "S_MIN_I32" => "V_MIN_I32",
        "S_MAX_I32" => "V_MAX_I32",
        "S_AND_B32" | "S_AND_B64" => "V_AND_B32",
        "S_OR_B32" | "S_OR_B64" => "V_OR_B32",
        "S_XOR_B32" | "S_XOR_B64" => "V_XOR_B32",
        "V_MIN_F32_e64" => "V_MIN_F32",
        "V_MAX_F32_e64" => "V_MAX_F32",
        _ if operation.ty.is_float() => "V_ADD_F32",
        _ if code.subtarget.has(Feature::AddNoCarry) => "V_ADD_U32",
        _ => "V_ADD_CO_U32",
    }
}

/// Combines two values, lane by lane.
fn combine(code: &mut Code, operation: &Operation, [a, b]: [RegOperand; 2]) -> RegOperand {
    let opcode = code.encoded(word_opcode(code, operation), "_e64");
    match (operation.ty, operation.combiner) {
        (Type::Float64, _) => code.float(operation.step, [false; 2], [a, b]),
        (Type::Float32, _) => code.float(opcode, [false; 2], [a, b]),
        (Type::Int32, Combiner::Add | Combiner::Sub) => {
            code.define("vgpr_32", opcode, [read(a), read(b), NONE])
        }
        (Type::Int32, _) => code.define("vgpr_32", opcode, [read(a), read(b)]),
        (Type::Int64, Combiner::Pick) => pick_wide(code, operation.step, [a, b]),
        (Type::Int64, Combiner::Add | Combiner::Sub) => add_wide(code, [a, b]),
        (Type::Int64, Combiner::Mask | Combiner::Xor) => {
            let (a, b) = (code.split(a, "vgpr_32"), code.split(b, "vgpr_32"));
            let words =
                [0, 1].map(|word| code.define("vgpr_32", opcode, [read(a[word]), read(b[word])]));
            code.vector_pair(words)
        }
    }
}

fn pick_wide(code: &mut Code, compare: &'static str, [a, b]: [RegOperand; 2]) -> RegOperand {
    let a_wins = code.define(code.mask.class, compare, [read(a), read(b)]);
    let pairs = ["sub0", "sub1"].map(|sub| {
        let word = |whole| {
            read(RegOperand {
                sub: Some(sub),
                ..whole
            })
        };
        [b, a].map(|whole| code.define("vgpr_32", "COPY", [word(whole)]))
    });
    let a_wins = code.define(code.mask.class, "COPY", [read(a_wins)]);
    let words = pairs.map(|[b, a]| {
        code.define(
            "vgpr_32",
            "V_CNDMASK_B32_e64",
            [NONE, read(b), NONE, read(a), read(a_wins)],
        )
    });
    code.vector_pair(words)
}

fn add_wide(code: &mut Code, [a, b]: [RegOperand; 2]) -> RegOperand {
    let (a, b) = (code.split(a, "vgpr_32"), code.split(b, "vgpr_32"));
    let [carry, overflow] = code.registers(code.mask.class);
    let flagged = |register, flags| RegOperand { flags, ..register };
    let carry_out = Operand::Reg(flagged(carry, RegFlags::DEF));
    let low = code.define(
        "vgpr_32",
        "V_ADD_CO_U32_e64",
        [carry_out, read(a[0]), read(b[0]), NONE],
    );
    let overflow = Operand::Reg(flagged(overflow, RegFlags::DEF | RegFlags::DEAD));
    let carry_in = read(flagged(carry, RegFlags::KILLED));
    let high = code.define(
        "vgpr_32",
        "V_ADDC_U32_e64",
        [overflow, read(a[1]), read(b[1]), carry_in, NONE],
    );
    code.vector_pair([low, high])
}

fn read_lane(code: &mut Code, ty: Type, value: RegOperand, lane: u32) -> RegOperand {
    let read_word = |code: &mut Code, class, word| {
        code.define(
            class,
            "V_READLANE_B32",
            [read(word), Operand::Imm(lane.into())],
        )
    };
    if !ty.is_wide() {
        return read_word(code, "sgpr_32", value);
    }
    let words = code
        .split(value, "vgpr_32")
        .map(|word| read_word(code, "sreg_32_xm0", word));
    let whole = code.register("sgpr_64");
    code.join(whole, words);
    whole
}

fn negate(code: &mut Code, ty: Type, sum: RegOperand) -> RegOperand {
    if !ty.is_wide() {
        return code.define("sgpr_32", "S_SUB_I32", [NONE, read(sum)]);
    }
    if code.subtarget.has(Feature::Gfx12Insts) {
        return code.define("sgpr_64", "S_SUB_U64", [NONE, read(sum)]);
    }
    let [low, high] = code.split(sum, "sreg_32");
    let low = code.define("sreg_32", "S_SUB_U32", [NONE, read(low)]);
    let high = code.define("sreg_32", "S_SUBB_U32", [NONE, read(high)]);
    let whole = code.register("sgpr_64");
    code.join(whole, [low, high]);
    whole
}
