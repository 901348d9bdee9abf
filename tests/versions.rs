//! Each version of LLVM is predicted by its own rules, and a known bug excuses only itself.

mod common;

use common::{Run, Scratch, lit_test, wavediff};
use serde_json::Value;

/// Whether the compiler is installed. A test that needs one that is not passes with a remark.
fn has(llc: &str) -> bool {
    let is_installed = which::which(llc).is_ok();
    if !is_installed {
        eprintln!("skipped: there is no {llc}");
    }
    is_installed
}

/// Runs `command` with a compiler whose every output goes through the `sed -E` program `edit`.
fn with_edited(llc: &str, edit: &str, command: &str, input: &str) -> Run {
    let scratch = Scratch::new();
    let edit = scratch.write("edit.sed", edit);
    let filter = format!("sed -E -f '{edit}'");
    let body = format!(r#"{{ {llc} "$@" 2>&1 >&3 | {filter} >&2; }} 3>&1 | {filter}"#);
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
    if !has("llc-23") {
        return;
    }
    let input = "llvm-tests/bugs/wbl2-release.ll";
    let run = with_edited(
        "llc-23",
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
    if !has("llc-23") {
        return;
    }
    let input = "llvm-tests/bugs/loop-fence-lds.ll";
    let run = with_edited(
        "llc-23",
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
    for llc in ["llc-19", "llc-23"].into_iter().filter(|llc| has(llc)) {
        assert_eq!(with_edited(llc, "", "check", &input).status, 0, "{llc}");
        for edit in ["/buffer_inv/Id", "/GLOBAL_LOAD/s/, 0, 16,/, 0, 0,/"] {
            let run = with_edited(llc, edit, "check", &input);
            assert_eq!(run.status, 1, "{llc} {edit}: {}", run.stdout);
        }
    }
}

/// Each file of the folder needs LLVM 23, and is named after the pass that it is for.
#[test]
fn llvm_23_is_predicted_exactly() {
    if !has("llc-23") {
        return;
    }
    for pass in ["waitcnt", "memory-model", "buffer", "wave-reduce"] {
        let input = format!("tests/llvm23/{pass}.ll");
        let run = wavediff(&["check", &input, "--llc=llc-23", "--format=json"]);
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
    if !has("llc-23") {
        return;
    }
    for name in ["subtracts-rows", "permutes-halves"] {
        let input = format!("llvm-tests/wave-reduce/{name}.ll");
        let run = wavediff(&["check", &input, "--llc=llc-23", "--format=json"]);
        assert_eq!(named_bugs(&run), [format!("reduce-{name}")]);
    }
}
