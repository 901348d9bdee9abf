//! The `values` check as a user meets it. `llvm-tests/values` has right code and LLVM's own bugs.

mod common;

use std::process::Command;

use common::{Run, Scratch, lit_test, llvm_tool, wavediff};
use serde_json::{Value, json};

const RIGHT_CODE: &str = "llvm-tests/values/right-code.ll";
const MISCOMPILED: &str = "llvm-tests/values/or-minus-one-dropped.ll";

/// An `llc` whose assembly goes through a `sed -E` program.
fn faulty_llc(scratch: &Scratch, edit: &str) -> String {
    let edit = scratch.write("edit.sed", edit);
    scratch.script("llc", &format!(r#""$LLC" "$@" | sed -E -f '{edit}'"#))
}

/// The findings on one function of the right code, once the edit has damaged it.
fn planted(function: &str, edit: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(RIGHT_CODE).expect("the input");
    let body: String = text
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("; RUN"))
        .collect();
    let (input, llc) = (
        scratch.write("k.ll", lit_test(&["gfx900"], &body)),
        faulty_llc(&scratch, edit),
    );
    wavediff(&[
        "verify",
        &input,
        "--llc",
        &llc,
        "--checks",
        "values",
        "--function",
        function,
        "--format",
        "json",
    ])
    .findings()
}

#[test]
fn each_kind_of_fault_has_its_rule() {
    for (function, edit, rule, words) in [
        ("packs", "s/ clamp$//", "wrong-value", "the code returns"),
        (
            "loops",
            "s/v_bfe_i32/v_bfe_u32/",
            "broken-convention",
            "does not extend its result",
        ),
        (
            "loops",
            "/s_or_b64 exec, exec/d",
            "broken-convention",
            "it returns with EXEC",
        ),
        (
            "loops",
            "s/s_cbranch_execnz/s_branch/",
            "wrong-value",
            "runs on where the IR ends",
        ),
        (
            "calls",
            "/buffer_load_dword v40/d",
            "broken-convention",
            "v40",
        ),
        (
            "calls",
            "s/v_mov_b32_e32 v40, v0/&\\n\\tv_mov_b32_e32 v2, v1/",
            "wrong-value",
            "the code passes",
        ),
        ("reverses", "/s_barrier/d", "wrong-value", "in memory"),
        (
            "reverses",
            "s/(group_segment_fixed_size) 512/\\1 256/",
            "beyond-descriptor",
            "writes LDS",
        ),
        (
            "reverses",
            "s/(next_free_vgpr) [0-9]+$/\\1 1/",
            "beyond-descriptor",
            "declares 1 VGPRs",
        ),
        (
            "uses_scratch",
            "s/(private_segment_fixed_size) [0-9]+$/\\1 4/",
            "beyond-descriptor",
            "writes scratch",
        ),
        (
            "uses_scratch",
            "/s_addc_u32 s1, s1, 0/d",
            "beyond-descriptor",
            "not the wave's",
        ),
        (
            "looks_up",
            "s/global_store_short/global_store_dword/",
            "wrong-value",
            "where the IR stores `nothing`",
        ),
        (
            "packs",
            "s/v_pk_add_u16/v_pk_maximum_f16/",
            "illegal-instruction",
            "not supported on this GPU",
        ),
    ] {
        let findings = planted(function, edit);
        let is_expected = |finding: &Value| {
            finding["rule"] == rule
                && finding["message"]
                    .as_str()
                    .is_some_and(|text| text.contains(words))
        };
        assert!(
            findings.len() == 1 && is_expected(&findings[0]),
            "{edit}: {findings:#?}"
        );
    }
}

/// The rule and the message of each finding on some IR for gfx900, once the edit has damaged its code.
fn damaged(body: &str, edit: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let input = scratch.write("k.ll", lit_test(&["gfx900"], body));
    let llc = faulty_llc(&scratch, edit);
    let run = wavediff(&[
        "verify", &input, "--llc", &llc, "--checks", "values", "--format", "json",
    ]);
    run.findings()
        .iter()
        .map(|finding| format!("{} {}", finding["rule"], finding["message"]))
        .collect()
}

#[test]
fn faults_that_need_the_right_kind_of_trial_are_found() {
    let gathers = "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %own
  store i32 %value, ptr addrspace(1) %out
  ret void
}";
    let indexes = "define i32 @f(ptr addrspace(1) %in, i32 %index) {
  %element = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %r = load i32, ptr addrspace(1) %element
  ret i32 %r
}";
    let counts = "define amdgpu_kernel void @k(ptr addrspace(1) %total, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = atomicrmw add ptr addrspace(1) %total, i32 1 syncscope(\"agent\") monotonic
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %old, ptr addrspace(1) %own
  ret void
}";
    let calls =
        "declare void @g()\ndefine amdgpu_kernel void @k() {\n  call void @g()\n  ret void\n}";
    for (body, edit, expected) in [
        // Only lanes that race to store show it.
        (
            gathers,
            "s/(v_lshlrev_b32_e32 v0), 2/\\1, 9/",
            "wrong-value",
        ),
        // Only a negative index does.
        (indexes, "s/v_ashrrev_i32/v_lshrrev_b32/", "wrong-value"),
        (counts, "s/v_add_u32_e32/v_sub_u32_e32/", "doubtful-value"),
        (
            calls,
            "s/v_or3_b32 v31/v_add3_u32 v30/",
            "the wrong workitem.id",
        ),
        (
            indexes,
            "s/(global_load_dword.*off)/\\1 offset:4096/",
            "the assembler refuses",
        ),
    ] {
        assert_eq!(damaged(body, ""), [""; 0]);
        let findings = damaged(body, edit);
        assert!(
            findings.len() == 1 && findings[0].contains(expected),
            "{edit}: {findings:?}"
        );
    }
}

#[test]
fn constants_are_held_against_their_initializers() {
    let body = r#"@words = private addrspace(4) constant [3 x i32] [i32 11, i32 22, i32 33]
@text = addrspace(4) constant [4 x i8] c"a;\0A\00"
@both = internal addrspace(4) constant [2 x ptr addrspace(4)] [ptr addrspace(4) @words, ptr addrspace(4) @text]
define i8 @look_up(i32 %table, i32 %index) {
  %slot = getelementptr ptr addrspace(4), ptr addrspace(4) @both, i32 %table
  %start = load ptr addrspace(4), ptr addrspace(4) %slot
  %at = getelementptr i8, ptr addrspace(4) %start, i32 %index
  %byte = load i8, ptr addrspace(4) %at
  ret i8 %byte
}
"#;
    assert_eq!(damaged(body, ""), [] as [String; 0]);
    for (edit, words) in [
        (
            r"s/\.long\t22/.long 23/",
            "`0x17` in byte 4 of the constant `words`",
        ),
        (
            r"/\.long\t33/d",
            "nothing in byte 8 of the constant `words`",
        ),
        (r"s/a;/b;/", "`0x62` in byte 0 of the constant `text`"),
        (r"s/\.quad\ttext/.quad .Lwords/", "of the constant `both`"),
    ] {
        let findings = damaged(body, edit);
        assert!(findings.concat().contains(words), "{edit}: {findings:?}");
    }
}

#[test]
fn a_compiler_is_held_to_its_own_assembler() {
    let body = "define i32 @f(i32 %a, i32 %b) {\n  %r = sub i32 %a, %b\n  ret i32 %r\n}";
    let findings = damaged(body, "s/v_sub_u32_e32/v_frobnicate/");
    assert_eq!(
        findings,
        [r#""illegal-instruction" "the assembler refuses an instruction: invalid instruction""#]
    );

    // This compiler's assembler knows more than the linked one.
    let scratch = Scratch::new();
    let patched = r#"case "$*" in *filetype=obj*) exit 0 ;; esac; "$LLC" "$@" | sed s/v_sub_u32_e32/v_frobnicate/"#;
    let (input, llc) = (
        scratch.write("k.ll", lit_test(&["gfx900"], body)),
        scratch.script("llc", patched),
    );
    let run = wavediff(&[
        "verify", &input, "--llc", &llc, "--checks", "values", "--format", "json",
    ]);
    assert_eq!(
        (
            run.findings().len(),
            &run.json()["checks"]["values"]["unchecked"]
        ),
        (0, &json!(1))
    );
}

#[test]
fn a_register_that_nothing_wrote_is_named() {
    let findings = planted(
        "overflows",
        "s/^\\ts_setpc_b64/\\tv_add_u32_e32 v0, v9, v0\\n&/",
    );
    let excerpt = findings[0]["excerpt"].as_array().expect("an excerpt");
    let blamed = excerpt
        .iter()
        .find(|line| line["primary"] == true)
        .expect("a line");
    assert_eq!(blamed["text"], "  v_add_u32_e32 v0, v9, v0");
    assert!(
        blamed["label"]
            .as_str()
            .is_some_and(|label| label.contains("v9") && label.contains("nothing has set")),
        "{blamed}"
    );
}

#[test]
fn a_finding_has_its_smallest_input_and_replays() {
    let finding =
        &wavediff(&["check", MISCOMPILED, "--trials", "3", "--format", "json"]).findings()[0];
    let witness = &finding["witness"];
    assert_eq!(
        (&witness["lane"], &witness["expected"], &witness["found"]),
        (&json!(0), &json!("0xffffffff00000007"), &json!("0x7"))
    );
    assert!(
        witness["inputs"][2]
            .as_str()
            .is_some_and(|input| input.ends_with("reads 0")),
        "{witness}"
    );
    let replay = finding["replay"].as_str().expect("a command");
    let arguments: Vec<_> = replay
        .split(' ')
        .skip(1)
        .chain(["--format", "json"])
        .collect();
    assert_eq!(&wavediff(&arguments).findings()[0], finding);
}

#[test]
fn more_trials_can_be_asked_for() {
    let trials = |count: &str| {
        let run = wavediff(&[
            "verify",
            RIGHT_CODE,
            "--mcpu",
            "gfx942",
            "--function",
            "packs",
            "--trials",
            count,
            "--format",
            "json",
        ]);
        let report = run.json();
        report["runs"]["trials"].as_u64().expect("a count")
            / report["summary"]["jobs"].as_u64().expect("a count")
    };
    assert!(trials("1") < 1000);
    assert!(trials("1000") >= 1000);
}

#[test]
fn a_function_that_compares_nothing_is_counted_and_fails_nothing() {
    let scratch = Scratch::new();
    let body = "define void @idle() {\n  ret void\n}\ndefine void @lost() {\n  store i32 1, ptr addrspace(1) poison\n  ret void\n}\n";
    let run = wavediff(&[
        "verify",
        &scratch.write("k.ll", lit_test(&["gfx1100"], body)),
        "--format",
        "json",
    ]);
    let report = run.json();
    assert_eq!(
        (
            run.status,
            &report["checks"]["values"]["unchecked"],
            &report["checker"]["unchecked"]
        ),
        (0, &json!(2), &json!(0))
    );
    assert_eq!(
        report["runs"]["not_run"]["it leaves no value that its IR defines"],
        1
    );
}

#[test]
fn checks_can_be_chosen() {
    let run = |checks| {
        wavediff(&[
            "verify",
            MISCOMPILED,
            "--checks",
            checks,
            "--format",
            "json",
        ])
    };
    let (waits, values) = (run("waits"), run("values"));
    assert_eq!(
        (waits.status, &waits.json()["checks"]["values"]),
        (0, &Value::Null)
    );
    assert_eq!(
        (values.status, &values.json()["checks"]["waits"]),
        (1, &Value::Null)
    );
    assert_eq!(values.json()["checker"]["hazardous"], 1);
    let scratch = Scratch::new();
    let assembly = wavediff(&[
        "verify",
        &scratch.write("k.s", "s_endpgm\n"),
        "--mcpu",
        "gfx900",
        "--checks",
        "values",
    ]);
    assert_eq!(assembly.status, 2);
    assert!(assembly.stdout.contains("needs IR"), "{}", assembly.stdout);
}

#[test]
fn bitcode_is_run_like_text() {
    let scratch = Scratch::new();
    let bitcode = scratch.path("k.bc");
    assert_eq!(
        Run::of(Command::new(llvm_tool("llvm-as")).args([MISCOMPILED, "-o", &bitcode])).status,
        0
    );
    let llc = llvm_tool("llc").display().to_string();
    for compiler in [&[][..], &["--llc", &llc]] {
        let arguments = [
            "verify",
            &bitcode,
            "--mtriple",
            "amdgcn-amd-amdhsa",
            "--mcpu",
            "gfx1100",
            "--format",
            "json",
        ];
        assert_eq!(
            wavediff(&[&arguments, compiler].concat()).findings()[0]["rule"],
            "wrong-value"
        );
    }
}

#[test]
fn triage_tells_a_wrong_value_from_a_harmless_change() {
    let scratch = Scratch::new();
    let input = scratch.write(
        "k.ll",
        lit_test(
            &["gfx900"],
            "define i32 @f(i32 %a, i32 %b) {\n  %r = sub i32 %a, %b\n  ret i32 %r\n}\n",
        ),
    );
    let llc = llvm_tool("llc").display().to_string();
    let triage = |edit| {
        let run = wavediff(&[
            "triage",
            "--old",
            &llc,
            "--new",
            &faulty_llc(&scratch, edit),
            &input,
            "--format",
            "json",
        ]);
        (run.status, run.json()["changed"].clone())
    };
    let changed = |regressed, judged| json!({"regressed": regressed, "fixed": 0, "judged": judged, "unjudged": 0});
    assert_eq!(
        triage("s/v_sub_u32_e32 v0, v0, v1/v_subrev_u32_e32 v0, v0, v1/"),
        (1, changed(1, 0))
    );
    assert_eq!(
        triage("s/v_sub_u32_e32 v0, v0, v1/v_subrev_u32_e32 v0, v1, v0/"),
        (0, changed(0, 1))
    );
}

#[test]
fn reduce_keeps_a_wrong_value() {
    let scratch = Scratch::new();
    let reduced = scratch.path("reduced.ll");
    let run = wavediff(&[
        "reduce",
        "llvm-tests/values/dot4-takes-an-and.ll",
        "-o",
        &reduced,
    ]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert_eq!(
        wavediff(&["check", &reduced, "--format", "json"]).findings()[0]["rule"],
        "wrong-value"
    );
    assert!(
        !std::fs::read_to_string(&reduced)
            .expect("a result")
            .contains("workitem.id")
    );
}
