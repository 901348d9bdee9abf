//! `wavediff reduce`.

mod common;

use std::fmt::Write;
use std::process::Command;

use common::{LLC_23, Run, Scratch, llvm_tool, wavediff};

const RUN_LINE: &str = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s\n";

/// A kernel that loses the wait for a release's write-back, after `padding` rounds of other work.
fn padded_kernel(padding: usize) -> String {
    let mut text =
        "define amdgpu_kernel void @big(ptr addrspace(1) %data, ptr addrspace(1) %flag) {\n\
                    %v0 = call i32 @llvm.amdgcn.workitem.id.x()\n"
            .to_owned();
    for round in 0..padding {
        let next = round + 1;
        let _ = writeln!(
            text,
            "%p{round} = getelementptr i32, ptr addrspace(1) %data, i32 %v{round}\n\
             %l{round} = load i32, ptr addrspace(1) %p{round}\n\
             %v{next} = xor i32 %l{round}, {round}"
        );
    }
    text + &format!(
        "store atomic i32 %v{padding}, ptr addrspace(1) %flag release, align 4\nret void\n}}\n"
    )
}

fn known_bugs(path: &str) -> Vec<String> {
    let findings = wavediff(&["check", path, "--format=json"]).findings();
    findings
        .iter()
        .filter_map(|finding| Some(finding["known_bug"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn the_result_is_a_short_lit_test_with_the_same_finding() {
    let scratch = Scratch::new();
    let (input, output) = (
        scratch.write("big.ll", RUN_LINE.to_owned() + &padded_kernel(40)),
        scratch.path("it's small.ll"),
    );
    let run = wavediff(&["reduce", &input, "-o", &output]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    let test = std::fs::read_to_string(&output).expect("the test is written");
    assert!(
        test.starts_with(RUN_LINE) && test.lines().count() < 20,
        "{test}"
    );
    assert!(
        test.contains("; error[missing-wait]") && test.contains("`buffer_wbl2"),
        "{test}"
    );
    assert!(!test.contains(" null"), "{test}");
    assert_eq!(known_bugs(&output), ["wbl2-release"]);
}

#[test]
fn bitcode_and_a_gpu_from_the_flags_end_up_in_the_test() {
    let scratch = Scratch::new();
    let source = scratch.write(
        "k.ll",
        padded_kernel(5).replace(") {", ") \"target-cpu\"=\"gfx900\" {"),
    );
    assert_eq!(
        Run::of(Command::new(llvm_tool("llvm-as")).arg(&source)).status,
        0
    );
    let run = wavediff(&["reduce", &scratch.path("k.bc"), "--mcpu", "gfx942"]);
    assert!(
        run.stdout.contains("-mcpu=gfx942") && !run.stdout.contains("gfx900"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(
        known_bugs(&scratch.write("out.ll", run.stdout)),
        ["wbl2-release"]
    );
}

#[test]
fn mir_is_reduced_too() {
    let scratch = Scratch::new();
    let padding = "    $vgpr5 = V_MOV_B32_e32 7, implicit $exec\n".repeat(10);
    let text = format!(
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx1200 -amdgpu-expert-scheduling-mode -start-before=si-insert-waitcnts -o - %s\n\
         ---\nname: f\nmachineFunctionInfo: {{ isEntryFunction: true }}\nbody: |\n  bb.0:\n{padding}    \
         $vgpr0 = V_ADD_U32_e32 $vgpr1, $vgpr1, implicit $exec\n    \
         $vgpr1 = DS_READ_B32_gfx9 $vgpr2, 0, 0, implicit $exec\n    S_ENDPGM 0\n...\n"
    );
    let run = wavediff(&["reduce", &scratch.write("f.mir", text)]);
    assert!(
        run.stdout.starts_with("# RUN: llc") && !run.stdout.contains("V_MOV_B32"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(
        known_bugs(&scratch.write("out.mir", run.stdout)),
        ["expert-valu-war"]
    );
}

#[test]
fn out_of_time_it_still_writes_a_test() {
    let scratch = Scratch::new();
    let input = scratch.write("big.ll", RUN_LINE.to_owned() + &padded_kernel(5));
    let run = wavediff(&["reduce", &input, "--time", "0.001"]);
    assert!(
        run.status == 0 && run.stderr.contains("ran out"),
        "{}",
        run.stderr
    );
    assert_eq!(
        known_bugs(&scratch.write("out.ll", run.stdout)),
        ["wbl2-release"]
    );
}

#[test]
fn says_why_there_is_nothing_to_reduce() {
    let scratch = Scratch::new();
    let unsafe_kernel = scratch.write("bad.ll", RUN_LINE.to_owned() + &padded_kernel(5));
    let clean = scratch.write(
        "clean.ll",
        RUN_LINE.to_owned() + "define amdgpu_kernel void @f() {\nret void\n}\n",
    );
    for (arguments, reason) in [
        (vec![&*clean], "no finding to reduce"),
        (vec![&unsafe_kernel, "--finding", "differs"], "wbl2-release"),
        (vec![&unsafe_kernel, "--mcpu", "gfx943"], "gfx943"),
        (
            vec![&scratch.write("broken.ll", RUN_LINE.to_owned() + "define")],
            "expected",
        ),
        (
            vec![&scratch.write("code.s", "s_endpgm\n")],
            "not IR or MIR",
        ),
        (vec![&scratch.path("absent.ll")], "absent.ll"),
        (vec![&scratch.path("")], "folder"),
    ] {
        let run = wavediff(&[&["reduce"], &arguments[..]].concat());
        assert!(
            run.status == 2 && run.stderr.contains(reason),
            "{arguments:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_report_beside_the_test_says_which_compilers_have_the_finding() {
    let scratch = Scratch::new();
    let input = scratch.write("in.ll", RUN_LINE.to_owned() + &padded_kernel(0));
    let others = format!("--also-llc={},{}", llvm_tool("llc").display(), *LLC_23);
    let reduce = |output: &str| wavediff(&["reduce", &input, "-o", &scratch.path(output), &others]);
    assert_eq!(reduce("small.ll").status, 0);
    let report = std::fs::read_to_string(scratch.path("small.md")).expect("the report is written");
    for part in [
        "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -o - small.ll",
        "store atomic",
        "needs vmcnt(0) first",
        "pull/178316",
    ] {
        assert!(report.contains(part), "{report}");
    }
    let rows = report.lines().filter(|line| line.contains("LLVM version"));
    let answers: Vec<_> = rows.filter_map(|row| row.split('|').nth(2)).collect();
    assert_eq!(answers, [" yes ", " yes ", " no "], "{report}");

    let notes = scratch.write("mine.md", "my notes");
    assert_eq!(reduce("mine.ll").status, 0);
    assert_eq!(
        std::fs::read_to_string(notes).expect("it stays"),
        "my notes"
    );
}
