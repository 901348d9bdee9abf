//! What single instructions lift to.

use super::{lift, target};
use crate::code::banks::Banks;
use crate::code::control::{Dependency, Message};
use crate::code::modifiers::{LanePattern, Part, Rest};
use crate::code::{Category, Control, Flags, Instruction, Role, Unreadable, Value};

fn lifted(cpu: &str, text: &str) -> Instruction {
    lift(text, target(cpu)).unwrap_or_else(|error| panic!("`{text}` {error}"))
}

/// The registers that are written, an arrow, and those that are read.
fn registers(instruction: &Instruction) -> String {
    let list = |is_write: bool| {
        let operands = instruction.halves().flat_map(|half| &half.operands);
        let chosen = operands.filter(|operand| {
            if is_write {
                operand.is_written()
            } else {
                operand.is_read()
            }
        });
        Vec::from_iter(chosen.filter_map(|operand| Some(operand.span()?.to_string()))).join(" ")
    };
    format!("{} <- {}", list(true), list(false))
}

#[test]
fn registers_are_found_by_role() {
    #[rustfmt::skip]
    let rows = [
        ("gfx942", "v_add_f32_e64 v4, -abs(v1), v5", "v4 <- v1 v5 exec"),
        ("gfx942", "v_add_f32 v4, - v1, v5", "v4 <- v1 v5 exec"),
        ("gfx942", "v_add_f32_e64 v4, 1.0 -v1", "v4 <- v1 exec"),
        ("gfx942", "v_cmp_lt_f32 v0, v1", "vcc <- v0 v1 exec"),
        ("gfx942", "v_cmpx_lt_f32 v0, v1", "vcc exec <- v0 v1 exec"),
        ("gfx1100", "v_cmpx_lt_f32 v0, v1", "exec_lo <- v0 v1 exec_lo"),
        ("gfx942", "v_addc_co_u32 v0, v1, v2", "v0 vcc <- v1 v2 vcc exec"),
        ("gfx942", "v_fmac_f32 v0, v1, v2", "v0 <- v0 v1 v2 exec"),
        ("gfx942", "s_load_dwordx2 [s2, s3], s[0:1], 8", "s[2:3] <- s[0:1]"),
        ("gfx942", "global_atomic_add v0, v1, v2, s[0:1] sc0", "v0 <- v1 v2 s[0:1] exec"),
        ("gfx942", "buffer_atomic_add v0, off, s[0:3], 0 sc0", "v0 <- v0 s[0:3] exec"),
        ("gfx942", "buffer_load_dword v1, s[0:3], 0 offen lds", " <- v1 s[0:3] exec m0"),
        ("gfx900", "buffer_load_dword v9, v1, s[0:3], 0 offen lds", " <- v1 s[0:3] exec m0"),
        ("gfx900", "ds_read_u16_d16_hi v0, v1", "v0.h <- v1 exec"),
        ("gfx803", "ds_write_b8 v0, v1", " <- v0 v1.l exec m0"),
        ("gfx1100", "v_dual_cndmask_b32 v0, v2, v3 :: v_dual_mov_b32 v1, s4", "v0 v1 <- v2 v3 vcc_lo exec_lo s4 exec_lo"),
        ("gfx1201", "image_bvh8_intersect_ray v[0:9], [v[16:17], v[18:19], v[10:12], v[13:15], v20], s[0:3]",
            "v[0:9] v[10:12] v[13:15] <- v[16:17] v[18:19] v[10:12] v[13:15] v20 s[0:3] exec_lo"),
    ];
    for (cpu, text, expected) in rows {
        assert_eq!(registers(&lifted(cpu, text)), expected, "{text}");
    }
}

#[test]
fn banks_follow_the_role_of_each_operand() {
    // The sources are in banks 1, 2 and 3, and the result in bank 1.
    #[rustfmt::skip]
    let rows = [
        ("v_fma_f32 v0, v1, v2, v3", "v256 <- v257 v514 v771 exec_lo"),
        ("v_swap_b32 v0, v1", "v256 v257 <- v256 v257 exec_lo"),
        ("ds_store_addtid_b32 v0", " <- v512 exec_lo m0"),
        ("buffer_store_b32 v0, v1, s[0:3], null offen", " <- v256 v257 s[0:3] exec_lo"),
        ("v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v80, v96",
            "v[256:263] <- v[264:279] v[536:551] v[768:775] v80 v96 exec_lo"),
    ];
    for (text, expected) in rows {
        let mut instruction = lifted("gfx1250", text);
        Banks(0b01_11_10_01).apply(&mut instruction);
        assert_eq!(registers(&instruction), expected, "{text}");
    }
}

#[test]
fn spellings_of_all_generations_share_a_category() {
    #[rustfmt::skip]
    let rows = [
        (Category::VectorLoad, "gfx900", "global_load_dword v0, v[0:1], off"),
        (Category::VectorLoad, "gfx900", "image_sample v0, v0, s[0:7], s[8:11]"),
        (Category::LoadToLds, "gfx942", "global_load_lds_dword v[0:1], off"),
        (Category::LoadToLds, "gfx942", "buffer_load_dword v0, s[0:3], 0 offen lds"),
        (Category::Store, "gfx1250", "tensor_store_from_lds s[0:3], s[4:11]"),
        (Category::Lds, "gfx1100", "DS_LOAD_B32 v0, v0"),
        (Category::Invalidate, "gfx900", "buffer_wbinvl1_vol"),
        (Category::Invalidate, "gfx1200", "global_inv scope:SCOPE_SYS"),
        (Category::Return, "gfx1250", "s_set_pc_i64 s[30:31]"),
        (Category::Message, "gfx900", "s_sendmsg 3"),
        (Category::Dealloc, "gfx1100", "s_sendmsg 3"),
    ];
    for (category, cpu, text) in rows {
        assert_eq!(Category::of(&lifted(cpu, text)), category, "{text}");
    }
}

#[test]
fn constants_have_the_bits_of_their_type() {
    for (text, bits) in [
        ("v_add_f16 v0, 1.0, v1", 0x3c00),
        ("v_add_f32 v0, -2.0, v1", 0xc000_0000),
        ("v_add_f32 v0, 25e-1, v1", 0x4020_0000),
        ("v_add_f64 v[0:1], 0x40090000, v[2:3]", 0x4009 << 48),
        ("v_add_f64 v[0:1], 1, v[2:3]", 1),
        ("s_mov_b32 s0, -1", 0xffff_ffff),
        ("s_mov_b64 s[0:1], -1", u64::MAX),
    ] {
        assert_eq!(lifted("gfx1100", text).constant(), Some(bits), "{text}");
    }
}

#[test]
fn modifiers_are_typed() {
    let packed = lifted(
        "gfx942",
        "v_pk_add_f16 v0, v1, v2 op_sel:[0,1] neg_lo:[1,0] neg_hi:[0,1] clamp",
    );
    let modifiers = &packed.modifiers;
    assert_eq!(
        (modifiers.op_sel, modifiers.op_sel_hi, modifiers.neg_hi),
        (0b10, 0b11, 0b10)
    );
    assert!(
        modifiers.has(Flags::CLAMP)
            && packed
                .operand(Role::Source(0))
                .is_some_and(|source| source.neg)
    );

    let dpp = lifted("gfx942", "v_mov_b32 v0, v1 row_shr:3 bank_mask:0xe")
        .modifiers
        .dpp
        .expect("DPP");
    assert_eq!(
        (dpp.pattern, dpp.row_mask, dpp.bank_mask),
        (LanePattern::RowShiftRight(3), 15, 14)
    );

    let text =
        "v_or_b32_sdwa v0, sext(v1), v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2";
    let sdwa = lifted("gfx942", text).modifiers.sdwa.expect("SDWA");
    assert_eq!(sdwa.sources, [Part::Byte(2), Part::Whole]);
    assert_eq!(
        (sdwa.result, sdwa.rest_of_result),
        (Part::Word(1), Rest::Zeroed)
    );

    let swizzle = lifted(
        "gfx942",
        "ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,\"01pi0\")",
    );
    assert_eq!(swizzle.modifiers.offset, 0b00010_01000_00110);
    assert_eq!(
        lifted("gfx942", "s_branch done").operands[0].value,
        Value::Symbol(0)
    );
}

#[test]
fn controls_are_typed() {
    let control = |cpu, text| lifted(cpu, text).control;
    assert_eq!(control("gfx700", "s_nop 9"), Control::WaitStates(2));
    assert_eq!(control("gfx942", "s_nop 9"), Control::WaitStates(10));
    assert_eq!(
        control("gfx1100", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"),
        Control::Message(Message::DeallocateVgprs)
    );
    assert_eq!(
        control("gfx942", "n = 2\ns_getreg_b32 s0, hwreg(HW_REG_MODE, 4, n)"),
        Control::HardwareRegister {
            id: 1,
            offset: 4,
            size: 2
        }
    );
    let named = control("gfx1201", "s_wait_alu depctr_sa_sdst(0)");
    assert!(matches!(
        named,
        Control::Dependency(Dependency {
            sa_sdst: Some(0),
            va_vcc: None,
            va_vdst: None,
            ..
        })
    ));
    assert_eq!(named, control("gfx1201", "s_wait_alu 0xff9e"));
    assert_eq!(named, control("gfx1201", "s_wait_alu 0xfffe"));
}

#[test]
fn what_is_not_understood_says_why() {
    let owned = str::to_owned;
    for (text, expected) in [
        ("v_frobnicate_b32 v0", Unreadable::UnknownOpcode),
        ("v_add_f32 v0, v1", Unreadable::TooFewOperands),
        ("v_add_f32 v0, 1 -v1", Unreadable::TooFewOperands),
        ("v_mov_b32 v0, v1, v2", Unreadable::TooManyOperands),
        (
            "v_mov_b32 RESULT, v1",
            Unreadable::NoRegister(owned("RESULT")),
        ),
        (
            "v_mov_b32 v0, v1 shiny",
            Unreadable::UnknownOperand(owned("shiny")),
        ),
        (
            "s_waitcnt vmcnt(later)",
            Unreadable::UnknownValue(owned("vmcnt(later)")),
        ),
        (
            "global_load_dword v0, v1, s[0:1] scope:later",
            Unreadable::UnknownValue(owned("scope:later")),
        ),
    ] {
        assert_eq!(lift(text, target("gfx942")), Err(expected), "{text}");
    }
}
