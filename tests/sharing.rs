//! The `sharing` check as a user meets it. Most tests pair wrong code with its right twin.

mod common;

use std::process::Command;

use common::{LLC_23, Run, Scratch, lit_test, llvm_tool};
use serde_json::Value;

const STATED: &str = ".max_flat_workgroup_size: 256";
const UNSTATED: &str = ".max_flat_workgroup_size: 1024";

/// A kernel whose instructions are parted by `;`. It starts with four times the work-item's id in v1,
/// the mirror image of that in v2, and the integer argument `n` on its way to s4.
fn kernel(gpu: &str, size: &str, code: &str) -> String {
    let (load, wait) = match gpu {
        "gfx950" => ("s_load_dword", "s_waitcnt lgkmcnt(0)"),
        _ => ("s_load_b32", "s_wait_kmcnt 0"),
    };
    let offset = if gpu == "gfx950" {
        ".amdhsa_accum_offset 16"
    } else {
        ""
    };
    let code = code.replace(';', "\n");
    format!(
        r#".amdgcn_target "amdgcn-amd-amdhsa--{gpu}"
.text
.globl k
.type k,@function
k:
{load} s4, s[0:1], 0x8
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 0x3fc, v1
v_readfirstlane_b32 s5, v1
{wait}
{code}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_group_segment_fixed_size 4096
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 32
{offset}
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 4096
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 16
    {size}
    .args:
      - {{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }}
      - {{ .name: n, .offset: 8, .size: 4, .value_kind: by_value }}
...
.end_amdgpu_metadata
"#
    )
}

fn verify(name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch.write(name, contents);
    scratch.run(
        &[
            &["verify", name, "--format=json", "--checks=waits,sharing"],
            flags,
        ]
        .concat(),
    )
}

fn alarms(run: &Run) -> Vec<Value> {
    let mut findings = run.findings();
    findings.retain(|finding| finding["severity"] != "note");
    findings
}

/// The severity, the rule and the needed wait of each error and warning.
fn summary(run: &Run) -> String {
    let describe = |finding: &Value| {
        let words =
            ["severity", "rule", "needs"].map(|key| finding[key].as_str().unwrap_or_default());
        words.join(" ").trim_end().to_owned()
    };
    alarms(run)
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

#[track_caller]
fn assert_finds(gpu: &str, code: &str, expected: &str) {
    let run = verify("k.s", kernel(gpu, STATED, code), &[]);
    assert_eq!(summary(&run), expected, "{code}\n{}", run.stdout);
    if expected.is_empty() {
        assert_eq!(run.json()["checks"]["sharing"]["passed"], 1, "{code}");
    }
}

const WRITE: &str = "ds_write_b32 v1, v0";
const READ: &str = "ds_read_b32 v3, v2; s_waitcnt lgkmcnt(0)";
const SYNC: &str = "s_waitcnt lgkmcnt(0); s_barrier";

fn in_loop(body: &str) -> String {
    format!("again:; {body}; s_sub_i32 s4, s4, 64; s_cmp_gt_i32 s4, 0; s_cbranch_scc1 again")
}

#[test]
fn races_of_one_kind_are_one_finding() {
    let twice = format!("{WRITE}; {READ}; {SYNC}; {WRITE}; {READ}");
    let run = verify("k.s", kernel("gfx950", STATED, &twice), &[]);
    assert_eq!(summary(&run), "error race, error race");
    assert_eq!(run.json()["summary"]["errors"], 1, "{}", run.stdout);
}

#[test]
fn waves_need_a_wait_and_a_barrier_between_a_write_and_a_read() {
    assert_finds("gfx950", &format!("{WRITE}; {SYNC}; {READ}"), "");
    assert_finds("gfx950", &format!("{WRITE}; {READ}"), "error race");
    assert_finds(
        "gfx950",
        &format!("{WRITE}; s_barrier; {READ}"),
        "error race lgkmcnt(0)",
    );
    assert_finds("gfx950", &format!("{WRITE}; ds_read_b32 v3, v1"), "");
}

#[test]
fn a_tile_may_not_be_refilled_under_a_reader() {
    assert_finds(
        "gfx950",
        &in_loop(&format!("{WRITE}; {SYNC}; {READ}; s_barrier")),
        "",
    );
    assert_finds(
        "gfx950",
        &in_loop(&format!("{WRITE}; {SYNC}; {READ}")),
        "error race",
    );
}

/// Two buffers, of which one is filled while the other is read through this register.
fn double_buffer(count: u32, address: &str) -> String {
    let fetch =
        "s_add_u32 m0, s5, s6; s_nop 0; global_load_lds_dword v1, s[0:1]; s_xor_b32 s6, s6, 0x400";
    let read = format!("v_add_u32 v4, s6, {address}; ds_read_b32 v3, v4; {SYNC}");
    let body = format!("{fetch}; s_waitcnt vmcnt({count}); s_barrier; {read}");
    format!("s_mov_b32 s6, 0; {fetch}; {}", in_loop(&body))
}

#[test]
fn a_pipeline_gets_the_count_that_would_do() {
    assert_finds("gfx950", &double_buffer(1, "v2"), "");
    assert_finds("gfx950", &double_buffer(2, "v2"), "error race vmcnt(1)");
    assert_finds(
        "gfx950",
        &double_buffer(2, "v1"),
        "error missing-wait vmcnt(1)",
    );
}

#[test]
fn a_code_object_is_judged_like_its_assembly() {
    let scratch = Scratch::new();
    for (count, expected) in [(1, ""), (2, "error race vmcnt(1)")] {
        let source = scratch.write("k.s", kernel("gfx950", STATED, &double_buffer(count, "v2")));
        let flags = [
            "-triple=amdgcn-amd-amdhsa",
            "-mcpu=gfx950",
            "-filetype=obj",
            "-o",
        ];
        let mut command = Command::new(llvm_tool("llvm-mc"));
        let assembled = Run::of(command.args(flags).args([scratch.path("k.o"), source]));
        assert_eq!(assembled.status, 0, "{}", assembled.stderr);
        let object = std::fs::read(scratch.path("k.o")).expect("the object");
        assert_eq!(summary(&verify("k.o", object, &[])), expected);
    }
}

#[test]
fn an_unknown_address_is_a_warning_at_each_access_until_its_argument_is_stated() {
    let code = "s_add_u32 m0, s4, s5; s_nop 0; global_load_lds_dword v1, s[0:1]; ds_read_b32 v3, v1; ds_read_b32 v4, v1";
    let with = |flags| summary(&verify("k.s", kernel("gfx950", STATED, code), flags));
    assert_eq!(
        with(&[]),
        "warning unproved-wait vmcnt(0), warning unproved-wait vmcnt(0)"
    );
    assert_eq!(with(&["--arg", "n=0x400"]), "");
    assert_eq!(with(&["--arg", "1=0"]), "error missing-wait vmcnt(0)");
}

#[test]
fn code_that_no_inputs_reach_is_unchecked_until_an_argument_leads_there() {
    let code = format!("s_cmp_eq_u32 s4, 0x12345; s_cbranch_scc0 end; {WRITE}; {READ}; end:");
    let run = verify("k.s", kernel("gfx950", STATED, &code), &[]);
    assert_eq!(
        (run.status, &run.json()["checks"]["sharing"]["unchecked"]),
        (0, &1.into())
    );
    let run = verify("k.s", kernel("gfx950", STATED, &code), &["--arg=n=0x12345"]);
    assert_eq!(summary(&run), "error race");
    assert!(
        alarms(&run)[0]["replay"]
            .as_str()
            .is_some_and(|it| it.contains("--arg n=74565"))
    );
}

#[test]
fn a_guessed_size_makes_a_warning_and_a_stated_one_decides() {
    let text = kernel("gfx950", UNSTATED, &format!("{WRITE}; {READ}"));
    assert_eq!(summary(&verify("k.s", &text, &[])), "warning race");
    assert_eq!(
        summary(&verify("k.s", &text, &["--group-size=256"])),
        "error race"
    );
    assert_eq!(summary(&verify("k.s", &text, &["--group-size=64"])), "");
    for bad in [
        "--group-size=0",
        "--group-size=64,64",
        "--group-size=1,1,1,1",
        "--arg=n",
        "--arg=n=x",
    ] {
        assert_eq!(verify("k.s", &text, &[bad]).status, 2, "{bad}");
    }
}

#[test]
fn waves_may_store_the_same_values_but_not_different_ones() {
    let store =
        |value| format!("v_and_b32 v4, 0xfc, v1; ds_write_b32 v4, {value}; ds_read_b32 v3, v4");
    assert_finds("gfx950", &store("v4"), "");
    assert_finds("gfx950", &store("v0"), "error race");
}

#[test]
fn what_rests_on_data_is_no_error() {
    let index = "s_load_dwordx2 s[6:7], s[0:1], 0; s_waitcnt lgkmcnt(0); global_load_dword v4, v1, s[6:7]; s_waitcnt vmcnt(0); v_lshlrev_b32 v4, 2, v4";
    assert_finds("gfx950", &format!("{index}; ds_write_b32 v4, v0"), "");
    assert_finds(
        "gfx950",
        &format!("{index}; ds_add_u32 v4, v0; {READ}"),
        "warning race",
    );
    let poll = "v_mov_b32 v4, 0; spin:; ds_read_b32 v3, v4; s_waitcnt lgkmcnt(0); v_cmp_eq_u32 vcc, 0, v3; s_cbranch_vccnz spin";
    assert_finds("gfx950", &format!("{WRITE}; {poll}"), "warning race");
}

#[test]
fn a_split_barrier_orders_what_ends_before_its_signal() {
    let (write, read) = ("ds_store_b32 v1, v0; s_wait_dscnt 0", "ds_load_b32 v3, v2");
    let (signal, wait) = ("s_barrier_signal -1", "s_barrier_wait -1");
    assert_finds("gfx1201", &format!("{write}; {signal}; {wait}; {read}"), "");
    assert_finds(
        "gfx1201",
        &format!("{signal}; {write}; {wait}; {read}"),
        "error race",
    );
    assert_finds(
        "gfx1201",
        &format!("{write}; {signal}; {read}"),
        "error race",
    );
}

#[test]
fn asynchronous_and_tensor_copies_have_counters_of_their_own() {
    let copies = "global_load_async_to_lds_b32 v1, v1, s[0:1]; global_load_async_to_lds_b32 v1, v1, s[0:1] offset:1024";
    let read = |offset| format!("{copies}; s_wait_asynccnt 1; ds_load_b32 v3, v1 offset:{offset}");
    assert_finds("gfx1250", &read(0), "");
    assert_finds("gfx1250", &read(1024), "error missing-wait asynccnt(0)");

    // Each wave gets two rows of 16 words, from its first lane's address on.
    let words = [
        (8, "1"),
        (9, "s5"),
        (12, "0x20000"),
        (15, "0x100000"),
        (16, "2"),
    ];
    let descriptor = words
        .map(|(register, value)| format!("s_mov_b32 s{register}, {value};"))
        .concat();
    let tensor = format!("{descriptor} tensor_load_to_lds s[8:11], s[12:19]");
    assert_finds(
        "gfx1250",
        &format!("{tensor}; s_wait_tensorcnt 0; ds_load_b32 v3, v1"),
        "",
    );
    assert_finds(
        "gfx1250",
        &format!("{tensor}; ds_load_b32 v3, v1 offset:1024"),
        "",
    );
    assert_finds(
        "gfx1250",
        &format!("{tensor}; ds_load_b32 v3, v1"),
        "error missing-wait tensorcnt(0)",
    );
}

/// `BETWEEN` stands between a store to LDS and a load of another wave's word.
const SWAP: &str = "@tile = addrspace(3) global [256 x i32] poison
define amdgpu_kernel void @swap(ptr addrspace(1) %out) ATTRIBUTES {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  BETWEEN
  %other = xor i32 %id, 255
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %value = load i32, ptr addrspace(3) %theirs
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %at
  ret void
}
";
const FENCED_BARRIER: &str = r#"fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire"#;
const SIZED: &str = r#""amdgpu-flat-work-group-size"="256,256""#;

fn swap(between: &str, attributes: &str) -> String {
    lit_test(
        &["gfx942"],
        &SWAP
            .replace("BETWEEN", between)
            .replace("ATTRIBUTES", attributes),
    )
}

#[test]
fn a_race_says_whose_fault_it_is() {
    assert_eq!(
        summary(&verify("k.ll", swap(FENCED_BARRIER, SIZED), &[])),
        ""
    );
    let run = verify("k.ll", swap("", SIZED), &[]);
    assert_eq!(summary(&run), "error race");
    assert!(run.stdout.contains("the fault is the source's"));

    // A barrier that the compiler loses is an error even at a guessed size.
    let scratch = Scratch::new();
    let llc = scratch.tampering_llc("*", r"/^\s*(s_barrier|S_BARRIER)/d");
    let run = verify("k.ll", swap(FENCED_BARRIER, ""), &["--llc", &llc]);
    assert_eq!(summary(&run), "error race", "{}", run.stdout);
    assert!(run.stdout.contains("the fault is the compiler's"));
}

#[test]
fn the_ir_says_which_accesses_to_global_memory_may_meet() {
    let in_global = |between| {
        let text = swap(between, SIZED).replace("ptr addrspace(3) @tile", "ptr addrspace(1) %tile");
        text.replace("ptr addrspace(3)", "ptr addrspace(1)")
            .replace("%out)", "%out, ptr addrspace(1) %tile)")
    };
    assert_eq!(summary(&verify("k.ll", in_global(FENCED_BARRIER), &[])), "");
    let run = verify("k.ll", in_global(""), &[]);
    assert_eq!(summary(&run), "error race");
    assert!(run.stdout.contains("of argument 1 (tile)"));
    let atomic = in_global("")
        .replace(
            "store i32 %id, ptr addrspace(1) %mine",
            "store atomic i32 %id, ptr addrspace(1) %mine monotonic, align 4",
        )
        .replace(
            "load i32, ptr addrspace(1) %theirs",
            "load atomic i32, ptr addrspace(1) %theirs monotonic, align 4",
        );
    assert_eq!(summary(&verify("k.ll", atomic, &[])), "");
}

#[test]
fn a_wait_on_marks_must_end_the_copies_before_them() {
    let with_marks = |count| {
        let marks = "  call void @llvm.amdgcn.asyncmark()\n".repeat(count);
        let function = format!(
            "define i32 @f(ptr addrspace(1) %from, ptr addrspace(3) inreg %tile) {{
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
{marks}  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  %value = load i32, ptr addrspace(3) %tile
  ret i32 %value
}}
"
        );
        summary(&verify(
            "k.ll",
            lit_test(&["gfx950"], &function),
            &["--llc", &LLC_23],
        ))
    };
    assert_eq!(with_marks(1), "");
    // LLVM 23 forgets a copy at the second mark.
    assert_eq!(with_marks(2), "error missing-wait vmcnt(0)");
}
