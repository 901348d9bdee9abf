//! `triage` of two builds with no IR, where the new code is run against the old.

mod common;

use common::{Run, Scratch};
use serde_json::{Value, json};

const SCALE: &str = r#"
define amdgpu_kernel void @scale(ptr addrspace(1) %in, ptr addrspace(1) %out, TYPE %by) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr TYPE, ptr addrspace(1) %in, i32 %id
  %to = getelementptr TYPE, ptr addrspace(1) %out, i32 %id
  %x = load TYPE, ptr addrspace(1) %from
  %y = OPERATION TYPE %x, %by
  store TYPE %y, ptr addrspace(1) %to
  ret void
}"#;

/// Triages two builds of that kernel, each given as its operation and its level of optimisation.
fn builds(ty: &str, sides: [(&str, &str); 2], file_type: &str, cpu: &str) -> (i32, Value) {
    let scratch = Scratch::new();
    for (side, (operation, level)) in ["old", "new"].into_iter().zip(sides) {
        let ir = SCALE.replace("TYPE", ty).replace("OPERATION", operation);
        let name = if file_type == "obj" { "k.o" } else { "k.s" };
        let output = scratch.write(&format!("{side}/{name}"), "");
        let mut llc = std::process::Command::new("llc-22");
        llc.args([
            "-mtriple=amdgcn-amd-amdhsa",
            "-mcpu",
            cpu,
            level,
            "-filetype",
            file_type,
        ]);
        assert_eq!(
            Run::of(llc.args([&scratch.write("k.ll", ir), "-o", &output])).status,
            0
        );
    }
    let run = scratch.run(&["triage", "--old=old", "--new=new", "--format=json"]);
    (run.status, run.json())
}

#[test]
fn without_ir_the_new_code_is_run_against_the_old() {
    for (file_type, cpu) in [
        ("asm", "gfx942"),
        ("obj", "gfx942"),
        ("obj", "gfx1100"),
        ("obj", "gfx900"),
    ] {
        let (_, report) = builds("i32", [("mul", "-O0"), ("mul", "-O2")], file_type, cpu);
        assert_eq!(
            report["checks"]["values"]["passed"], 1,
            "{file_type} {cpu}: {report:#}"
        );
        assert_eq!(
            report["changed"]["regressed"], 0,
            "{file_type} {cpu}: {report:#}"
        );

        let (status, report) = builds("i32", [("mul", "-O2"), ("add", "-O2")], file_type, cpu);
        assert_eq!(
            (status, &report["findings"][0]["rule"]),
            (1, &json!("wrong-value")),
            "{report:#}"
        );
    }
}

#[test]
fn other_floats_without_ir_may_be_rounding() {
    let (status, report) = builds("float", [("fmul", "-O2"), ("fadd", "-O2")], "asm", "gfx942");
    assert_eq!(
        (status, &report["findings"][0]["rule"]),
        (0, &json!("doubtful-value")),
        "{report:#}"
    );
    assert_eq!(report["changed"]["unjudged"], 1);
}

const LOOK_UP: &str = r#"
@table = internal addrspace(4) constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]
@tile = internal addrspace(3) global [4 x i32] poison
define internal i32 @callee(i32 %x) noinline {
  %y = add i32 %x, 1234
  ret i32 %y
}
define amdgpu_kernel void @look_up(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %id, 3
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %x = load i32, ptr addrspace(4) %entry
  %y = call i32 @callee(i32 %x)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}
define amdgpu_kernel void @plain(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
  store volatile i32 5, ptr addrspace(3) @tile
  store i32 4321, ptr addrspace(1) %out
  ret void
}"#;

/// Triages the code for `LOOK_UP` against itself after a `sed -E` program, as text or as objects.
fn edited(edit: &str, extension: &str, arguments: &[&str]) -> (i32, Value) {
    let scratch = Scratch::new();
    scratch.write("k.ll", LOOK_UP);
    scratch.write("edit.sed", edit);
    scratch.shell(
        "target='-triple=amdgcn-amd-amdhsa -mcpu=gfx900'
         llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 k.ll -o old.s
         sed -E -f edit.sed old.s >new.s
         for side in old new; do llvm-mc $target -filetype=obj $side.s -o $side.o; done",
    );
    let sides = ["old", "new"].map(|side| format!("--{side}={side}.{extension}"));
    let start = ["triage", &sides[0], &sides[1], "--format=json"];
    let run = scratch.run(&[&start, arguments].concat());
    (run.status, run.json())
}

#[test]
fn a_kernel_with_the_same_instructions_answers_for_what_is_around_them() {
    for (edit, function) in [
        (r"s/\.long\t22/.long 23/", "look_up"),
        ("s/0x4d2/0x4d3/", "look_up"),
        ("/user_sgpr_kernarg_segment_ptr/d", "plain"),
        ("s/next_free_vgpr [0-9]+$/next_free_vgpr 1/", "plain"),
    ] {
        let (status, report) = edited(edit, "s", &["--function", function]);
        let regressed = &report["changed"]["regressed"];
        assert_eq!((status, regressed), (1, &json!(1)), "{edit}: {report:#}");
    }
    let (_, report) = edited("s/0x10e1/0x10e2/", "s", &["--function=look_up"]);
    assert_eq!(report["classes"]["unchanged"], 1, "{report:#}");
}

#[test]
fn other_data_in_an_object_leaves_only_its_possible_readers_unjudged() {
    let (_, report) = edited(r"s/\.long\t22/.long 23/", "o", &[]);
    assert_eq!(
        (
            &report["changed"]["unjudged"],
            &report["functions"][0]["function"]
        ),
        (&json!(1), &json!("look_up")),
        "{report:#}"
    );
    let (_, report) = edited("s/ieee_mode 1/ieee_mode 0/", "o", &[]);
    assert!(!report.to_string().contains("data that it may read"));
}

#[test]
fn what_the_host_or_the_source_may_excuse_is_a_warning() {
    for (edit, words) in [
        (
            "s/group_segment_fixed_size 16/group_segment_fixed_size 0/",
            "more LDS",
        ),
        ("s/0x10e1/m0/", "nothing has set"),
    ] {
        let (status, report) = edited(edit, "s", &["--function=plain"]);
        let finding = &report["findings"][0];
        assert_eq!(
            (status, &finding["rule"]),
            (0, &json!("doubtful-value")),
            "{report:#}"
        );
        assert!(
            finding["message"].to_string().contains(words),
            "{finding:#}"
        );
    }
}
