//! `triage` of folders of assembly: each class and cause, on code small enough to read.

mod common;

use common::{Run, Scratch, wavediff};
use serde_json::json;

const LOAD_0: &str = "global_load_dword v0, v[4:5], off";
const LOAD_1: &str = "global_load_dword v1, v[6:7], off";

/// Instructions are separated by `|`; `L0` and `L1` stand for two loads.
fn kernel(name: &str, code: &str) -> String {
    let code = code
        .replace("L0", LOAD_0)
        .replace("L1", LOAD_1)
        .replace('|', "\n");
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"\n.type {name},@function\n{name}:\n{code}\ns_endpgm\n"
    )
}

fn run(scratch: &Scratch, arguments: &[&str]) -> Run {
    wavediff(
        &[
            &[
                "triage",
                "--old",
                &scratch.path("old"),
                "--new",
                &scratch.path("new"),
            ],
            arguments,
        ]
        .concat(),
    )
}

#[track_caller]
fn expect(old: &str, new: &str, class: &str, titles: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("old/k.s", kernel("k", old));
    scratch.write("new/k.s", kernel("k", new));
    let report = run(&scratch, &["--format=json"]).json();
    let found: Vec<_> = report["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| group["title"].as_str().unwrap())
        .collect();
    assert_eq!(
        (&report["classes"][class], &found[..]),
        (&json!(1), titles),
        "{}",
        report["classes"]
    );
}

#[test]
fn comments_and_the_numbers_of_labels_are_no_change() {
    expect(
        "s_branch .LBB0_1|.LBB0_1:",
        ".Ltmp0:|s_branch  .LBB7_1 ; on|.LBB7_1:",
        "unchanged",
        &[],
    );
}

#[test]
fn a_schedule_may_move_waits_and_change_their_counts() {
    let old = "L0|L1|s_waitcnt vmcnt(1)|v_mov_b32 v2, v0|s_waitcnt vmcnt(0)|v_not_b32 v3, v1";
    let new = "L0|L1|s_waitcnt vmcnt(0)|v_not_b32 v3, v1|v_mov_b32 v2, v0";
    expect(old, new, "registers-or-order", &["another order"]);
    expect(
        "v_mov_b32 v2, v0",
        "v_mov_b32 v3, v0",
        "registers-or-order",
        &["other registers"],
    );
    expect(
        "v_mov_b32 v2, 1",
        "v_mov_b32 v2, 2",
        "instructions-changed",
        &["other constants or modifiers"],
    );
}

#[test]
fn waits_are_compared_by_what_they_are_for() {
    let with = |wait| format!("L0|L1|s_waitcnt vmcnt({wait})|v_mov_b32 v2, v0");
    expect(
        &with(1),
        &with(0),
        "waits-stronger",
        &["wait tightened for the registers of a vector load"],
    );
    expect(
        &with(0),
        &with(1),
        "waits-weaker",
        &["wait relaxed for the registers of a vector load"],
    );
    let amid_noise = format!("s_mov_b32 s0, 0|{}", with(0));
    expect(
        &with(1),
        &amid_noise,
        "waits-stronger",
        &["wait tightened for the registers of a vector load"],
    );
    let (early, late) = (
        "L0|s_waitcnt vmcnt(0)|s_mov_b32 s0, 0|v_not_b32 v0, v0",
        "L0|s_mov_b32 s0, 0|s_waitcnt vmcnt(0)|v_not_b32 v0, v0",
    );
    expect(
        early,
        late,
        "waits-weaker",
        &["wait moved down for the registers of a vector load"],
    );
}

#[test]
fn a_second_hazard_of_one_kind_is_new() {
    let with = |wait| format!("L0|v_mov_b32 v2, v0|L1|{wait}|v_mov_b32 v3, v1");
    let titles = [
        "wait missing after a vector load [missing-wait]",
        "wait removed for the registers of a vector load",
    ];
    expect(
        &with("s_waitcnt vmcnt(0)"),
        &with(""),
        "newly-unsafe",
        &titles,
    );
    expect(
        "L0|v_mov_b32 v2, v0",
        "L0|v_mov_b32 v3, v0",
        "registers-or-order",
        &["other registers"],
    );
}

#[test]
fn cache_operations_buffer_forms_fusion_and_reductions_have_their_groups() {
    let changed = |old, new, title| expect(old, new, "instructions-changed", &[title]);
    expect(
        "buffer_wbinvl1_vol",
        "",
        "newly-unproved",
        &["cache invalidate removed"],
    );
    changed(
        "buffer_wbinvl1_vol",
        "buffer_invl2",
        "cache invalidate replaced",
    );
    changed("L0", "L0 glc", "cache policy of a vector load added");
    let forms = [
        "buffer_store_dword v0, v1, s[0:3], 0 offen",
        "buffer_store_dword v0, off, s[0:3], s4",
    ];
    changed(forms[0], forms[1], "buffer addressing changed");
    changed(
        "v_add_u32 v0, v0, v1|v_add_u32 v0, v0, v2",
        "v_add3_u32 v0, v0, v1, v2",
        "fused operation formed",
    );
    changed(
        "",
        "v_add_u32_dpp v0, v0, v0 row_shr:1",
        "step of a reduction or lane exchange added",
    );
    changed("s_nop 0", "", "`s_nop` removed");
}

#[test]
fn code_that_the_checker_cannot_judge_is_not_called_safe() {
    expect(
        "L0",
        "L0|.long 0xdeadbeef|s_nop 0",
        "could-not-compare",
        &["the checker cannot judge the new code"],
    );
}

#[test]
fn files_and_functions_that_one_side_lacks_are_listed() {
    let scratch = Scratch::new();
    scratch.write("old/sub/both.s", kernel("kept", "") + &kernel("lost", ""));
    scratch.write("new/sub/both.s", kernel("kept", ""));
    scratch.write("new/added.s", kernel("k", ""));
    scratch.write("new/source.ll", "define void @f() { ret void }");
    assert_eq!(run(&scratch, &["--allow=unchecked"]).status, 0);
    let run = run(&scratch, &[]);
    assert_eq!(run.status, 2);
    for line in [
        "only the old side has the function: 1 function",
        "only the new side has the function: 1 function",
        "1 file passed over",
        "No regression in what could be judged.",
    ] {
        assert!(run.stdout.contains(line), "{}", run.stdout);
    }
}

#[test]
fn many_groups_still_fit_one_screen() {
    let scratch = Scratch::new();
    let store = "global_store_dword v[4:5], v2, off";
    let others = [
        "L0",
        "flat_load_dword v0, v[4:5]",
        "ds_read_b32 v0, v4",
        "s_load_dword s0, s[4:5], 0",
        store,
        "buffer_wbinvl1",
    ];
    for (index, other) in others.into_iter().enumerate() {
        for (variant, end) in ["v_add_u32 v1, s0, v0", "s_barrier"]
            .into_iter()
            .enumerate()
        {
            let (with, without) = (
                format!("{other}|s_waitcnt vmcnt(0) lgkmcnt(0)|{end}"),
                format!("{other}|{end}"),
            );
            scratch.write(
                &format!("old/{index}-{variant}.s"),
                kernel("a", &with) + &kernel("b", &without),
            );
            scratch.write(
                &format!("new/{index}-{variant}.s"),
                kernel("a", &without) + &kernel("b", &with),
            );
        }
    }
    let screen = run(&scratch, &[]).stdout;
    assert!(
        screen.lines().count() <= 60 && screen.contains("--verbose shows all"),
        "{screen}"
    );
    assert!(run(&scratch, &["--verbose"]).stdout.lines().count() > 120);
}

fn status(old: &str, new: &str) -> i32 {
    let scratch = Scratch::new();
    scratch.write("old/k.s", old);
    scratch.write("new/k.s", new);
    run(&scratch, &[]).status
}

#[test]
fn an_old_hazard_hides_no_new_one() {
    let old = kernel(
        "k",
        "L0|v_mov_b32 v2, v0|L1|s_waitcnt vmcnt(0)|v_mov_b32 v3, v1",
    );
    for new in [
        "L0|v_mov_b32 v2, v0|L1|s_mov_b32 s0, 0|v_mov_b32 v3, v1",
        "L0|s_waitcnt vmcnt(0)|v_mov_b32 v2, v0|L1|v_mov_b32 v3, v1",
        "L0|s_waitcnt vmcnt(0)|v_mov_b32 v2, v0|L1|s_mov_b32 s0, 0|v_mov_b32 v3, v1",
    ] {
        assert_eq!(status(&old, &kernel("k", new)), 1, "{new}");
    }
}

#[test]
fn a_check_that_is_left_out_finds_nothing() {
    let scratch = Scratch::new();
    let read = "v_not_b32 v2, v0";
    scratch.write(
        "old/k.s",
        kernel("k", &format!("L0|s_waitcnt vmcnt(0)|{read}")),
    );
    scratch.write("new/k.s", kernel("k", &format!("L0|{read}")));
    assert_eq!(run(&scratch, &["--checks=waits"]).status, 1);
    assert_eq!(run(&scratch, &["--checks=spacing"]).status, 0);
}

#[test]
fn a_new_function_is_judged_alone() {
    let old = kernel("k", "");
    for (code, expected) in [
        ("L0", 0),
        ("L0|v_mov_b32 v2, v0", 1),
        ("s_nop 0|.long 0xdeadbeef", 2),
    ] {
        assert_eq!(
            status(&old, &(old.clone() + &kernel("added", code))),
            expected,
            "{code}"
        );
        let scratch = Scratch::new();
        scratch.write("old/k.s", &old);
        scratch.write("new/k.s", &old);
        scratch.write("new/added.s", kernel("added", code));
        assert_eq!(run(&scratch, &[]).status, expected, "{code}");
    }
}

#[test]
fn assembly_cannot_show_that_no_fence_needs_a_wait() {
    let with = |wait, then| kernel("k", &format!("ds_write_b32 v0, v1|{wait}|{then}"));
    let wait = "s_waitcnt lgkmcnt(0)";
    assert_eq!(status(&with(wait, "s_barrier"), &with("", "s_barrier")), 2);
    expect(
        &format!("ds_write_b32 v0, v1|{wait}|global_store_dword v[4:5], v2, off"),
        "ds_write_b32 v0, v1|global_store_dword v[4:5], v2, off",
        "newly-unproved",
        &[
            "waits are weaker, and assembly does not show whether a fence needs them",
            "wait removed after an LDS access, for no register",
        ],
    );
}

#[test]
fn unread_code_is_unchanged_only_in_the_same_text() {
    let with = |comment| format!("; {comment}\n{}", kernel("k", "s_nop 0|.long 0xdeadbeef"));
    assert_eq!(status(&with("a"), &with("a")), 0);
    assert_eq!(status(&with("a"), &with("b")), 2);
}

#[test]
fn with_a_full_disk_the_report_is_printed_instead() {
    let scratch = Scratch::new();
    scratch.write("old/k.s", kernel("k", "L0"));
    scratch.write("new/k.s", kernel("k", "L0|v_mov_b32 v2, v0"));
    let run = run(&scratch, &["--format=json", "-o", "/dev/full"]);
    assert!(
        run.status == 1
            && run
                .stdout
                .contains("\n1 regression. Changed functions: 1 regressed,"),
        "{}",
        run.stdout
    );
    assert!(run.stderr.contains("cannot write /dev/full"));
}

#[test]
fn descriptors_are_compared_and_occupancy_counts_downwards() {
    let scratch = Scratch::new();
    for (side, mode, bytes, waves) in [("old", 1, 0, 8), ("new", 0, 16, 4)] {
        let descriptor = format!(
            ".amdhsa_kernel k\n.amdhsa_ieee_mode {mode}\n.amdhsa_private_segment_fixed_size {bytes}\n\
             .end_amdhsa_kernel\n.section .AMDGPU.csdata\n; Occupancy: {waves}\n"
        );
        scratch.write(&format!("{side}/k.s"), kernel("k", "") + &descriptor);
    }
    let text = run(&scratch, &[]).stdout;
    for part in [
        "the kernel descriptor changed: 1 function in 1 file (ieee_mode, private_segment_fixed_size)",
        "0 -> 16 in",
        "8 -> 4 in",
        "No regression in what could be judged. Changed functions: 0 regressed, 0 fixed, 0 judged, 1 unjudged.",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn other_instructions_are_grouped_by_what_was_traded() {
    let title = "`v_mul_f32` gives way to `v_add_f32`";
    expect(
        "v_mul_f32 v2, 2.0, v0",
        "v_add_f32 v2, v0, v0",
        "instructions-changed",
        &[title],
    );
}
