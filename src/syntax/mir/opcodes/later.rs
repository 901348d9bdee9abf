//! The opcodes that came after the linked LLVM, by the opcode of that LLVM whose flags they share.

use super::{Encoding, OpcodeInfo, OpcodeTable, Traits};

/// Parts of a name that mark a new form of an old opcode, and what stood there before.
const NEW_FORMS: &[(&str, &str)] = &[
    ("_indexed_rsrc", ""),
    ("_indexed_samp", ""),
    ("_indexed", ""),
    ("_gfx13", "_gfx12"),
    ("_noinline", ""),
    ("_op_sel", ""),
    ("_dpp8", "_dpp"),
    ("_CFI_SAVE", "_SAVE"),
    ("_ZERO_POISON", "_ZERO_UNDEF"),
    ("D16_X_t16", "D16_X"),
    ("D16_t16", "D16"),
    ("BYTE_t16", "BYTE"),
    ("SHORT_t16", "SHORT"),
    // Gathers with three registers of data.
    ("_V3_V", "_V4_V"),
];

const PLAIN_GENERIC: &str = "G_ADD";
const PLAIN_SCALAR: &str = "S_NOP";
const PLAIN_VECTOR: &str = "V_MOV_B32_e32";

/// How a name starts, and an old opcode with the same flags. The first row that fits counts.
const KIN: &[(&str, &str)] = &[
    // LLVM 23
    ("FPTRUNC_ROUND_F16_F32_SALU", PLAIN_SCALAR),
    ("GET_STACK_BASE", PLAIN_SCALAR),
    ("G_AMDGPU_FLAT_LOAD_MONITOR", "G_LOAD"),
    ("G_AMDGPU_FMAX", PLAIN_GENERIC),
    ("G_AMDGPU_FMIN", PLAIN_GENERIC),
    ("G_AMDGPU_GLOBAL_LOAD_MONITOR", "G_LOAD"),
    ("G_AMDGPU_SMAX3", PLAIN_GENERIC),
    ("G_AMDGPU_SMIN3", PLAIN_GENERIC),
    ("G_AMDGPU_SPONENTRY", PLAIN_GENERIC),
    ("G_AMDGPU_UMAX3", PLAIN_GENERIC),
    ("G_AMDGPU_UMIN3", PLAIN_GENERIC),
    ("G_ATOMICRMW_", "G_ATOMICRMW_ADD"),
    ("G_CLMUL", PLAIN_GENERIC),
    ("G_CTLS", PLAIN_GENERIC),
    ("G_FPEXTLOAD", "G_LOAD"),
    ("G_FPTRUNCSTORE", "G_STORE"),
    ("G_MEMSET_INLINE", "G_STORE"),
    ("G_STRICT_FCMP", PLAIN_GENERIC),
    ("S_BARRIER_LEAVE_IMM", PLAIN_SCALAR),
    ("S_WAKEUP_imm", PLAIN_SCALAR),
    ("TENSOR_LOAD_TO_LDS_", "TENSOR_LOAD_TO_LDS"),
    ("TENSOR_STORE_FROM_LDS_", "TENSOR_STORE_FROM_LDS"),
    ("V_ASHR_PK_", PLAIN_VECTOR),
    ("V_CVT_", PLAIN_VECTOR),
    ("V_DUAL_", "V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11"),
    ("V_PK_", PLAIN_VECTOR),
    ("V_WMMA_", "V_WMMA_F32_16X16X4_F32_w32_twoaddr"),
    ("WAVE_REDUCE_", "WAVE_REDUCE_FADD_PSEUDO_F32"),
    // LLVM 24
    (
        "G_AMDGPU_BUFFER_LOAD_FORMAT_",
        "G_AMDGPU_BUFFER_LOAD_FORMAT",
    ),
    ("G_VECREDUCE_", PLAIN_GENERIC),
    ("V_EXCLUSIVE_SCAN_", PLAIN_VECTOR),
    ("V_WAVE_MATCH_", PLAIN_VECTOR),
];

/// The new opcodes that have no such kin.
const WITHOUT_KIN: &[(&str, Encoding, Traits)] = &[
    ("ASYNCMARK", Encoding::SALU, Traits::META),
    ("WAIT_ASYNCMARK", Encoding::SALU, Traits::META),
    ("V_CMPX_EQ_U32_nosdst_e32_term", VECTOR, Traits::TERMINATOR),
    ("V_CMPX_EQ_U64_nosdst_e32_term", VECTOR, Traits::TERMINATOR),
];
const VECTOR: Encoding = Encoding::VALU.union(Encoding::MAYBE_ATOMIC);

impl OpcodeTable {
    pub(super) fn get_later(&self, name: &str) -> Option<OpcodeInfo> {
        if let Some(&(_, encoding, traits)) = WITHOUT_KIN.iter().find(|row| row.0 == name) {
            return Some(OpcodeInfo { encoding, traits });
        }
        let mut old_name = name.to_owned();
        for (new, old) in NEW_FORMS {
            old_name = old_name.replace(new, old);
            if let Some(info) = self.get_linked(&old_name) {
                return Some(info);
            }
        }
        let (_, kin) = KIN.iter().find(|(start, _)| name.starts_with(start))?;
        self.get_linked(kin)
    }
}
