//! Each version of LLVM is predicted by its own rules, and a known bug excuses only itself.

mod common;

use common::{LLC_23, Run, Scratch, lit_test, wavediff};
use serde_json::Value;

/// Runs `command` with a compiler whose every output goes through the `sed -E` program `edit`.
fn with_edited(llc: &str, edit: &str, command: &str, input: &str) -> Run {
    let scratch = Scratch::new();
    let edit = scratch.write("edit.sed", edit);
    let filter = format!("sed -E -f '{edit}'");
    let body = format!(r#"{{ "{llc}" "$@" 2>&1 >&3 | {filter} >&2; }} 3>&1 | {filter}"#);
    let llc = scratch.script("llc", &body);
    wavediff(&[command, input, "--llc", &llc, "--format=json"])
}

fn alarms(run: &Run) -> Vec<Value> {
    let mut findings = run.findings();
    findings.retain(|finding| finding["severity"] != "note");
    findings
}

fn named_bugs(run: &Run) -> Vec<String> {
    let name = |finding: &Value| finding["known_bug"].as_str().unwrap_or("none").to_owned();
    alarms(run).iter().map(name).collect()
}

#[test]
fn assembly_is_excused_only_by_a_bug_of_its_version() {
    let scratch = Scratch::new();
    let code = std::fs::read_to_string("llvm-tests/bugs/asm/gfx12-load-waw.llc18.s");
    let code = code.expect("the input is there");
    for (ident, name) in [
        (".ident \"clang version 18.1.8\"", "gfx12-load-waw"),
        (".ident \"clang version 22.1.0\"", "none"),
        ("", "none"),
    ] {
        let input = scratch.write("input.s", format!("{code}\n{ident}\n"));
        let run = wavediff(&["verify", &input, "--mcpu=gfx1200", "--format=json"]);
        assert_eq!(named_bugs(&run), [name], "{ident}");
    }
}

#[test]
fn a_new_fault_of_a_known_shape_gets_no_name() {
    const IN_ASSEMBLY: &str = r"/s_waitcnt vmcnt\(0\)$/d";
    let input = "llvm-tests/bugs/lds-dma-join-control.ll";
    assert_eq!(with_edited("$LLC", "", "verify", input).status, 0);
    for edit in [IN_ASSEMBLY, &format!("{IN_ASSEMBLY}\n/S_WAITCNT 3952/d")] {
        let run = with_edited("$LLC", edit, "verify", input);
        let names = named_bugs(&run);
        assert_eq!(run.status, 1, "{edit}");
        assert!(names.iter().all(|name| name == "none"), "{edit}: {names:?}");
    }
}

#[test]
fn a_fix_is_a_note() {
    let input = "llvm-tests/bugs/wbl2-release.ll";
    let run = with_edited(
        &LLC_23,
        "s/LLVM version 23/LLVM version 22/",
        "check",
        input,
    );
    let is_fix = |finding: &Value| finding["message"] == "this fixes wbl2-release";
    assert!(run.findings().iter().any(is_fix), "{}", run.stdout);
    assert_eq!(run.status, 0, "{}", run.stdout);
}

#[test]
fn a_newer_version_takes_the_newest_rules_and_says_so() {
    let input = "llvm-tests/bugs/loop-fence-lds.ll";
    let run = with_edited(
        &LLC_23,
        "s/LLVM version 23/LLVM version 99/",
        "check",
        input,
    );
    let findings = run.findings();
    let notes = findings
        .iter()
        .filter(|finding| finding["rule"] == "newer-llvm");
    assert_eq!(notes.count(), 1, "{}", run.stdout);
    // LLVM 24 fixed this bug, so it excuses nothing in a later version.
    let names = named_bugs(&run);
    assert!(!names.is_empty() && names.iter().all(|name| name == "none"));
}

#[test]
fn another_version_may_not_lose_a_cache_control_or_a_cache_bit() {
    const ACQUIRE: &str = r#"define i32 @acquire(ptr addrspace(1) %flag) {
      %x = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
      ret i32 %x
    }"#;
    let scratch = Scratch::new();
    let input = scratch.write("acquire.ll", lit_test(&["gfx942"], ACQUIRE));
    for llc in ["llc-19", &LLC_23] {
        assert_eq!(with_edited(llc, "", "check", &input).status, 0, "{llc}");
        for edit in ["/buffer_inv/Id", "/GLOBAL_LOAD/s/, 0, 16,/, 0, 0,/"] {
            let run = with_edited(llc, edit, "check", &input);
            assert_eq!(run.status, 1, "{llc} {edit}: {}", run.stdout);
        }
    }
}

/// Each of these files needs LLVM 23, and is named after the pass that it is for.
#[test]
fn llvm_23_is_predicted_exactly() {
    for pass in ["waitcnt", "memory-model", "buffer", "wave-reduce"] {
        let input = format!("tests/llvm23/{pass}.ll");
        // The tensor copy in one of them goes to an address that no run can know.
        let allow = "--allow=unproved-wait";
        let run = wavediff(&["check", &input, "--llc", &LLC_23, allow, "--format=json"]);
        let report = run.json();
        assert_eq!(alarms(&run), [] as [Value; 0], "{pass}");
        assert_eq!(report["summary"]["failed"], 0, "{pass}");
        assert_eq!(
            report["passes"][pass]["match"], report["summary"]["functions"],
            "{pass}"
        );
    }
}

#[test]
fn the_dpp_reductions_of_llvm_23_show_their_bugs() {
    for name in ["subtracts-rows", "permutes-halves"] {
        let input = format!("llvm-tests/wave-reduce/{name}.ll");
        let run = wavediff(&["check", &input, "--llc", &LLC_23, "--format=json"]);
        assert_eq!(named_bugs(&run), [format!("reduce-{name}")]);
    }
}

#[test]
fn the_wait_bugs_of_llvm_23_are_named() {
    for name in [
        "xcnt-removed-branch",
        "xcnt-flat-in-run",
        "store-by-back-edge",
        "halves-of-two-kinds",
    ] {
        let input = format!("llvm-tests/bugs/{name}.ll");
        let run = wavediff(&["check", &input, "--llc", &LLC_23, "--format=json"]);
        assert_eq!(named_bugs(&run), [name]);
    }
}

#[test]
fn a_wait_that_llvm_23_keeps_in_a_kernels_loop_is_not_blamed_on_a_forgotten_store() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string("llvm-tests/bugs/store-by-back-edge.ll");
    let kernel = text
        .expect("the input is there")
        .replace("define void", "define amdgpu_cs void");
    let input = scratch.write("kernel.ll", kernel.replace("amdhsa", "amdpal"));
    assert_eq!(with_edited(&LLC_23, "", "check", &input).status, 0);
    let before_barrier = r"/s_waitcnt vmcnt\(0\)$/{N;/s_barrier/D}";
    let run = with_edited(&LLC_23, before_barrier, "verify", &input);
    assert_eq!(named_bugs(&run), ["none"]);
}

#[test]
fn a_lost_wait_on_xcnt_is_not_blamed_on_a_removed_branch() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string("llvm-tests/bugs/xcnt-removed-branch.ll");
    let straight = text
        .expect("the input is there")
        .replace("  br label %next\nnext:\n", "");
    let input = scratch.write("straight.ll", straight);
    assert_eq!(with_edited(&LLC_23, "", "verify", &input).status, 0);
    let run = with_edited(&LLC_23, "/s_wait_xcnt/d", "verify", &input);
    assert_eq!(named_bugs(&run), ["none"]);
}

#[test]
fn the_small_changes_to_wait_insertion_in_llvm_23_are_predicted() {
    for (name, functions) in [
        ("flush.mir", 2),
        ("doubles.mir", 2),
        ("after-call.ll", 1),
        ("one-base.ll", 1),
    ] {
        let input = format!("tests/llvm23/{name}");
        let run = wavediff(&["check", &input, "--llc", &LLC_23, "--format=json"]);
        assert_eq!(
            run.json()["passes"]["waitcnt"]["match"],
            functions,
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_fusion_of_true_16_bit_values_is_tied_to_the_ir() {
    let run = wavediff(&[
        "check",
        "tests/llvm23/halves.ll",
        "--llc",
        &LLC_23,
        "--format=json",
    ]);
    assert_eq!(
        run.json()["passes"]["three-op"]["match"],
        1,
        "{}",
        run.stdout
    );
    let wrong = with_edited(
        &LLC_23,
        "s/V_XOR3_B32/V_OR3_B32/; s/v_xor3_b32/v_or3_b32/",
        "check",
        "tests/llvm23/halves.ll",
    );
    assert_eq!(alarms(&wrong)[0]["rule"], "wrong-value", "{}", wrong.stdout);
}

#[test]
fn code_is_run_by_the_conventions_of_its_compiler() {
    let input = "tests/llvm23/conventions.ll";
    let run = wavediff(&["check", input, "--llc", &LLC_23, "--format=json"]);
    let values = &run.json()["checks"]["values"];
    assert_eq!(values["passed"], 6, "{}", run.stdout);
}
