//! Assembly means what LLVM's assembler makes of it, and only paths that can happen count.

mod common;

use common::{Scratch, clang};
use serde_json::{Value, json};

const HEAD: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.type k,@function\n";
const LOAD: &str = "global_load_dword v1, v0, s[0:1]";
const USE: &str = "v_add_u32 v2, v1, v1";

fn alarms(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    let run = scratch.run(&[&["verify", "--format=json"], arguments].concat());
    assert_eq!(run.json()["failed"], json!([]));
    let mut findings = run.findings();
    findings.retain(|finding| finding["severity"] != "note");
    findings
}

/// Each error and warning as its rule and its line.
fn lines(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["rule"].as_str().unwrap(), it["line"]);
    alarms(scratch, arguments).iter().map(describe).collect()
}

fn lines_of(code: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("k.s", code.replace("LOAD", LOAD).replace("USE", USE));
    lines(&scratch, &["k.s"])
}

#[test]
fn a_finding_points_at_the_users_line_and_into_each_macro() {
    let scratch = Scratch::new();
    scratch.write(
        "inc/ops.inc",
        ".macro double r\n\n  v_add_u32 v[\\r], v[\\r], v[\\r]\n.endm\n\
         .macro twice r\n.rept 2\n  double \\r\n.endr\n.endm\n",
    );
    let code = format!(
        "{HEAD}.include \"ops.inc\"\nk:\n{LOAD}\n.if SAFE\ns_waitcnt vmcnt(0)\n.endif\n\
         twice 1\ns_endpgm\n"
    );
    scratch.write("k.s", code.replace('\n', "\r\n"));
    let with = |symbol| alarms(&scratch, &["k.s", "-I", "inc", "--defsym", symbol]);
    assert_eq!(with("SAFE=0x1"), [] as [Value; 0]);
    let [finding] = &with("SAFE=0")[..] else {
        panic!("expected one finding");
    };
    assert_eq!(finding["line"], 9);
    assert_eq!(
        finding["source"],
        json!({ "file": "inc/ops.inc", "line": 3, "column": 1 })
    );
    let notes = finding["notes"].to_string();
    let way = "is written at inc/ops.inc:3, from inc/ops.inc:7, from line 9";
    assert!(notes.contains(way), "{notes}");
    let replay = finding["replay"].as_str().unwrap();
    assert!(replay.ends_with("-I inc --defsym SAFE=0"), "{replay}");

    let unread = alarms(&scratch, &["k.s", "-I", "inc"]);
    let message = unread[0]["message"].as_str().unwrap();
    assert!(message.contains("k.s:6: expected absolute"), "{message}");
}

#[test]
fn the_preprocessor_keeps_the_users_lines() {
    let scratch = Scratch::new();
    scratch.write("ops.h", format!("// Loads.\n#define SRC v1\n{LOAD}\n"));
    let code = "k:\n#include \"ops.h\"\n#if defined(__gfx90a__) || SAFE\ns_waitcnt vmcnt(0)\n#endif\n\
                v_add_u32 v2, SRC, SRC\ns_endpgm\n";
    scratch.write("k.S", code);
    let with = |more: &[&str]| lines(&scratch, &[&["k.S", "--clang", &clang()], more].concat());
    assert_eq!(with(&["--mcpu=gfx942"]), ["missing-wait 6"]);
    assert_eq!(with(&["--mcpu=gfx90a"]), [""; 0]);
    assert_eq!(with(&["--mcpu=gfx942", "--", "-DSAFE"]), [""; 0]);
}

#[test]
fn raw_words_are_code_and_a_table_is_not() {
    // A load whose two words stand on two lines, a jump over a wait, and a use.
    let words = ".long 0xdc508000\n.long 0x01000000\n.long 0xbf820001, 0xbf8c0f70\n";
    let table = ".type t,@object\nt:\n.long 0xffffffff\n";
    assert_eq!(
        lines_of(&format!("{HEAD}k:\n{words}USE\ns_endpgm\n{table}")),
        ["missing-wait 7"]
    );
}

#[test]
fn a_subsection_lies_behind_the_code_before_it() {
    let code = format!("{HEAD}k:\nLOAD\n.text 1\nUSE\ns_endpgm\n.text 0\ns_nop 0\n");
    assert_eq!(lines_of(&code), ["missing-wait 6"]);
}

#[test]
fn the_target_may_stand_under_a_condition() {
    let target = |gpu| format!(".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"");
    let (old, new) = (target("gfx700"), target("gfx1201"));
    let scratch = Scratch::new();
    let code = format!(
        ".if NEW\n{new}\n.else\n{old}\n.endif\n.set r, 1\nk:\nflat_load_dword v[r], v[4:5]\n\
         v_mov_b32 v2, v[r]\ns_endpgm\n"
    );
    scratch.write("k.s", code);
    for (symbol, gpu) in [("NEW=0", "gfx700"), ("NEW=1", "gfx1201")] {
        let found = alarms(&scratch, &["k.s", "--defsym", symbol]);
        assert_eq!(
            (&found[0]["rule"], &found[0]["cpu"]),
            (&"missing-wait".into(), &gpu.into())
        );
    }
}

#[test]
fn an_instruction_that_llvm_lacks_costs_only_its_function() {
    let code = format!(
        "{HEAD}.macro use r\nv_mov_b32 v2, v[\\r + base]\n.endm\nbase = 1\n\
         k:\nLOAD\nuse 0\ns_endpgm\nlater:\nv_teleport_b32 v0\ns_endpgm\n"
    );
    assert_eq!(lines_of(&code), ["missing-wait 9", "unchecked 12"]);
}

/// The second load is skipped if `first` sets SCC, and the wait that counts on it if `second` does.
fn is_safe(first: &str, second: &str) -> bool {
    let code = format!(
        "{HEAD}k:\nLOAD\n{first}\ns_cbranch_scc1 skip\nglobal_load_dword v3, v0, s[0:1]\nskip:\n\
         {second}\ns_cbranch_scc1 last\ns_waitcnt vmcnt(1)\nUSE\nlast:\ns_endpgm\n"
    );
    let found = lines_of(&code.replace("; ", "\n"));
    assert!(
        found.iter().all(|it| it.starts_with("missing-wait")),
        "{found:?}"
    );
    found.is_empty()
}

#[test]
fn a_path_that_contradicts_its_own_compares_is_no_witness() {
    for (first, second) in [
        ("s_cmp_eq_u32 s2, 1", "s_cmpk_eq_i32 s2, 1"),
        ("s_cmp_eq_u32 s2, 1", "s_nop 0"),
        ("s_cmp_eq_u32 s2, 1", "s_cmp_gt_u32 2, s2"),
        ("s_cmpk_lt_i32 s2, 0xffff", "s_cmp_gt_u32 s2, 64"),
        (
            "s_cmp_eq_u32 s2, 1",
            "s_sub_u32 s2, s2, 1; s_cmp_eq_u32 s2, 0",
        ),
        (
            "s_cmp_eq_u32 s2, 1",
            "s_mov_b32 s5, s2; s_sub_i32 s5, s5, 1; s_cmp_eq_i32 s5, 0",
        ),
        ("s_cmp_lt_u32 s2, s3", "s_cmp_gt_u32 s3, s2"),
        ("s_bitcmp1_b32 s2, 3", "s_bitcmp1_b32 s2, 3"),
        (
            "s_and_b32 s4, s2, 7; s_cmp_eq_u32 s4, 1",
            "s_and_b32 s5, s2, 7; s_cmp_eq_u32 s5, 1",
        ),
    ] {
        assert!(is_safe(first, second), "{first} / {second}");
    }
}

#[test]
fn a_path_that_some_values_take_is_one() {
    for (first, second) in [
        ("s_cmp_eq_u32 s2, 1", "s_cmp_eq_u32 s2, 2"),
        ("s_cmp_eq_u32 s2, 1", "s_cmp_eq_u32 s3, 1"),
        (
            "s_cmp_eq_u32 s2, 1",
            "s_add_i32 s5, s2, 1; s_cmp_eq_i32 s5, 0",
        ),
        ("s_cmp_eq_u32 s2, 1", "s_add_u32 s3, s3, s3"),
        ("s_cmp_lt_i32 s2, 2", "s_cmp_lt_u32 s2, 2"),
        ("s_cmp_lt_i32 s2, s3", "s_cmp_lt_u32 s2, s3"),
        (
            "s_cmp_eq_u32 s2, 1",
            "s_add_u32 s2, s2, 1; s_cmp_eq_u32 s2, 1",
        ),
        ("s_cmp_eq_u32 s2, 1; s_mov_b32 s2, s3", "s_cmp_eq_u32 s2, 1"),
        (
            "s_cmp_eq_u32 s2, 1",
            "s_mov_b64 s[2:3], vcc; s_cmp_eq_u32 s2, 1",
        ),
        (
            "s_cmp_eq_u32 s2, 1",
            "v_readfirstlane_b32 s2, v9; s_cmp_eq_u32 s2, 1",
        ),
        (
            "s_and_b32 s4, s2, 7; s_cmp_eq_u32 s4, 1",
            "s_and_b32 s5, s2, 15; s_cmp_eq_u32 s5, 1",
        ),
    ] {
        assert!(!is_safe(first, second), "{first} / {second}");
    }
}

#[test]
fn what_would_abort_or_hang_llvms_assembler_costs_no_job() {
    let with_macro = |rest: &str| format!("{HEAD}k:\n.rept 1\nLOAD\n.endr\nUSE\n{rest}\n");
    assert_eq!(
        lines_of(&with_macro("s_endpgm\n.size k, .Lnowhere-k")),
        ["missing-wait 7"]
    );
    assert_eq!(
        lines_of(&with_macro("v_mov_b32 v0, v1 \"\ns_endpgm")).len(),
        1
    );
}
