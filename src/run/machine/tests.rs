//! Pins what single instructions compute, by the ISA manuals.

use super::call_on_words;
use crate::gpu::Gpu;
use crate::run::effects::Stop;

/// Runs instructions, parted by `;`, on a whole wave that has the same v0, v1 and v2 in each lane.
/// Gives v0 in lane 5.
fn run(gpu: &str, code: &str, arguments: [u32; 3]) -> Result<u32, Stop> {
    let text = format!(
        ".type f,@function\nf:\n{}\ns_setpc_b64 s[30:31]\n",
        code.replace(';', "\n")
    );
    let gpu = Gpu::named(gpu).expect("a GPU");
    Ok(call_on_words(gpu, &text, |_| arguments)?[5])
}

const ONE: u32 = 0x3f80_0000;
const NAN: u32 = 0x7fc0_0000;
const LANE: &str = "v_mbcnt_lo_u32_b32 v1, -1, 0";

#[test]
fn instructions_compute_what_the_manuals_say() {
    let from_lane = |code: &str| format!("{LANE};{code}");
    for (gpu, code, arguments, expected) in [
        ("gfx900", "v_subrev_u32 v0, v0, v1", [3, 10, 0], 7),
        (
            "gfx900",
            "v_add_u32_e64 v0, v0, v1 clamp",
            [u32::MAX, 2, 0],
            u32::MAX,
        ),
        (
            "gfx900",
            "v_sub_co_u32 v0, vcc, v0, v1; v_subb_co_u32 v0, vcc, v2, v1, vcc",
            [1, 2, 10],
            7,
        ),
        (
            "gfx900",
            "v_mul_hi_i32_i24 v0, v0, v1",
            [0x7f80_0000, 0x1000, 0],
            0xffff_fff8,
        ),
        (
            "gfx900",
            "v_bfe_i32 v0, v0, v1, v2",
            [0x0f00, 8, 4],
            u32::MAX,
        ),
        (
            "gfx900",
            "v_perm_b32 v0, v0, v1, v2",
            [0x1122_3344, 0x8566_7788, 0x0c09_0400],
            0x00ff_4488,
        ),
        ("gfx900", "v_ffbh_i32 v0, v0", [0xfff0_0000, 0, 0], 12),
        (
            "gfx1250",
            "v_fma_mix_f32_bf16 v0, v0, 1.0, v1 op_sel:[0,1,0] op_sel_hi:[0,1,0]",
            [ONE, 0, 0],
            ONE,
        ),
        ("gfx900", "v_alignbit_b32 v0, v0, v1, 32", [1, 2, 0], 2),
        (
            "gfx900",
            "v_alignbit_b32 v0, v0, v1, 4",
            [1, 0x20, 0],
            0x1000_0002,
        ),
        (
            "gfx900",
            "v_ashrrev_i32 v0, 33, v0",
            [0x8000_0000, 0, 0],
            0xc000_0000,
        ),
        (
            "gfx1030",
            "v_cmp_lt_i32 vcc_lo, v0, v1; v_cndmask_b32 v0, v1, v2, vcc_lo",
            [u32::MAX, 1, 9],
            9,
        ),
        (
            "gfx900",
            "s_mov_b64 s[4:5], exec; s_mov_b64 exec, 1; v_cmp_eq_u32 vcc, v0, v0; v_not_b32 v1, v1; s_mov_b64 exec, s[4:5]; v_add_u32 v0, vcc_lo, v1",
            [0, 4, 0],
            5,
        ),
        (
            "gfx950",
            "v_bitop3_b32 v0, v0, v1, v2 bitop3:0x10",
            [0xf0, 0xcc, 0xaa],
            0x10,
        ),
        // What becomes of the upper half depends on the generation and the instruction.
        ("gfx900", "v_add_u16 v0, v1, v2", [0xaaaa_0000, 1, 2], 3),
        (
            "gfx900",
            "v_mad_u16 v0, v1, v2, v2",
            [0xaaaa_0000, 3, 2],
            0xaaaa_0008,
        ),
        (
            "gfx1030",
            "v_add_nc_u16 v0, v1, v2",
            [0xaaaa_0000, 1, 2],
            0xaaaa_0003,
        ),
        (
            "gfx1100",
            "v_add_nc_u16 v0.h, v1.l, v2.h",
            [0xaaaa, 1, 0x2_0000],
            0x3_aaaa,
        ),
        (
            "gfx900",
            "v_pk_sub_u16 v0, v0, v1 op_sel:[1,0] op_sel_hi:[0,0]",
            [0x9_0005, 1, 0],
            0x4_0008,
        ),
        (
            "gfx900",
            "v_add_u32_sdwa v0, sext(v1), v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 src1_sel:DWORD",
            [0, 0xfe_0000, 1],
            0xffff_ff00,
        ),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0; v_sub_nc_u32 v0, v0, v1",
            [3, 10, 0],
            7,
        ),
        (
            "gfx900",
            "s_add_i32 s4, 0x7fffffff, 1; s_cselect_b32 s4, 5, 6; v_mov_b32 v0, s4",
            [0; 3],
            5,
        ),
        (
            "gfx900",
            "s_mov_b32 s4, 0xabcd; s_bfe_u32 s4, s4, 0x80004; v_mov_b32 v0, s4",
            [0; 3],
            0xbc,
        ),
        (
            "gfx803",
            "s_mov_b32 m0, 2; v_movrels_b32 v0, v0",
            [0, 0, 9],
            9,
        ),
        ("gfx900", "v_max_f32 v0, v0, v1", [0x8000_0000, 0, 0], 0),
        ("gfx900", "v_min_f32 v0, v0, v1", [NAN, ONE, 0], ONE),
        ("gfx900", "v_add_f32_e64 v0, v0, v1 clamp", [NAN, ONE, 0], 0),
        ("gfx900", "v_mul_f32 v0, v0, v1", [1, ONE, 0], 1),
        ("gfx900", "v_mad_f32 v0, v0, v1, v2", [1, ONE, 0], 0),
        (
            "gfx1030",
            "s_denorm_mode 12; v_mul_f32 v0, v0, v1",
            [1, ONE, 0],
            0,
        ),
        (
            "gfx900",
            "v_cvt_i32_f32 v0, v0",
            [0x4f00_0000, 0, 0],
            0x7fff_ffff,
        ),
        (
            "gfx900",
            "v_cvt_f16_f32 v0, v0",
            [0x3f80_1001, 0, 0],
            0x3c01,
        ),
        (
            "gfx900",
            "v_cvt_pkrtz_f16_f32 v0, v0, v1",
            [0x3f80_1fff, 0x7f00_0000, 0],
            0x7bff_3c00,
        ),
        (
            "gfx900",
            &from_lane("v_mov_b32_dpp v0, v1 row_shr:2 row_mask:0xf bank_mask:0xf"),
            [9, 0, 0],
            3,
        ),
        (
            "gfx900",
            &from_lane("v_mov_b32_dpp v0, v1 row_shr:6 row_mask:0xf bank_mask:0xf"),
            [9, 0, 0],
            9,
        ),
        (
            "gfx900",
            &from_lane("v_mov_b32_dpp v0, v1 row_shr:6 row_mask:0xf bank_mask:0xf bound_ctrl:1"),
            [9, 0, 0],
            0,
        ),
        (
            "gfx1100",
            &from_lane("v_permlanex16_b32 v0, v1, 0x700000, 0"),
            [0; 3],
            23,
        ),
        (
            "gfx900",
            &from_lane("ds_bpermute_b32 v0, v0, v1 offset:4"),
            [40, 0, 0],
            11,
        ),
        (
            "gfx900",
            "ds_write2_b32 v0, v1, v2 offset1:3; ds_read_i8 v0, v0 offset:12",
            [0, 1, 0x80],
            0xffff_ff80,
        ),
        (
            "gfx803",
            "s_mov_b32 m0, 4; ds_write_b32 v0, v1; ds_read_b32 v0, v0",
            [4, 7, 0],
            0,
        ),
    ] {
        assert_eq!(run(gpu, code, arguments), Ok(expected), "{code} on {gpu}");
    }
}

#[test]
fn operands_that_cannot_be_encoded_are_refused() {
    for (code, refuses, accepts) in [
        ("v_add3_u32 v0, s4, s5, v0", "gfx900", "gfx1030"),
        ("v_add3_u32 v0, 0x100, v1, v0", "gfx900", "gfx1030"),
        ("v_lshlrev_b64 v[1:2], 1, v[0:1]", "gfx90a", "gfx900"),
        (
            "v_add_f32_e64_dpp v0, v0, 1.0 row_mirror row_mask:0xf bank_mask:0xf",
            "gfx1100",
            "gfx1200",
        ),
    ] {
        assert!(
            matches!(run(refuses, code, [0; 3]), Err(Stop::Broke { .. })),
            "{code}"
        );
        assert!(run(accepts, code, [0; 3]).is_ok(), "{code}");
    }
}

#[test]
fn what_is_not_modelled_stops_the_run() {
    for code in [
        "v_cubeid_f32 v0, v0, v1, v2",
        "s_round_mode 1; v_add_f32 v0, v0, v1",
        "v_frobnicate v0",
    ] {
        assert!(
            matches!(run("gfx1030", code, [0; 3]), Err(Stop::Unsupported { .. })),
            "{code}"
        );
    }
}
