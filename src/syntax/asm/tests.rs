//! Tests of the parser of assembly.

use super::{Body, Value, parse, parse_fragment};
use crate::gpu::Register;

/// Each operand as its position and its value.
fn operands(text: &str) -> String {
    let statements = parse_fragment(text);
    let last = statements.last().expect("a statement");
    if let Body::Opaque(problem) = last.body {
        return problem.to_owned();
    }
    let shown = last.operands().iter().map(|operand| {
        let value = match operand.value {
            Value::Register(Register::Range(range)) => range.to_string(),
            Value::Register(Register::Special(name)) => name.to_owned(),
            Value::Integer(value) => format!("#{value}"),
            Value::Real(value) => format!("{value:?}"),
            Value::Argument(value) => format!("({value:?})"),
            Value::Named(Some(value)) => format!("{}={value}", last.parts_of(operand).0),
            _ => format!("'{}'", last.text_of(operand)),
        };
        format!("{}:{value}", operand.position)
    });
    shown.collect::<Vec<_>>().join(" ")
}

#[test]
fn operands_are_read_in_every_spelling() {
    for (text, expected) in [
        (
            "v_fma_f32 v0, -v1, -|v2|, neg(abs(s3)) clamp",
            "0:v0 1:v1 2:v2 3:s3 4:'clamp'",
        ),
        ("V_MOV_B16 V0.H, ACC2", "0:v0.h 1:a2"),
        ("v_mov_b32 v0 v1", "0:v0 1:v1"),
        (
            "v_add_f32 v0 /*v256*/, -1.0, v1 /*v257*/ ; sum",
            "0:v0 1:-1.0 2:v1",
        ),
        (
            "image_load v[0:3], [v4, v6], s[0 : 7] dmask:0xf",
            "0:v[0:3] 1:v4 1:v6 2:s[0:7] 3:dmask=15",
        ),
        (
            ".set a, 4\nb = a * 2\nds_read_b64 v[b+2:b+3], v[a] offset: a << 2",
            "0:v[10:11] 1:v4 2:offset=16",
        ),
        (
            "s_waitcnt vmcnt(1) & lgkmcnt (2), expcnt(1+2)",
            "0:vmcnt=1 1:lgkmcnt=2 2:expcnt=3",
        ),
        (
            "v_dual_mov_b32 v0, 1 :: v_dual_mov_b32 v1, vcc_lo",
            "0:v0 1:#1 2:'v_dual_mov_b32' 0:v1 1:vcc_lo",
        ),
        (
            "s_add_u32 s4, s4, v1x@rel32@lo+4",
            "0:s4 1:s4 2:'v1x@rel32@lo+4'",
        ),
        (
            "v_mov_b32 v[unknown], 0",
            "names a register that cannot be worked out",
        ),
        (
            "v_mov_b32 v[3:1], 0",
            "names a register that cannot be worked out",
        ),
        (
            "s_mov_b32 s999, 0",
            "names a register that cannot be worked out",
        ),
    ] {
        assert_eq!(operands(text), expected, "{text}");
    }
}

#[test]
fn comments_of_every_style_are_not_code() {
    let text =
        "# s_a\n// s_b\n; s_c\n/* s_d\ns_e */ s_nop 0 // s_f\none: two: s_nop /* 1 */ 2 ; s_g";
    let statements = parse_fragment(text);
    let found: Vec<_> = statements
        .iter()
        .map(|statement| (statement.line, &*statement.text))
        .collect();
    assert_eq!(
        found,
        [(5, "s_nop 0"), (6, "one"), (6, "two"), (6, "s_nop 2")]
    );
}

#[test]
fn code_may_stand_between_comments() {
    let statements =
        parse_fragment("/* a\nlong comment's end */ one: s_nop /**/ 1\n/**/ two: /**/ s_nop 2");
    let found: Vec<_> = statements
        .iter()
        .map(|statement| &*statement.text)
        .collect();
    assert_eq!(found, ["one", "s_nop 1", "two", "s_nop 2"]);
}

#[test]
fn only_labels_that_control_cannot_reach_start_functions() {
    let text = "first:\n s_cbranch_scc1 exit\ninner:\n s_endpgm\nexit:\n s_branch inner\nsecond:\n s_endpgm\n\
                .section .rodata\ntable:\n .long 1\n.text\n.type third,@function\nthird:\n s_nop 0\n";
    let module = parse(text);
    let found: Vec<_> = module
        .functions
        .iter()
        .map(|function| (function.name, function.statements.len()))
        .collect();
    assert_eq!(found, [("first", 6), ("second", 2), ("third", 2)]);
}

#[test]
fn each_target_directive_names_the_gpu() {
    for (text, gpu) in [
        (
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-\"",
            "gfx90a",
        ),
        (
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900+xnack\"",
            "gfx900",
        ),
        (
            ".amd_amdgpu_isa \"amdgcn-amd-amdpal--gfx10-3-generic\"",
            "gfx10-3-generic",
        ),
        (".hsa_code_object_isa 9,0,12,\"AMD\",\"AMDGPU\"", "gfx90c"),
    ] {
        assert_eq!(parse(text).gpu.as_deref(), Some(gpu));
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 5000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn no_text_makes_the_reader_panic(picks in proptest::collection::vec(0..64usize, 0..24)) {
        const PIECES: &str = "v_mov|s_nop|v|s|0|9|[|]|(|)|:|::|,| |\n|/*|*/|//|;|\"|-|é|\u{a0}|.set|.macro|.if|=|abs|<|>:|\\|.l";
        let pieces: Vec<_> = PIECES.split('|').collect();
        let text: String = picks.iter().map(|pick| pieces[pick % pieces.len()]).collect();
        for statement in parse(&text).functions.iter().flat_map(|function| &function.statements) {
            for operand in statement.operands() {
                proptest::prop_assert!(statement.text_of(operand).starts_with(statement.parts_of(operand).0));
            }
        }
    }
}

#[test]
fn the_newest_compiler_in_the_identifications_made_the_code() {
    let text = ".ident \"AMD clang version 19.0.0git\"\n.ident \"clang version 17.0.6\"";
    assert_eq!(parse(text).llvm_major, Some(19));
    assert_eq!(
        super::llvm_major("Linker: LLD 22.1.0\0clang version 20.1.8\0"),
        Some(20)
    );
    assert_eq!(super::llvm_major("Linker: LLD 22.1.0\0"), None);
}
