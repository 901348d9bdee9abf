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
    both_edited(["", edit], extension, arguments)
}

/// The same, with a program for the old side and one for the new.
fn both_edited(edits: [&str; 2], extension: &str, arguments: &[&str]) -> (i32, Value) {
    let scratch = Scratch::new();
    scratch.write("k.ll", LOOK_UP);
    scratch.write("old.sed", edits[0]);
    scratch.write("new.sed", edits[1]);
    scratch.shell(
        "target='-triple=amdgcn-amd-amdhsa -mcpu=gfx900'
         llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 k.ll -o k.s
         for side in old new; do
           sed -E -f $side.sed k.s >$side.s
           llvm-mc $target -filetype=obj $side.s -o $side.o
         done",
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
        ("s/next_free_vgpr .*/next_free_vgpr 1/", "look_up"),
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

/// Triages two sides whose edits differ in what stands for `VALUE`.
fn spelt(edit: &str, values: [&str; 2], function: &str) -> (i32, Value) {
    let [old, new] = values.map(|value| edit.replace("VALUE", value));
    both_edited([&old, &new], "s", &["--function", function])
}

#[test]
fn a_field_of_a_descriptor_counts_however_it_is_spelt() {
    for edit in [
        "s/(kernarg_segment_ptr) 1/\\1 VALUE ; note/",
        "s|(kernarg_segment_ptr) 1|\\1 /* note */ VALUE // note|",
        "s/(kernarg_segment_ptr) 1/\\1 (VALUE == 1) \\&\\& 1/",
        "s/(kernarg_segment_ptr) 1/\\1 VALUE/; s/\\.amdhsa_kernel .*/& ; note/",
        "s/(kernarg_segment_ptr) 1/\\1 ON/; 1i ON = VALUE ; note",
        "s/(kernarg_segment_ptr) 1/\\1 ON/; 1i .equ ON, VALUE\n$a .set ON, 1",
        "s/(kernarg_segment_ptr) 1/\\1 ON ; note/; 1i .macro m\\n.endm\\nON = VALUE",
    ] {
        let (status, report) = spelt(edit, ["1", "0"], "plain");
        let regressed = &report["changed"]["regressed"];
        assert_eq!((status, regressed), (1, &json!(1)), "{edit}: {report:#}");
    }
}

#[test]
fn a_field_that_only_the_assembler_can_work_out_is_not_passed_over() {
    let edit = "s/(kernarg_segment_ptr) 1/\\1 .amdgcn.gfx_generation_number - VALUE/";
    let (_, report) = spelt(edit, ["8", "9"], "plain");
    assert_eq!(report["changed"]["unjudged"], 1, "{report:#}");
}

#[test]
fn another_spelling_of_the_same_is_no_change() {
    for edit in [
        "s/kernarg_segment_ptr 1/& ; note/",
        "s/(kernarg_segment_ptr) 1/\\1 ON/; 1i ON = 1",
        "s|\\.end_amdhsa_kernel|/*\\n.amdhsa_user_sgpr_kernarg_preload_length 1\\n*/ &|",
        "/workgroup_id_x 1/d; /denorm_mode_16_64 3/d",
        "s|\\.long\\t22|.short 0x16, 0 // note|",
    ] {
        let (_, report) = edited(edit, "s", &[]);
        assert_eq!(report["classes"]["unchanged"], 3, "{edit}: {report:#}");
    }
}

#[test]
fn data_counts_however_it_is_spelt_and_wherever_it_lies() {
    for (edit, count) in [
        ("s|\\.long\\t22|.short VALUE, 0 // note|", "regressed"),
        ("s/\\.long\\t22/.long N/; 1i N = VALUE", "regressed"),
        ("/^table:/{N; s/.*/table: .long VALUE/}", "regressed"),
        ("s/\\.long\\t22/.4byte VALUE/", "unjudged"),
        (
            "s/\\.long\\t22/.long N/; 1i N = VALUE\n$a N = 1",
            "unjudged",
        ),
        ("s/\\.long\\t22/.rept 1\\n.long VALUE\\n.endr/", "unjudged"),
    ] {
        let (_, report) = spelt(edit, ["22", "23"], "look_up");
        assert_eq!(report["changed"][count], 1, "{edit}: {report:#}");
    }
    for section in [".text", ".section .tables,\"a\""] {
        let edit = |value| format!("s/^table:/{section}\\n&/; s/\\.long\\t22/.long {value}/");
        let (_, report) = both_edited([&edit(22), &edit(23)], "o", &[]);
        assert_eq!(report["changed"]["unjudged"], 1, "{section}: {report:#}");
    }
    let edit = |target| format!("s/\\.long\\t22/.long {target}/");
    let (_, report) = both_edited([&edit("plain"), &edit("look_up")], "o", &[]);
    assert_eq!(report["changed"]["unjudged"], 1, "{report:#}");
}

#[test]
fn metadata_is_compared_and_only_like_launches_are() {
    for (edit, count) in [
        (r"s/(\.offset: +)0$/\14/", "regressed"),
        ("s/global_buffer/by_value/", "unjudged"),
        ("s/(max_flat_workgroup_size:) 64/\\1 128/", "judged"),
    ] {
        for extension in ["s", "o"] {
            let (_, report) = edited(edit, extension, &["--function=plain"]);
            assert_eq!(report["changed"][count], 1, "{edit}: {report:#}");
        }
    }
    let smaller_groups = "s/(max_flat_workgroup_size:) 1024/\\1 64/";
    let (_, report) = edited(smaller_groups, "s", &["--function=look_up"]);
    assert_eq!(report["changed"]["judged"], 1, "{report:#}");
}

#[test]
fn a_callee_that_only_moves_does_not_change_its_caller() {
    let padded = r"s/^callee:/.type other,@function\nother: s_setpc_b64 s[30:31]\n&/";
    let (_, report) = edited(padded, "s", &["--function=look_up"]);
    assert_eq!(report["classes"]["unchanged"], 1, "{report:#}");
}
