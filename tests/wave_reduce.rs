//! Wave reductions: a tampered expansion is reported, and our own expansions are sound.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::{Value, json};

const LOWERINGS: &str = "llvm-tests/wave-reduce/lowerings.ll";
const CLOBBERED_SCC: &str = "llvm-tests/wave-reduce/clobbered-scc.ll";
const WIDE_COMPARE: &str = "llvm-tests/wave-reduce/wide-compare.ll";
const INTEGER_OPERATIONS: [&str; 9] = [
    "umin", "umax", "min", "max", "add", "sub", "and", "or", "xor",
];

fn reduction(operation: &str, ty: &str, attribute: &str, strategy: u8) -> String {
    format!(
        "define {ty} @{operation}_{ty}_{attribute}({ty} {attribute} %x) {{
           %r = call {ty} @llvm.amdgcn.wave.reduce.{operation}({ty} %x, i32 {strategy})
           ret {ty} %r
         }}\n"
    )
}

fn divergent(operation: &str, ty: &str) -> String {
    reduction(operation, ty, "", 0)
}

/// Checks `ir` with a compiler whose expansion and assembly go through the `sed` program `edit`.
fn tampered(ir: &str, edit: &str) -> Run {
    let scratch = Scratch::new();
    let llc = scratch.tampering_llc("*", edit);
    let input = scratch.write("input.ll", ir);
    wavediff(&[
        "check",
        &input,
        "--mcpu=gfx900",
        "--pass=wave-reduce",
        "--llc",
        &llc,
        "--format=json",
    ])
}

fn only_finding(run: &Run, rule: &str, verdict: &str) -> Value {
    let findings = run.findings();
    assert_eq!(
        findings
            .iter()
            .map(|finding| &finding["rule"])
            .collect::<Vec<_>>(),
        [rule],
        "{}",
        run.stdout
    );
    assert_eq!(
        run.json()["passes"]["wave-reduce"][verdict],
        1,
        "{}",
        run.stdout
    );
    findings[0].clone()
}

/// `edit` has a command for the MIR and one for the assembly.
fn wrong_value(ir: &str, edit: &str) -> String {
    let run = tampered(ir, edit);
    assert_eq!(run.status, 1, "{edit}: {}", run.stdout);
    let finding = only_finding(&run, "wrong-value", "differs");
    format!("{} {}", finding["message"], finding["notes"])
}

fn rename(from: &str, to: &str) -> String {
    format!(
        "s/{from}/{to}/; s/{}/{}/",
        from.to_lowercase(),
        to.to_lowercase()
    )
}

fn tool(name: &str, arguments: &[&str]) -> String {
    let run = Run::of(Command::new(llvm_tool(name)).args(arguments));
    assert_eq!(run.status, 0, "{name} {arguments:?}: {}", run.stderr);
    run.stdout
}

fn output_of(arguments: &[&str]) -> String {
    let run = wavediff(arguments);
    assert_eq!(run.status, 0, "{arguments:?}: {}", run.stderr);
    run.stdout
}

#[test]
fn a_wrong_identity_is_reported_with_the_inputs() {
    let edit = "s/S_MOV_B32 4294967295/S_MOV_B32 4294967294/; /s_mov_b32/s/-1/-2/";
    let told = wrong_value(&divergent("umin", "i32"), edit);
    assert!(
        told.contains("returns `0xfffffffe` where the IR returns `0xffffffff`")
            && told.contains("%x = 0xffffffff"),
        "{told}"
    );
}

#[test]
fn the_identity_of_a_float_minimum_is_a_nan() {
    let edit = "s/S_MOV_B32 2143289344/S_MOV_B32 2139095040/; s/0x7fc00000/0x7f800000/";
    let told = wrong_value(&divergent("fmin", "float"), edit);
    assert!(told.contains("returns `inf"), "{told}");
}

#[test]
fn a_wrong_operation_is_reported() {
    wrong_value(&divergent("umax", "i32"), &rename("S_MAX_U32", "S_MIN_U32"));
    wrong_value(
        &divergent("max", "i64"),
        &rename("V_CMP_GT_I64", "V_CMP_GT_U64"),
    );
    wrong_value(&divergent("add", "i64"), &rename("S_ADDC_U32", "S_ADD_U32"));
    wrong_value(
        &reduction("add", "i32", "inreg", 0),
        &rename("S_MUL_I32", "S_AND_B32"),
    );
}

#[test]
fn a_skipped_lane_and_an_inactive_one_are_reported() {
    let starts_with = |mask: &str| {
        format!(r"s/S_MOV_B64 \$exec/S_MOV_B64 -1/; s/s_mov_b64 (s\[.*\]), exec/{mask}/")
    };
    wrong_value(
        &divergent("xor", "i32"),
        &starts_with(r"s_andn2_b64 \1, exec, 32"),
    );
    wrong_value(&divergent("umax", "i32"), &starts_with(r"s_mov_b64 \1, -1"));
}

#[test]
fn an_endless_loop_is_reported() {
    let told = wrong_value(&divergent("and", "i32"), &rename("S_BITSET0", "S_BITSET1"));
    assert!(told.contains("runs on where the IR ends"), "{told}");
}

#[test]
fn other_code_is_equivalent_if_a_run_shows_it_right() {
    let swap = r"s/S_MIN_U32 (%[0-9]+), (%[0-9]+)/S_MIN_U32 \2, \1/";
    let cannot_run = format!("{swap}; s/s_min_u32.*/ds_gws_barrier v0 gds/");
    for (edit, verdict) in [(swap, "equivalent"), (&cannot_run, "unchecked")] {
        let run = tampered(&divergent("umin", "i32"), edit);
        assert_eq!(
            run.json()["passes"]["wave-reduce"][verdict],
            1,
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_phi_left_naming_the_block_that_was_split_is_reported() {
    let ir = "define i32 @f(i32 %x, i32 inreg %n) {
                entry:
                  %r = call i32 @llvm.amdgcn.wave.reduce.umin(i32 %x, i32 0)
                  %c = icmp eq i32 %n, 0
                  br i1 %c, label %side, label %join
                side:
                  store volatile i32 0, ptr addrspace(1) null
                  br label %join
                join:
                  %p = phi i32 [ %r, %entry ], [ %x, %side ]
                  ret i32 %p
              }";
    let finding = only_finding(&tampered(ir, r"/PHI/s/%bb\.4/%bb.0/"), "differs", "differs");
    assert!(
        finding["message"]
            .to_string()
            .contains("does not lead to it"),
        "{finding}"
    );
}

/// Hands our fixed expansion and its assembly to `check` as if they were LLVM's.
#[test]
fn fixed_expansions_compute_the_right_values_and_pass_the_verifier() {
    let scratch = Scratch::new();
    let mut ir: String = INTEGER_OPERATIONS
        .iter()
        .map(|operation| reduction(operation, "i32", "", 2))
        .collect();
    ir += &(reduction("sub", "i64", "inreg", 0) + &reduction("umax", "i64", "", 2));
    ir += &std::fs::read_to_string(CLOBBERED_SCC).expect("the input is there");
    let input = scratch.write("input.ll", ir);
    // The others are as LLVM's: the uniform minimum, and the 64-bit sub where the GPU has what it uses.
    for (cpu, features, changed) in [
        ("gfx600", "", 12),
        ("gfx803", "", 12),
        ("gfx942", "", 11),
        ("gfx1030", "+wavefrontsize64", 11),
        ("gfx1200", "+wavefrontsize64", 11),
    ] {
        let (cpu, features) = (format!("-mcpu={cpu}"), format!("-mattr={features}"));
        let llc = |arguments: &[&str]| {
            tool(
                "llc",
                &[&["-mtriple=amdgcn", &cpu, &features, "-o=-"], arguments].concat(),
            )
        };
        let before = scratch.write("before.mir", llc(&["-stop-before=finalize-isel", &input]));
        let fixed = output_of(&["opt", &before, "--pass=wave-reduce", "--fix"]);
        assert_eq!(fixed.contains("_dpp"), cpu != "-mcpu=gfx600");
        let fixed = scratch.write("fixed.mir", fixed);
        llc(&["-run-pass=none", "-verify-machineinstrs", &fixed]);

        let compile = [
            "compile",
            &input,
            "-mtriple=amdgcn",
            &cpu,
            &features,
            "--pass=wave-reduce",
            "--fix",
        ];
        let assembly = scratch.write("fixed.s", output_of(&compile));
        let ours = format!(
            r#"case "$*" in
                 *-stop-after=finalize-isel*) exec cat '{fixed}';;
                 *-stop-* | *--version*) exec "$LLC" "$@";;
               esac
               exec cat '{assembly}'"#
        );
        let ours = scratch.staged_llc(&ours);
        let flags = [
            "-mtriple=amdgcn",
            &cpu,
            &features,
            "--pass=wave-reduce",
            "--checks=values",
            "--format=json",
        ];
        let run = wavediff(&[&["check", &input, "--llc", &ours], &flags[..]].concat());
        let findings = run.findings();
        let is_fix = |finding: &Value| finding["rule"] == "fixes-bug";
        assert!(findings.iter().all(is_fix), "{cpu}: {findings:?}");
        let names_scc = |finding: &Value| finding["message"] == "this fixes reduce-clobbers-scc";
        assert!(findings.iter().any(names_scc), "{cpu}: {findings:?}");
        let counts =
            json!({"match": 13 - changed, "equivalent": changed, "differs": 0, "unchecked": 0});
        assert_eq!(run.json()["passes"]["wave-reduce"], counts, "{cpu}");
    }
}

#[test]
fn opt_prints_mir_that_passes_the_verifier() {
    let scratch = Scratch::new();
    for selector in ["-global-isel=0", "-global-isel=1"] {
        let llc = |arguments: &[&str]| {
            tool(
                "llc",
                &[&["-mtriple=amdgcn", "-mcpu=gfx90a", "-o=-"], arguments].concat(),
            )
        };
        let before = scratch.write(
            "before.mir",
            llc(&[selector, "-stop-before=finalize-isel", LOWERINGS]),
        );
        for fix in [&[][..], &["--fix"]] {
            let after = output_of(&[&["opt", &before, "--pass=wave-reduce"], fix].concat());
            assert!(!after.contains("WAVE_REDUCE"));
            llc(&[
                "-run-pass=none",
                "-verify-machineinstrs",
                &scratch.write("after.mir", after),
            ]);
        }
    }
}

#[test]
fn opt_rejects_a_malformed_pseudo() {
    let scratch = Scratch::new();
    for (instr, complaint) in [
        (
            "WAVE_REDUCE_ADD_PSEUDO_I32",
            "needs a result, a register and a strategy",
        ),
        (
            "%1:sgpr_32 = WAVE_REDUCE_ADD_PSEUDO_I32 %0, 0",
            "%0 has no register class",
        ),
        (
            "%1:sgpr_32 = WAVE_REDUCE_MUL_PSEUDO_I32 $vgpr0, 0",
            "unknown reduction",
        ),
    ] {
        let input = scratch.write(
            "input.mir",
            format!("name: f\nbody: |\n  bb.0:\n    {instr}\n"),
        );
        let run = wavediff(&["opt", &input, "--mcpu=gfx900", "--pass=wave-reduce"]);
        assert!(
            run.status == 2 && run.stderr.contains(complaint),
            "{instr}: {}",
            run.stderr
        );
    }
}

#[test]
fn compile_gives_the_assembly_of_llc() {
    for flags in [
        ["-mcpu=gfx900", "-global-isel=0"],
        ["-mcpu=gfx1200", "-global-isel=1"],
    ] {
        let flags = [&[LOWERINGS, "-mtriple=amdgcn"], &flags[..]].concat();
        assert_eq!(
            output_of(&[&["compile"], &flags[..]].concat()),
            tool("llc", &[&["-o=-"], &flags[..]].concat())
        );
    }
}

#[test]
fn compile_with_fix_gives_code_that_assembles() {
    let scratch = Scratch::new();
    for (input, cpu, wanted) in [
        (WIDE_COMPARE, "-mcpu=gfx600", "v_readlane_b32"),
        (LOWERINGS, "-mcpu=gfx700", "v_mul_hi_u32"),
        (LOWERINGS, "-mcpu=gfx803", "row_bcast:31"),
        (LOWERINGS, "-mcpu=gfx1100", "ds_swizzle_b32"),
        (CLOBBERED_SCC, "-mcpu=gfx1030", "s_cselect_b32"),
    ] {
        let assembly = output_of(&[
            "compile",
            input,
            "-mtriple=amdgcn",
            cpu,
            "--fix",
            "--llc-arg=-verify-machineinstrs",
        ]);
        assert!(assembly.contains(wanted), "{cpu}: {assembly}");
        assert!(
            input != CLOBBERED_SCC || assembly.matches("s_cmp_lt_u32").count() == 2,
            "{assembly}"
        );
        tool(
            "llvm-mc",
            &["-triple=amdgcn", cpu, &scratch.write("fixed.s", assembly)],
        );
    }
}

#[test]
fn the_generated_family_matches() {
    let scratch = Scratch::new();
    let folder = scratch.path("family");
    output_of(&["gen", "wave-reduce", "-o", &folder]);
    let run = wavediff(&[
        "check",
        &folder,
        "--mcpu=gfx1100",
        "--pass=wave-reduce",
        "--format=json",
        "--jobs=1",
    ]);
    // Before the pass runs, LLVM 22 folds any reduction of a constant to that constant.
    for finding in run
        .findings()
        .iter()
        .filter(|finding| finding["severity"] != "note")
    {
        let function = finding["function"].as_str().expect("a function");
        let is_folded = ["add", "sub", "xor"]
            .iter()
            .any(|operation| function.starts_with(&format!("{operation}_constant")));
        assert!(is_folded && finding["rule"] == "wrong-value", "{finding}");
    }
    let counts = &run.json()["passes"]["wave-reduce"];
    // Each of the 22 reductions has 3 strategies, and 3 inputs or more that LLVM cannot fold away.
    assert!(
        counts["match"].as_u64() > Some(22 * 3 * 3) && counts["equivalent"] == 0,
        "{counts}"
    );
}
