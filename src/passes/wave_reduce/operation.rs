//! The reductions that LLVM has. Those on doubles came with version 23.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    /// A minimum or a maximum.
    Pick,
    /// `and` or `or`.
    Mask,
    Xor,
    Add,
    Sub,
}

impl Combiner {
    /// Whether combining a value with itself gives that value.
    pub fn is_idempotent(self) -> bool {
        matches!(self, Combiner::Pick | Combiner::Mask)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int32,
    Int64,
    Float32,
    Float64,
}

impl Type {
    pub fn is_wide(self) -> bool {
        matches!(self, Int64 | Float64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Float32 | Float64)
    }

    pub fn scalar_class(self) -> &'static str {
        if self.is_wide() { "sgpr_64" } else { "sgpr_32" }
    }

    /// What puts a constant of this type in scalar registers.
    pub fn load_opcode(self) -> &'static str {
        if self.is_wide() {
            "S_MOV_B64_IMM_PSEUDO"
        } else {
            "S_MOV_B32"
        }
    }
}

pub struct Operation {
    /// The pseudo's name after `WAVE_REDUCE_`.
    pseudo: &'static str,
    pub combiner: Combiner,
    pub ty: Type,
    pub identity: i64,
    /// What takes in one lane's value. For a 64-bit pick, the compare that says the lane wins.
    pub step: &'static str,
}

const fn row(
    pseudo: &'static str,
    combiner: Combiner,
    ty: Type,
    identity: i64,
    step: &'static str,
) -> Operation {
    Operation {
        pseudo,
        combiner,
        ty,
        identity,
        step,
    }
}

const QUIET_NAN: i64 = 0x7fc0_0000;
const WIDE_NAN: i64 = 0x7ff8 << 48;
const MINUS_ZERO: i64 = 0x8000_0000;

use Combiner::*;
use Type::*;

static OPERATIONS: &[Operation] = &[
    row("UMIN_PSEUDO_U32", Pick, Int32, 0xffff_ffff, "S_MIN_U32"),
    row("UMAX_PSEUDO_U32", Pick, Int32, 0, "S_MAX_U32"),
    row("MIN_PSEUDO_I32", Pick, Int32, 0x7fff_ffff, "S_MIN_I32"),
    row("MAX_PSEUDO_I32", Pick, Int32, 0x8000_0000, "S_MAX_I32"),
    row("ADD_PSEUDO_I32", Add, Int32, 0, "S_ADD_I32"),
    row("SUB_PSEUDO_I32", Sub, Int32, 0, "S_SUB_I32"),
    row("AND_PSEUDO_B32", Mask, Int32, 0xffff_ffff, "S_AND_B32"),
    row("OR_PSEUDO_B32", Mask, Int32, 0, "S_OR_B32"),
    row("XOR_PSEUDO_B32", Xor, Int32, 0, "S_XOR_B32"),
    row("UMIN_PSEUDO_U64", Pick, Int64, -1, "V_CMP_LT_U64_e64"),
    row("UMAX_PSEUDO_U64", Pick, Int64, 0, "V_CMP_GT_U64_e64"),
    row("MIN_PSEUDO_I64", Pick, Int64, i64::MAX, "V_CMP_LT_I64_e64"),
    row("MAX_PSEUDO_I64", Pick, Int64, i64::MIN, "V_CMP_GT_I64_e64"),
    row("ADD_PSEUDO_U64", Add, Int64, 0, "S_ADD_U64"),
    row("SUB_PSEUDO_U64", Sub, Int64, 0, "S_SUB_U64"),
    row("AND_PSEUDO_B64", Mask, Int64, -1, "S_AND_B64"),
    row("OR_PSEUDO_B64", Mask, Int64, 0, "S_OR_B64"),
    row("XOR_PSEUDO_B64", Xor, Int64, 0, "S_XOR_B64"),
    row("FMIN_PSEUDO_F32", Pick, Float32, QUIET_NAN, "V_MIN_F32_e64"),
    row("FMAX_PSEUDO_F32", Pick, Float32, QUIET_NAN, "V_MAX_F32_e64"),
    row("FADD_PSEUDO_F32", Add, Float32, MINUS_ZERO, "V_ADD_F32_e64"),
    row("FSUB_PSEUDO_F32", Sub, Float32, 0, "V_SUB_F32_e64"),
    row("FMIN_PSEUDO_F64", Pick, Float64, WIDE_NAN, "V_MIN_F64_e64"),
    row("FMAX_PSEUDO_F64", Pick, Float64, WIDE_NAN, "V_MAX_F64_e64"),
    row("FADD_PSEUDO_F64", Add, Float64, i64::MIN, "V_ADD_F64_e64"),
    row("FSUB_PSEUDO_F64", Sub, Float64, 0, "V_ADD_F64_e64"),
];

impl Operation {
    pub fn of_pseudo(opcode: &str) -> Option<&'static Operation> {
        let name = opcode.strip_prefix("WAVE_REDUCE_")?;
        OPERATIONS.iter().find(|operation| operation.pseudo == name)
    }
}
