//! External compilers, LLVM 23 above all: its MIR, its targets, and the runs that give the snapshots.

mod common;

use std::process::Command;

use common::{COPY_KERNEL, LLC_23, Run, Scratch, lit_test, llvm_tool, wavediff};
use serde_json::Value;

const WITH_ASSEMBLY: &str = "define i32 @with_assembly(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  %y = call i32 asm sideeffect \"v_add_u32 $0, $2, $1\", \"=&v,v,i,~{v7},~{memory}\"(i32 %x, i32 3)
  ret i32 %y
}
";

const RELEASE: &str =
    "define amdgpu_kernel void @release(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 5, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope(\"workgroup\") release, align 4
  ret void
}
";

fn report(command: &str, file: &str, arguments: &[&str]) -> Value {
    wavediff(&[&[command, file, "--format=json"], arguments].concat()).json()
}

/// Checks `text`, and requires that wait insertion matches on that many functions, with no error.
#[track_caller]
fn assert_matches(text: &str, arguments: &[&str], functions: u64) -> Value {
    let scratch = Scratch::new();
    let report = report("check", &scratch.write("input.ll", text), arguments);
    let summary = &report["summary"];
    assert_eq!(
        [
            &summary["errors"],
            &summary["failed"],
            &summary["skipped"],
            &report["passes"]["waitcnt"]["match"]
        ],
        [0, 0, 0, functions],
        "{report:#}"
    );
    report
}

/// llc 23, with the `sed -E` program `edit` applied to all that it prints.
fn edited_23(scratch: &Scratch, edit: &str) -> String {
    let (llc, edit) = (
        &*LLC_23,
        format!("sed -E -f '{}'", scratch.write("edit.sed", edit)),
    );
    scratch.script(
        "llc",
        &format!(r#"{{ '{llc}' "$@" 2>&1 >&3 | {edit} >&2; }} 3>&1 | {edit}"#),
    )
}

#[test]
fn named_waits_and_inline_assembly_are_read() {
    let text = lit_test(
        &["gfx900", "gfx1100", "gfx1200"],
        &[COPY_KERNEL, WITH_ASSEMBLY].concat(),
    );
    for selector in ["-global-isel=0", "-global-isel"] {
        assert_matches(&text, &["--llc", &LLC_23, selector], 6);
    }
}

#[test]
fn a_named_wait_on_the_wrong_counter_is_an_error() {
    let scratch = Scratch::new();
    for (counter, verdict) in [
        ("Vmcnt", "safe"),
        ("Lgkmcnt", "hazardous"),
        ("Newcnt", "unchecked"),
    ] {
        let mir = format!(
            "name: f\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n    \
             $vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec\n    S_WAITCNT .{counter}_0\n    \
             $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec\n    S_ENDPGM 0\n"
        );
        let report = report("verify", &scratch.write("f.mir", mir), &["--mcpu=gfx900"]);
        assert_eq!(report["checker"][verdict], 1, "{counter}: {report:#}");
    }
}

#[test]
fn every_compiler_takes_both_spellings_of_the_target() {
    let run_lines = "; RUN: llc -mtriple=amdgpu9.0a-amd-amdhsa -amdgpu-xnack < %s\n\
                     ; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack- -mattr=-promote-alloca < %s\n";
    let own_triple = "target triple = \"amdgpu10.30-amd-amdhsa\"\n";
    for compiler in [&[][..], &["--llc", "llc-19"], &["--llc", &LLC_23]] {
        assert_matches(&[run_lines, COPY_KERNEL].concat(), compiler, 2);
        assert_matches(&[own_triple, COPY_KERNEL].concat(), compiler, 1);
    }
}

#[test]
fn gpus_that_the_linked_llvm_lacks_are_checked() {
    let arguments = [
        "--llc",
        &LLC_23,
        "--mcpu=gfx1154,gfx1170,gfx11-7-generic",
        "--mtriple=amdgcn-amd-amdhsa",
    ];
    assert_matches(COPY_KERNEL, &arguments, 3);
}

#[test]
fn split_mode_reaches_llvm_23_as_its_attribute() {
    let scratch = Scratch::new();
    let input = scratch.write("input.ll", lit_test(&["gfx942"], RELEASE));
    let faulty = edited_23(
        &scratch,
        r"/s_waitcnt vmcnt\(0\)|S_WAITCNT(_soft)? .Vmcnt_0/d",
    );
    let status = |llc: &str, mode| wavediff(&["verify", &input, "--llc", llc, mode]).status;
    assert_eq!(status(&LLC_23, "--mattr=+tgsplit"), 0);
    assert_eq!(status(&faulty, "--mattr=+tgsplit"), 1);
    assert_eq!(status(&faulty, "--mattr=-tgsplit"), 0);
}

#[test]
fn a_line_that_cannot_be_read_costs_only_its_function() {
    let scratch = Scratch::new();
    let input = scratch.write(
        "input.ll",
        lit_test(&["gfx900"], &[WITH_ASSEMBLY, COPY_KERNEL].concat()),
    );
    let llc = edited_23(&scratch, "s/(INLINEASM .*), 3,/\\1, ?,/");
    let run = wavediff(&["check", &input, "--llc", &llc, "--format=json"]);
    let (report, findings) = (run.json(), run.findings());
    assert_eq!(report["passes"]["waitcnt"]["match"], 1, "{report:#}");
    assert_eq!(report["checker"]["unchecked"], 1);
    assert_eq!(findings[0]["function"], "with_assembly");
    assert!(
        findings[0]["message"]
            .as_str()
            .is_some_and(|message| message.contains(", ?,"))
    );
}

#[test]
fn a_job_takes_two_runs_and_the_version_is_asked_once() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    let llc = scratch.script(
        "llc",
        &format!(r#"echo run >> '{log}'; exec '{}' "$@""#, *LLC_23),
    );
    assert_matches(
        &lit_test(&["gfx900", "gfx942", "gfx1100"], COPY_KERNEL),
        &["--llc", &llc, "-j1"],
        3,
    );
    assert_eq!(
        std::fs::read_to_string(log).expect("a log").lines().count(),
        1 + 3 * 2
    );
}

#[test]
fn bitcode_and_mir_are_inputs_too() {
    let scratch = Scratch::new();
    let input = scratch.write("input.ll", [COPY_KERNEL, RELEASE].concat());
    let target = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100"];
    let (bitcode, mir) = (scratch.path("input.bc"), scratch.path("input.mir"));
    Run::of(Command::new(llvm_tool("llvm-as")).args([&input, "-o", &bitcode]));
    let stop = "-stop-before=si-memory-legalizer";
    Run::of(
        Command::new(&*LLC_23)
            .args(target)
            .args([&input, stop, "-o", &mir]),
    );
    for file in [bitcode, mir] {
        let report = report("check", &file, &[&target[..], &["--llc", &LLC_23]].concat());
        assert_eq!(report["passes"]["waitcnt"]["match"], 2, "{report:#}");
    }
}

#[test]
fn ir_that_only_llvm_23_reads_still_has_its_fusions_judged() {
    let text = "define float @f(i32 %a, i32 %b, i32 %c) {\n  %s = add i32 %a, %b\n  %t = add i32 %s, %c\n  \
                %x = uitofp fast i32 %t to float\n  %y = fmul float %x, f0x3FB8AA3B\n  ret float %y\n}\n";
    let report = assert_matches(text, &["--llc", &LLC_23, "--mtriple=amdgpu9.00"], 1);
    assert_eq!(report["passes"]["three-op"]["match"], 1, "{report:#}");
}

#[test]
fn alias_analysis_is_asked_about_an_external_compilers_ir() {
    let llc = llvm_tool("llc");
    let file = "llvm-tests/waitcnt/alias-offsets.ll";
    let linked = report("check", file, &[]);
    let external = report(
        "check",
        file,
        &["--llc", llc.to_str().expect("a UTF-8 path")],
    );
    assert_eq!(external["passes"]["waitcnt"]["unchecked"], 0);
    assert_eq!(external["passes"], linked["passes"]);
}

#[test]
fn a_crash_keeps_the_functions_before_it() {
    let scratch = Scratch::new();
    let input = scratch.write(
        "input.ll",
        lit_test(&["gfx900"], &[COPY_KERNEL, RELEASE].concat()),
    );
    let cut = "sed '/Machine code for function release/,$d' >&2";
    let body = format!(
        r#"case "$*" in *-print-*) "$LLC" "$@" 2>&1 >/dev/null | {cut}; kill -SEGV $$;; esac
exec "$LLC" "$@""#
    );
    let report = report("check", &input, &["--llc", &scratch.script("llc", &body)]);
    assert_eq!(report["findings"][0]["rule"], "llvm-crash");
    assert_eq!(
        [
            &report["passes"]["waitcnt"]["match"],
            &report["checker"]["safe"]
        ],
        [1, 1]
    );
}

#[test]
fn running_out_of_memory_is_no_crash_however_much_was_printed() {
    let scratch = Scratch::new();
    let input = scratch.write("input.ll", lit_test(&["gfx900"], COPY_KERNEL));
    for last_words in [
        "LLVM ERROR: out of memory",
        "terminate called after throwing an instance of std::bad_alloc",
    ] {
        let body = format!(
            r#"[ "$1" != --version ] || exec "$LLC" "$@"
yes remark | head -n 200000 >&2; echo '{last_words}' >&2; kill -ABRT $$"#
        );
        let run = wavediff(&["check", &input, "--llc", &scratch.script("llc", &body)]);
        assert!(
            run.status == 2 && run.stdout.contains("ran out of memory"),
            "{}",
            run.stdout
        );
    }
}
