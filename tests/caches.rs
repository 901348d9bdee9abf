//! The `caches` check, on compilers with a planted fault.

mod common;

use common::{LLC_23, Run, Scratch, lit_test, wavediff};
use serde_json::Value;

/// Receives a message and passes it on. `SCOPE` stands for the scope of both atomics.
const RELAY: &str =
    "define amdgpu_kernel void @relay(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %flag = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %ready = load atomic i32, ptr addrspace(1) %flag SCOPE acquire, align 4
  %from = getelementptr i32, ptr addrspace(1) %flag, i32 %ready
  %data = load i32, ptr addrspace(1) %from
  store i32 %data, ptr addrspace(1) %out
  store atomic i32 1, ptr addrspace(1) %flag SCOPE release, align 4
  ret void
}
";

fn relay(scope: &str) -> String {
    RELAY.replace("SCOPE", &format!("syncscope(\"{scope}\")"))
}

/// An `llc` whose assembly goes through a `sed -E` program. Its MIR stays right.
fn damaging_output(scratch: &Scratch, edit: &str) -> String {
    let edit = scratch.write("edit.sed", edit);
    scratch.script("llc", &format!(r#""$LLC" "$@" | sed -E -f '{edit}'"#))
}

/// An `llc` that damages the IR before it starts, so that its MIR is wrong too.
fn damaging_input(scratch: &Scratch, edit: &str) -> String {
    let edit = scratch.write("edit.sed", edit);
    let body = format!(
        r#"[ "$1" = --version ] && exec "$LLC" "$@"
sed -E -f '{edit}' | "$LLC" "$@""#
    );
    scratch.script("llc", &body)
}

fn verify(scratch: &Scratch, target: &str, ir: &str, llc: &str) -> Run {
    let input = scratch.write("input.ll", lit_test(&[target], ir));
    wavediff(&[
        "verify",
        &input,
        "--checks=caches",
        "--llc",
        llc,
        "--format=json",
    ])
}

/// The severity of each finding, and what it asks for.
fn needs(run: &Run) -> Vec<String> {
    assert_eq!(run.json()["summary"]["failed"], 0, "{}", run.stdout);
    let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
    let describe = |it: &Value| format!("{} {}", text(&it["severity"]), text(&it["needs"]));
    run.findings().iter().map(describe).collect()
}

fn with_output_edit(target: &str, ir: &str, edit: &str) -> Vec<String> {
    let scratch = Scratch::new();
    needs(&verify(
        &scratch,
        target,
        ir,
        &damaging_output(&scratch, edit),
    ))
}

fn with_input_edit(target: &str, ir: &str, edit: &str) -> Vec<String> {
    let scratch = Scratch::new();
    needs(&verify(
        &scratch,
        target,
        ir,
        &damaging_input(&scratch, edit),
    ))
}

const NOTHING: [&str; 0] = [];

#[test]
fn each_generation_needs_its_own_bits_and_controls() {
    const BOTH_LEVELS: &str = "buffer_gl1_inv and then buffer_gl0_inv";
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "agent", "s/ glc$//", "glc"),
        ("gfx900", "agent", "/buffer_wbinvl1/d", "buffer_wbinvl1_vol"),
        ("gfx900 -mtriple=amdgcn-amd-amdpal", "agent", "s/buffer_wbinvl1/&_vol/", "buffer_wbinvl1"),
        ("gfx90a", "", "/buffer_wbl2/d", "buffer_wbl2"),
        ("gfx90a", "", "/buffer_invl2/d", "buffer_invl2 and then buffer_wbinvl1_vol"),
        ("gfx90a -mattr=+tgsplit", "workgroup", "/buffer_wbinvl1/d", "buffer_wbinvl1_vol"),
        ("gfx942", "", "s/(global_store.*) sc0 sc1/\\1 sc1/", "sc0 sc1"),
        ("gfx942", "agent", "s/buffer_inv sc1/buffer_inv sc0/", "buffer_inv sc1"),
        ("gfx942", "agent", "s/buffer_wbl2 sc1/buffer_wbl2/", "buffer_wbl2 sc1"),
        ("gfx1030", "agent", "s/ dlc$//", "glc dlc"),
        ("gfx1030", "agent", "/buffer_gl0_inv/d", BOTH_LEVELS),
        ("gfx1100", "agent", "s/gl1_inv/gl0_inv/; t; s/gl0_inv/gl1_inv/", BOTH_LEVELS),
        ("gfx1100", "workgroup", "/buffer_gl0_inv/d", "buffer_gl0_inv"),
        ("gfx1200", "workgroup", "s/(global_load.*) scope:SCOPE_SE/\\1/", "scope:SCOPE_SE"),
        ("gfx1200", "cluster", "s/(global_inv.*)_DEV/\\1_SE/", "global_inv scope:SCOPE_DEV"),
        ("gfx1200", "", "/global_wb/d", "global_wb scope:SCOPE_SYS"),
        ("gfx1250", "agent", "/global_wb/d", "global_wb scope:SCOPE_DEV"),
    ];
    for (target, scope, edit, needed) in rows {
        let found = with_output_edit(target, &relay(scope), edit);
        assert_eq!(found, [format!("error {needed}")], "{target}: {edit}");
    }
}

#[test]
fn wider_bits_and_other_controls_that_serve_are_accepted() {
    for (target, scope, edit) in [
        ("gfx942", "workgroup", "s/ sc0$/ sc1/"),
        ("gfx942", "agent", "s/ sc1$/ sc0 sc1/"),
        ("gfx900", "agent", "s/_vol$//"),
        ("gfx1200", "", "s/global_(wb|inv) /global_wbinv /"),
    ] {
        let found = with_output_edit(target, &relay(scope), edit);
        assert_eq!(found, NOTHING, "{target}: {edit}");
    }
}

#[test]
fn only_a_function_that_asks_something_of_the_caches_is_counted() {
    let scratch = Scratch::new();
    let llc = damaging_output(&scratch, "");
    let passed = |target, scope| {
        verify(&scratch, target, &relay(scope), &llc).json()["checks"]["caches"]["passed"].clone()
    };
    assert_eq!(passed("gfx1100", "workgroup"), 1);
    assert_eq!(passed("gfx1100 -mattr=+cumode", "workgroup"), 0);
}

#[test]
fn a_control_in_the_wrong_place_is_reported() {
    let early_invalidate = "/buffer_inv/d; s/.*global_load.* sc1$/\\tbuffer_inv sc1\\n&/";
    let late_write_back = "/buffer_wbl2/d; s/.*global_store.* sc1$/&\\n\\tbuffer_wbl2 sc1/";
    let skipped = "s/.*buffer_inv.*/\\ts_cbranch_scc0 .Lskip\\n&\\n.Lskip:/";
    for (edit, needed) in [
        (early_invalidate, "error buffer_inv sc1"),
        (skipped, "error buffer_inv sc1"),
        (late_write_back, "error buffer_wbl2 sc1"),
    ] {
        assert_eq!(with_output_edit("gfx942", &relay("agent"), edit), [needed]);
    }
}

#[test]
fn fences_may_share_a_control_unless_an_access_parts_them() {
    let ir = |between| {
        format!(
            "define i32 @twice(ptr addrspace(1) %p) {{
  fence syncscope(\"agent\") acquire
  {between}
  fence syncscope(\"agent\") acquire
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}}"
        )
    };
    let without_first = "0,/buffer_inv/{//d}";
    assert_eq!(with_output_edit("gfx942", &ir(""), without_first), NOTHING);
    let parted = ir("%x = load volatile i32, ptr addrspace(1) %p");
    assert_eq!(
        with_output_edit("gfx942", &parted, without_first),
        ["error buffer_inv sc1"]
    );
}

#[test]
fn a_volatile_access_needs_its_bits_and_a_lost_hint_is_a_warning() {
    let ir = "define i32 @hints(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %v = load volatile i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q, !nontemporal !{i32 1}
  ret i32 %v
}";
    assert_eq!(
        with_output_edit("gfx942", ir, "s/ sc0//"),
        ["error sc0 sc1"]
    );
    assert_eq!(with_output_edit("gfx942", ir, "s/ nt$//"), ["warning nt"]);
}

#[test]
fn an_ordering_that_is_lost_before_mir_is_reported() {
    let ir = relay("agent");
    assert_eq!(with_input_edit("gfx942", &ir, ""), NOTHING);
    for (edit, needed) in [
        ("s/ acquire,/ monotonic,/", "error buffer_inv sc1"),
        ("s/ release,/ monotonic,/", "error buffer_wbl2 sc1"),
    ] {
        assert_eq!(with_input_edit("gfx942", &ir, edit), [needed]);
    }
    let two_loads = "define i32 @two(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load atomic i32, ptr addrspace(1) %p syncscope(\"agent\") monotonic, align 4
  %b = load atomic i32, ptr addrspace(1) %q syncscope(\"agent\") monotonic, align 4
  %sum = add i32 %a, %b
  ret i32 %sum
}";
    let found = with_input_edit("gfx942", two_loads, "/%b =/s/agent/wavefront/");
    assert_eq!(found, ["error sc1"]);
}

#[test]
fn a_lost_fence_that_may_be_dead_code_is_a_warning() {
    let ir = |condition| {
        format!(
            "define void @maybe(i1 inreg %c) {{
  br i1 {condition}, label %yes, label %no
yes:
  fence acquire
  br label %no
no:
  ret void
}}"
        )
    };
    let lost = |condition| with_input_edit("gfx900", &ir(condition), "/fence/d");
    assert_eq!(lost("%c"), ["warning buffer_wbinvl1_vol"]);
    assert_eq!(lost("true"), ["error buffer_wbinvl1_vol"]);
    assert_eq!(lost("false"), NOTHING);
}

#[test]
fn bitcode_is_held_to_its_orderings_too() {
    let scratch = Scratch::new();
    let bitcode = scratch.path("input.bc");
    let mut assembler = std::process::Command::new(common::llvm_tool("llvm-as"));
    assembler.args(["llvm-tests/caches/fat-pointer-scope.ll", "-o", &bitcode]);
    assert_eq!(Run::of(&mut assembler).status, 0);
    let run = wavediff(&[
        "verify",
        &bitcode,
        "--mcpu=gfx942",
        "--checks=caches",
        "--format=json",
    ]);
    assert_eq!(needs(&run), ["error sc1"; 2]);
}

#[test]
fn the_source_may_do_without_controls() {
    let scratch = Scratch::new();
    let spared = relay("agent").replace("align 4\n", "align 4, !mmra !0\n")
        + "!0 = !{!\"amdgcn-av\", !\"none\"}\n";
    let run = verify(&scratch, "gfx942", &spared, &LLC_23);
    assert_eq!(needs(&run), NOTHING);
    assert_eq!(run.json()["checks"]["caches"]["passed"], 1);
    let target = "gfx900 -amdgcn-skip-cache-invalidations";
    assert_eq!(with_output_edit(target, &relay("agent"), ""), NOTHING);
}

#[test]
fn llvm_23_reads_polled_data_through_the_scalar_cache() {
    let input = "llvm-tests/caches/scalar-load-after-poll.ll";
    let run = wavediff(&["verify", input, "--llc", &LLC_23, "--format=json"]);
    assert_eq!(needs(&run), ["error a vector load"]);
    assert_eq!(run.findings()[0]["known_bug"], "scalar-load-after-poll");
}

#[test]
fn triage_fails_on_a_loss_and_counts_the_check() {
    let scratch = Scratch::new();
    let old = common::llvm_tool("llc").display().to_string();
    let polling = relay("agent")
        .replace(" acquire,", " monotonic,")
        .replace(" release,", " monotonic,");
    for (ir, edit) in [(relay("agent"), "/buffer_inv/d"), (polling, "s/ sc1$//")] {
        let input = scratch.write("input.ll", lit_test(&["gfx942"], &ir));
        let new = damaging_output(&scratch, edit);
        let sides = ["triage", "--old", &old, "--new", &new];
        let run = wavediff(&[&sides[..], &[&input, "--allow=known", "--format=json"]].concat());
        assert_eq!(run.status, 1, "{}", run.stdout);
        assert_eq!(
            run.json()["checks"]["caches"]["failed"],
            1,
            "{}",
            run.stdout
        );
    }
}

#[test]
fn assembly_alone_cannot_be_checked() {
    let scratch = Scratch::new();
    let input = scratch.write("k.s", "k:\n  s_endpgm\n");
    let run = wavediff(&["verify", &input, "--mcpu=gfx942", "--checks=caches"]);
    assert_eq!(run.status, 2);
    assert!(
        run.stdout.contains("the `caches` check needs IR"),
        "{}",
        run.stdout
    );
}
