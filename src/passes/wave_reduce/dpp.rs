//! A reduction in a fixed number of steps, with lanes reading their neighbours through DPP.
//!
//! Inactive lanes take the identity, and the whole wave then scans each row of 16 lanes, so that a
//! row's last lane has its total. The rows are joined by broadcasts, or from gfx10, which has none,
//! by `v_permlanex16_b32` and the scalar unit.

use super::Reduction;
use super::code::{Code, read};
use super::operation::{Kind, Operation, Type};
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::{Operand, RegFlags, RegOperand};

const ROW_SHIFT_RIGHT: i64 = 0x110;
const BROADCAST_LANE_15: i64 = 0x142;
const BROADCAST_LANE_31: i64 = 0x143;
const ALL: i64 = 0b1111;
const ODD_ROWS: i64 = 0b1010;
const UPPER_ROWS: i64 = 0b1100;

/// The vector instruction that combines two lanes. `None` where the reduction must loop instead.
pub fn step_opcode(operation: &Operation, subtarget: &Subtarget) -> Option<&'static str> {
    let opcode = match operation.step {
        "S_MIN_U32" => "V_MIN_U32_e64",
        "S_MAX_U32" => "V_MAX_U32_e64",
        "S_MIN_I32" => "V_MIN_I32_e64",
        "S_MAX_I32" => "V_MAX_I32_e64",
        "S_AND_B32" => "V_AND_B32_e64",
        "S_OR_B32" => "V_OR_B32_e64",
        "S_XOR_B32" => "V_XOR_B32_e64",
        _ if subtarget.has(Feature::AddNoCarry) => "V_ADD_U32_e64",
        _ => "V_ADD_CO_U32_e64",
    };
    (operation.ty == Type::Int32 && subtarget.has(Feature::Dpp)).then_some(opcode)
}

pub fn expand(code: &mut Code, reduction: &Reduction, step: &'static str) {
    let &Reduction {
        operation,
        result,
        source,
        ..
    } = reduction;
    let zero = || Operand::Imm(0);
    let identity = Operand::Imm((operation.identity as i32).into());
    let identity = code.define("vgpr_32", "V_MOV_B32_e32", [identity]);
    let unused_mask = code.define(code.mask.class, "IMPLICIT_DEF", []);
    let padding = [
        zero(),
        read(source),
        zero(),
        read(identity),
        read(unused_mask),
    ];
    let mut partial = code.define("vgpr_32", "V_SET_INACTIVE_B32", padding);

    let has_broadcasts = !code.subtarget.has(Feature::Gfx10Insts);
    let shifts = [1, 2, 4, 8].map(|distance| (ROW_SHIFT_RIGHT + distance, ALL));
    let broadcasts = [
        (BROADCAST_LANE_15, ODD_ROWS),
        (BROADCAST_LANE_31, UPPER_ROWS),
    ];
    for (control, rows) in shifts
        .into_iter()
        .chain(broadcasts.into_iter().filter(|_| has_broadcasts))
    {
        // A lane with no neighbour keeps the first operand.
        let sources = [read(identity), read(partial)]
            .into_iter()
            .chain([control, rows, ALL, 0].map(Operand::Imm));
        let neighbour = code.define("vgpr_32", "V_MOV_B32_dpp", sources);
        partial = combine(code, step, [partial, neighbour]);
    }
    if !has_broadcasts {
        let last_lane = code.define("sreg_32", "S_MOV_B32", [Operand::Imm(-1)]);
        let sources = [
            zero(),
            read(partial),
            zero(),
            read(last_lane),
            zero(),
            read(last_lane),
            read(partial),
            zero(),
        ];
        let other_row = code.define("vgpr_32", "V_PERMLANEX16_B32_e64", sources);
        partial = combine(code, step, [partial, other_row]);
    }

    let read_lane = |code: &mut Code, lane| {
        code.define(
            "sreg_32_xm0",
            "V_READLANE_B32",
            [read(partial), Operand::Imm(lane)],
        )
    };
    let last_lane = i64::from(code.subtarget.wave_size()) - 1;
    let mut total = read_lane(code, last_lane);
    let negates = operation.kind == Kind::Sub;
    if !has_broadcasts && last_lane > 31 {
        let lower_half = read_lane(code, 31);
        let join = if negates { "S_ADD_I32" } else { operation.step };
        total = code.define("sreg_32", join, [read(lower_half), read(total)]);
        code.drop_scc();
    }
    // Tells LLVM to run all that feeds it with every lane on.
    let finished = RegOperand {
        flags: RegFlags::EARLY_CLOBBER,
        ..code.register("sreg_32")
    };
    code.assign(finished, "STRICT_WWM", [read(total)]);
    let finished = read(RegOperand {
        flags: RegFlags::empty(),
        ..finished
    });
    if negates {
        code.assign(result, "S_SUB_I32", [zero(), finished]);
        code.drop_scc();
    } else {
        code.assign(result, "COPY", [finished]);
    }
}

fn combine(code: &mut Code, step: &'static str, [a, b]: [RegOperand; 2]) -> RegOperand {
    let carry = (step == "V_ADD_CO_U32_e64").then(|| {
        Operand::Reg(RegOperand {
            flags: RegFlags::DEF | RegFlags::DEAD,
            ..code.register(code.mask.class)
        })
    });
    let clamp = step.starts_with("V_ADD").then_some(Operand::Imm(0));
    code.define(
        "vgpr_32",
        step,
        carry.into_iter().chain([read(a), read(b)]).chain(clamp),
    )
}
