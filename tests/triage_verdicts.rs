//! What `triage` concludes about a changed function: who is to blame, and what is left unjudged.

mod common;

use common::{LLC_23, Scratch, lit_test, llvm_tool, wavediff};
use serde_json::{Value, json};

/// The kernel gives the variable its place only in the function that it calls.
const WITH_LDS: &str = "@cell = internal addrspace(3) global [64 x i32] poison
@spare = internal addrspace(3) global [64 x i32] poison
define void @called(ptr addrspace(1) %to, i32 %x) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @cell, i32 %id
  store volatile i32 %x, ptr addrspace(3) %own
  %y = load volatile i32, ptr addrspace(3) %own
  %at = getelementptr i32, ptr addrspace(1) %to, i32 %id
  store i32 %y, ptr addrspace(1) %at
  ret void
}
define i32 @forsaken(i32 %x) {
  %at = getelementptr i32, ptr addrspace(3) @spare, i32 %x
  %y = load i32, ptr addrspace(3) %at
  ret i32 %y
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %to, i32 %x) \"amdgpu-flat-work-group-size\"=\"1,64\" {
  call void @called(ptr addrspace(1) %to, i32 %x)
  ret void
}
define i32 @opaque(i32 %x) {
  %y = call i32 asm sideeffect \"v_not_b32 $0, $1\", \"=v,v\"(i32 %x)
  %z = and i32 %y, 255
  ret i32 %z
}
";

/// LLVM 23 cannot legalize the first function on gfx9, with GlobalISel.
const HALVES: &str = "define half @narrow(half %x) {
  %y = fadd half %x, %x
  ret half %y
}
define i32 @wide(i32 %x) {
  %y = add i32 %x, 7
  ret i32 %y
}
";

const TWO_STORES: &str =
    "define amdgpu_kernel void @two(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr i32, ptr addrspace(1) %a, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %b, i32 %id
  %x = load i32, ptr addrspace(1) %first
  %sum = add i32 %x, 1234
  %mixed = xor i32 %x, 4321
  store i32 %sum, ptr addrspace(1) %first
  store i32 %mixed, ptr addrspace(1) %second
  ret void
}
";

const OPAQUE_KERNEL: &str = "define amdgpu_kernel void @opaque(ptr addrspace(1) %out, i32 %x) {
  %y = call i32 asm sideeffect \"v_not_b32 $0, $1\", \"=v,v\"(i32 %x)
  %z = and i32 %y, 255
  store i32 %z, ptr addrspace(1) %out
  ret void
}
";

/// With two loads in flight at a fence that has tags, and a direct load to LDS.
const TAGGED: &str = "define amdgpu_kernel void @tagged(ptr addrspace(1) %from, ptr addrspace(3) %to, ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) %from
  store i32 %x, ptr addrspace(1) %out
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  fence syncscope(\"workgroup\") release, !mmra !0
  ret void
}
!0 = !{!\"amdgpu-synchronize-as\", !\"local\"}
";

fn llc_22() -> String {
    llvm_tool("llc").display().to_string()
}

fn triage(old: &str, new: &str, arguments: &[&str]) -> (i32, Value) {
    let start = ["triage", "--old", old, "--new", new, "--format=json"];
    let run = wavediff(&[&start[..], arguments].concat());
    (run.status, run.json())
}

#[test]
fn a_pass_that_cannot_be_skipped_is_named_too() {
    for (input, pass) in [
        (
            "fat-pointer-array-stride",
            "amdgpu-lower-buffer-fat-pointers",
        ),
        ("bitop3-drops-shared-and", "instruction selection"),
    ] {
        let path = format!("llvm-tests/values/{input}.ll");
        let (status, report) = triage(&LLC_23, &llc_22(), &[&path]);
        assert_eq!((status, &report["findings"][0]["pass"]), (1, &json!(pass)));
    }
}

#[test]
fn only_what_no_run_has_covered_is_unjudged_and_the_reason_is_given() {
    let scratch = Scratch::new();
    let input = scratch.write("lds.ll", lit_test(&["gfx900"], WITH_LDS));
    let (_, report) = triage(&llc_22(), &llc_22(), &["--new-arg=-O0", &input]);
    assert_eq!(
        (&report["changed"], &report["unjudged"]),
        (
            &json!({"regressed": 0, "fixed": 0, "judged": 3, "unjudged": 1}),
            &json!({"its IR has inline assembly with effects": 1})
        )
    );
}

#[test]
fn a_function_that_global_isel_gives_up_on_is_a_regression_and_loses_no_other() {
    let scratch = Scratch::new();
    let input = scratch.write("halves.ll", HALVES);
    let arguments = [&input, "--mcpu=gfx900", "--global-isel"];
    let (status, report) = triage(&llc_22(), &LLC_23, &arguments);
    let summary = &report["summary"];
    assert_eq!(
        (status, &summary["functions"], &summary["uncompared"]),
        (1, &json!(2), &json!(0))
    );
    assert_eq!(report["groups"][0]["title"], "GlobalISel now gives up");
    assert_eq!(report["changed"]["regressed"], 1);
    let (status, report) = triage(&LLC_23, &llc_22(), &arguments);
    assert_eq!((status, &report["changed"]["fixed"]), (0, &json!(1)));
}

#[test]
fn a_failure_of_the_back_ends_own_pass_is_a_regression_too() {
    let scratch = Scratch::new();
    let kernel = "define amdgpu_kernel void @narrow(ptr addrspace(1) %out, float %x) {
  %y = fptrunc float %x to half
  %z = bitcast half %y to i16
  store i16 %z, ptr addrspace(1) %out
  ret void
}
";
    let input = scratch.write("narrow.ll", kernel);
    let (status, report) = triage(
        &llc_22(),
        &LLC_23,
        &[&input, "--mcpu=gfx1100", "--global-isel"],
    );
    assert_eq!((status, &report["changed"]["regressed"]), (1, &json!(1)));
    let message = report["functions"][0]["message"]
        .as_str()
        .expect("a message");
    assert!(message.contains("RegBankLegalize"), "{message}");
}

#[test]
fn a_crash_that_gives_way_to_wrong_code_is_a_regression() {
    let scratch = Scratch::new();
    let crashing = scratch.script(
        "llc",
        r#"case "$*" in --version|--help*) exec "$LLC" "$@";; esac; kill -SEGV $$"#,
    );
    // Only a look at the source's fences shows the second fault.
    for (input, rule) in [
        ("values/bitop3-drops-shared-and.ll", "wrong-value"),
        ("bugs/loop-fence-lds.ll", "missing-wait"),
    ] {
        let path = format!("llvm-tests/{input}");
        let (status, report) = triage(&crashing, &llc_22(), &[&path]);
        let finding = &report["findings"][0];
        assert_eq!((status, &finding["rule"]), (1, &json!(rule)), "{input}");
        assert!(finding["pass"].is_string(), "{finding:#}");
        let (status, report) = triage(&crashing, &llc_22(), &[&path, "--allow", rule]);
        assert_eq!((status, &report["changed"]["regressed"]), (0, &json!(0)));
    }
}

#[test]
fn a_function_that_global_isel_now_takes_answers_for_its_values() {
    let scratch = Scratch::new();
    let input = scratch.write("halves.ll", HALVES);
    let faulty = scratch.tampering_llc("*", "s/v_add_f16/v_mul_f16/");
    let (status, report) = triage(
        &LLC_23,
        &faulty,
        &[&input, "--mcpu=gfx900", "--global-isel"],
    );
    assert_eq!(
        (status, &report["findings"][0]["rule"]),
        (1, &json!("wrong-value"))
    );
}

#[test]
fn a_kernel_whose_ir_cannot_be_run_is_run_against_its_old_code() {
    let scratch = Scratch::new();
    let input = scratch.write("opaque.ll", lit_test(&["gfx900"], OPAQUE_KERNEL));
    let (_, report) = triage(&llc_22(), &llc_22(), &["--new-arg=-O0", &input]);
    assert_eq!(
        (
            &report["checks"]["values"]["unchecked"],
            &report["changed"]["judged"]
        ),
        (&json!(1), &json!(1))
    );
    let faulty = scratch.tampering_llc("*", "s/v_and_b32/v_or_b32/");
    let (_, report) = triage(&llc_22(), &faulty, &[&input]);
    assert_eq!(report["changed"]["unjudged"], 1, "{report:#}");
}

#[test]
fn a_fix_counts_only_if_no_wrong_value_can_hide_behind_it() {
    const WRONG: &str = "s/0x4d2/0x4d3/";
    const NO_WAIT: &str = r"s/0x4d2/0x4d3/; /s_waitcnt vmcnt\(0\)$/d";
    const ALSO_WRONG: &str = "s/0x4d2/0x4d3/; s/0x10e1/0x10e2/";
    const NOT_RUN: &str = r"s/0x4d2/0x4d3/; s/^\ts_endpgm/s_cbranch_cdbgsys .Lx\n.Lx:\n&/";
    for (old, new, count) in [
        (WRONG, "", "fixed"),
        (NO_WAIT, WRONG, "fixed"),
        (NO_WAIT, ALSO_WRONG, "unjudged"),
        (WRONG, NOT_RUN, "unjudged"),
    ] {
        let scratch = Scratch::new();
        let input = scratch.write("two.ll", lit_test(&["gfx900"], TWO_STORES));
        let [old, new] = [("old", old), ("new", new)].map(|(side, edit)| {
            let edit = scratch.write(&format!("{side}.sed"), edit);
            scratch.script(side, &format!(r#""$LLC" "$@" | sed -E -f '{edit}'"#))
        });
        let (_, report) = triage(&old, &new, &[&input]);
        assert_eq!(report["changed"][count], 1, "{count}: {report:#}");
    }
}

#[test]
fn tagged_fences_and_direct_loads_do_not_stop_isolation() {
    let scratch = Scratch::new();
    let input = scratch.write("tagged.ll", TAGGED);
    let arguments = [
        &input,
        "--mcpu=gfx942",
        "--new-arg=-amdgpu-scalarize-global-loads=0",
    ];
    let (_, report) = triage(&llc_22(), &LLC_23, &arguments);
    assert_eq!(report["summary"]["isolated"], 1, "{report:#}");
}

#[test]
fn an_example_marks_the_wait_that_is_gone_and_no_renamed_register() {
    let scratch = Scratch::new();
    let kernel = |body: &str| {
        format!("\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\nk:\n{body}\ts_endpgm\n")
    };
    let load = |to| format!("\tglobal_load_dword v{to}, v[0:1], off\n");
    let use_of =
        |from| format!("\ts_waitcnt vmcnt(0)\n\tglobal_store_dword v[0:1], v{from}, off\n");
    let old = [
        load(2),
        use_of(2),
        "\tds_read_b32 v2, v0\n\ts_waitcnt lgkmcnt(0)\n\tv_not_b32 v2, v2\n".to_owned(),
    ];
    let new = [load(7), use_of(7), "\tv_not_b32 v7, v7\n".to_owned()];
    let old = scratch.write("old.s", kernel(&old.concat()));
    let new = scratch.write("new.s", kernel(&new.concat()));
    let text = wavediff(&["triage", "--old", &old, "--new", &new]).stdout;
    assert!(
        text.contains("      - s_waitcnt lgkmcnt(0)\n        v_not_b32 v7, v7\n"),
        "{text}"
    );
}
