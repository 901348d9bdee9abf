//! Three-operand fusion: a tampered instruction is reported under both selectors, and `opt` is sound.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::Value;

const PAIRS: &str = "llvm-tests/three-op/pairs.ll";
const SOURCES: &str = "llvm-tests/three-op/sources.ll";
const TRUTH_TABLE: &str = "llvm-tests/three-op/truth-table.ll";
const DAG: &str = "-global-isel=0";
const GLOBAL_ISEL: &str = "-global-isel=1";

/// A `sed` program that rewrites the first three sources of `opcode`, which are `\1`, `\2` and `\3`.
fn rewrite(opcode: &str, replacement: &str) -> String {
    format!("s/{opcode}_e64 ([^,]+), ([^,]+), ([^,]+),/{replacement},/")
}

/// The same in the MIR and in the assembly.
fn give_sources(opcode: &str, sources: &str) -> String {
    let in_mir = rewrite(opcode, &format!("{opcode}_e64 {sources}"));
    format!(
        "{in_mir}; /{} /s/, ([^,]+), ([^,]+), ([^,]+)$/, {sources}/",
        opcode.to_lowercase()
    )
}

fn rename(from: &str, to: &str) -> String {
    format!(
        "s/{from}/{to}/; s/{}/{}/",
        from.to_lowercase(),
        to.to_lowercase()
    )
}

/// The verdict on one function, and its errors and warnings, with a compiler whose output goes through `edit`.
fn tampered(
    input: &str,
    function: &str,
    cpu: &str,
    selector: &str,
    edit: &str,
) -> (String, Vec<Value>) {
    let scratch = Scratch::new();
    let llc = scratch.tampering_llc("*", edit);
    let target = [
        "--mtriple=amdgcn-amd-amdhsa",
        "--mcpu",
        cpu,
        selector,
        "--function",
        function,
    ];
    let run = wavediff(
        &[
            &[
                "check",
                input,
                "--pass=three-op",
                "--format=json",
                "--llc",
                &llc,
            ],
            &target[..],
        ]
        .concat(),
    );
    let counts = run.json()["passes"]["three-op"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let verdicts: Vec<_> = counts
        .into_iter()
        .filter(|(_, count)| *count != 0)
        .map(|(verdict, _)| verdict)
        .collect();
    (
        verdicts.join(" "),
        run.findings()
            .into_iter()
            .filter(|finding| finding["severity"] != "note")
            .collect(),
    )
}

/// Requires an error of this rule under both selectors, and returns what it says.
fn reported(rule: &str, input: &str, function: &str, cpu: &str, edit: &str) -> [String; 2] {
    [DAG, GLOBAL_ISEL].map(|selector| {
        let (verdict, findings) = tampered(input, function, cpu, selector, edit);
        assert_eq!(verdict, "differs", "{function} {selector}: {findings:?}");
        let finding = findings
            .iter()
            .find(|finding| finding["rule"] == rule && finding["severity"] == "error");
        finding
            .unwrap_or_else(|| panic!("{function} {selector}: {findings:?}"))
            .to_string()
    })
}

fn llc(arguments: &[&str]) -> String {
    let run = Run::of(
        Command::new(llvm_tool("llc"))
            .args(["-mtriple=amdgcn", "-o=-"])
            .args(arguments),
    );
    assert_eq!(run.status, 0, "{arguments:?}: {}", run.stderr);
    run.stdout
}

fn opt(input: &str, cpu: &str, extra: &[&str]) -> String {
    let run = wavediff(&[&["opt", input, "--pass=three-op", cpu], extra].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn swapped_operands_are_reported_with_the_inputs() {
    let swap = give_sources("V_LSHL_ADD_U32", r"\2, \1, \3");
    for told in reported("wrong-value", PAIRS, "lshl_add", "gfx900", &swap) {
        assert!(
            told.contains("where the IR returns") && told.contains("its inputs"),
            "{told}"
        );
    }
    reported(
        "wrong-value",
        SOURCES,
        "from_memory_and_ids",
        "gfx942",
        &swap,
    );
    reported(
        "wrong-value",
        PAIRS,
        "xad",
        "gfx900",
        &give_sources("V_XAD_U32", r"\1, \3, \2"),
    );
}

#[test]
fn a_wrong_opcode_source_constant_or_table_is_reported() {
    for (input, function, cpu, edit) in [
        (
            PAIRS,
            "lshl_or",
            "gfx900",
            rename("V_LSHL_OR_B32", "V_LSHL_ADD_U32"),
        ),
        (PAIRS, "or3", "gfx1030", rename("V_OR3_B32", "V_XOR3_B32")),
        (
            PAIRS,
            "add3",
            "gfx900",
            give_sources("V_ADD3_U32", r"\1, \2, \2"),
        ),
        (
            PAIRS,
            "add_lshl",
            "gfx900",
            give_sources("V_ADD_LSHL_U32", r"\1, \2, 4"),
        ),
        (
            SOURCES,
            "regrouped",
            "gfx942",
            rename("V_ADD3_U32", "V_XAD_U32"),
        ),
        (
            SOURCES,
            "from_floats",
            "gfx942",
            rename("V_XAD_U32", "V_ADD3_U32"),
        ),
        (
            TRUTH_TABLE,
            "xor_and",
            "gfx950",
            "/V_BITOP3/s/, 72,/, 73,/; s/bitop3:0x48/bitop3:0x49/".to_owned(),
        ),
    ] {
        reported("wrong-value", input, function, cpu, &edit);
    }
}

#[test]
fn the_constant_bus_is_narrower_on_gfx9() {
    let two_sgprs = rewrite("V_ADD3_U32", r"V_ADD3_U32_e64 \1, $sgpr4, $sgpr5");
    for told in reported("illegal-fusion", PAIRS, "add3", "gfx900", &two_sgprs) {
        assert!(
            told.contains("reads 2 scalar values, but the constant bus of gfx900 carries 1"),
            "{told}"
        );
    }
    let (_, findings) = tampered(PAIRS, "add3", "gfx1030", DAG, &two_sgprs);
    assert!(
        findings
            .iter()
            .all(|finding| finding["rule"] != "illegal-fusion"),
        "{findings:?}"
    );
    let three_sgprs = rewrite("V_ADD3_U32", "V_ADD3_U32_e64 $sgpr4, $sgpr5, $sgpr6");
    reported("illegal-fusion", PAIRS, "add3", "gfx1030", &three_sgprs);
}

#[test]
fn only_gfx10_takes_a_literal() {
    let literal = rewrite("V_AND_OR_B32", r"V_AND_OR_B32_e64 \1, 1000, \3");
    reported("illegal-fusion", PAIRS, "and_or", "gfx900", &literal);
    for selector in [DAG, GLOBAL_ISEL] {
        assert_eq!(
            tampered(PAIRS, "and_or", "gfx1030", selector, &literal).1,
            [] as [Value; 0]
        );
    }
}

#[test]
fn an_instruction_that_the_gpu_lacks_is_named() {
    for told in reported(
        "missing-instruction",
        PAIRS,
        "or3",
        "gfx900",
        "s/V_OR3_B32/V_XOR3_B32/",
    ) {
        assert!(
            told.contains("V_XOR3_B32_e64, which gfx900 lacks"),
            "{told}"
        );
    }
}

#[test]
fn another_order_of_the_same_sum_is_equivalent() {
    let rotate = give_sources("V_ADD3_U32", r"\2, \3, \1");
    assert_eq!(
        tampered(PAIRS, "add3", "gfx900", GLOBAL_ISEL, &rotate),
        ("equivalent".to_owned(), vec![])
    );
}

/// The DAG's sources are not known, so only a run can show its fusions right.
#[test]
fn without_a_run_only_the_predicted_instruction_matches() {
    for (selector, verdict) in [(DAG, "unchecked"), (GLOBAL_ISEL, "match")] {
        let run = wavediff(&[
            "check",
            PAIRS,
            "--mcpu=gfx900",
            selector,
            "--function=add3",
            "--checks=waits",
            "--format=json",
        ]);
        assert_eq!(
            run.json()["passes"]["three-op"][verdict],
            1,
            "{}",
            run.stdout
        );
        assert_eq!(run.status, 0);
    }
}

#[test]
fn opt_prints_mir_that_llvm_verifies_and_finishes() {
    let scratch = Scratch::new();
    for (input, cpu, counts) in [
        (PAIRS, "-mcpu=gfx900", [7, 7]),
        (PAIRS, "-mcpu=gfx1200", [8, 8]),
        (TRUTH_TABLE, "-mcpu=gfx950", [3, 2]),
    ] {
        let before = scratch.write(
            "before.mir",
            llc(&[input, cpu, GLOBAL_ISEL, "-stop-before=instruction-select"]),
        );
        for (extra, count) in [&[][..], &["--fix"]].into_iter().zip(counts) {
            let after = opt(&before, cpu, extra);
            assert_eq!(
                after.matches(" = V_").count(),
                count,
                "{cpu} {extra:?}: {after}"
            );
            let after = scratch.write("after.mir", after);
            llc(&[&after, cpu, "-run-pass=none", "-verify-machineinstrs"]);
            llc(&[
                &after,
                cpu,
                "-run-pass=instruction-select",
                "-verify-machineinstrs",
            ]);
        }
    }
}

/// LLVM's own register banks never leave a scalar on a vector operation, but hand-written ones may.
#[test]
fn opt_keeps_within_the_constant_bus() {
    let scratch = Scratch::new();
    let (sgpr, other_sgpr) = ("COPY $sgpr0", "COPY $sgpr1");
    let (inline, literal, other_literal) = (
        "G_CONSTANT i32 64",
        "G_CONSTANT i32 65",
        "G_CONSTANT i32 66",
    );
    for (b, c, cpu, sources) in [
        (sgpr, other_sgpr, "-mcpu=gfx900", None),
        (
            sgpr,
            other_sgpr,
            "-mcpu=gfx1030",
            Some("%0(s32), %1(s32), %2(s32)"),
        ),
        (sgpr, inline, "-mcpu=gfx900", Some("%0(s32), %1(s32), 64")),
        (sgpr, literal, "-mcpu=gfx900", None),
        (
            inline,
            literal,
            "-mcpu=gfx900",
            Some("%0(s32), 64, %2(s32)"),
        ),
        (
            literal,
            other_literal,
            "-mcpu=gfx1030",
            Some("%0(s32), 65, %2(s32)"),
        ),
    ] {
        let text = format!(
            "name: f\nlegalized: true\nregBankSelected: true\nbody: |
               bb.0:
                 %0:vgpr(s32) = COPY $vgpr0
                 %1:sgpr(s32) = {b}
                 %2:sgpr(s32) = {c}
                 %3:vgpr(s32) = G_ADD %0, %1
                 %4:vgpr(s32) = G_ADD %3, %2
                 $vgpr0 = COPY %4\n"
        );
        let after = opt(&scratch.write("before.mir", text), cpu, &[]);
        let fused = after
            .split_once("V_ADD3_U32_e64 ")
            .and_then(|(_, rest)| rest.split(", implicit").next());
        assert_eq!(fused, sources, "{b}, {c}, {cpu}");
        llc(&[
            &scratch.write("after.mir", after),
            cpu,
            "-run-pass=none",
            "-verify-machineinstrs",
        ]);
    }
}

#[test]
fn opt_says_when_the_input_has_no_register_banks() {
    let scratch = Scratch::new();
    let early = scratch.write(
        "early.mir",
        llc(&[PAIRS, "-mcpu=gfx900", GLOBAL_ISEL, "-stop-before=legalizer"]),
    );
    let run = wavediff(&["opt", &early, "--pass=three-op"]);
    assert!(
        run.status == 2 && run.stderr.contains("stop before instruction-select"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_generated_family_has_no_error_and_no_warning() {
    let scratch = Scratch::new();
    let folder = scratch.path("family");
    assert_eq!(wavediff(&["gen", "three-op", "-o", &folder]).status, 0);
    for selector in [DAG, GLOBAL_ISEL] {
        let run = wavediff(&[
            "check",
            &folder,
            "--mcpu=gfx950",
            selector,
            "--pass=three-op",
            "--format=json",
            "--jobs=1",
        ]);
        assert_eq!(
            run.findings()
                .iter()
                .find(|finding| finding["severity"] != "note"),
            None
        );
        assert!(
            run.json()["passes"]["three-op"]["match"].as_u64() > Some(100),
            "{}",
            run.json()["passes"]
        );
    }
}

#[test]
fn ir_that_the_linked_llvm_cannot_read_is_unchecked() {
    let (verdict, findings) = tampered(PAIRS, "add3", "gfx900", DAG, "s/ ret i32/ newer_ret i32/");
    assert!(
        verdict == "unchecked" && findings[0].to_string().contains("cannot read"),
        "{findings:?}"
    );
}
