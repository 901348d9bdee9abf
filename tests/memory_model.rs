//! The memory model: a tampered answer is reported, and `--fix` changes only what its quirks name.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::json;

const HANDOVER: &str = "
define void @handover(ptr addrspace(1) %flag, ptr addrspace(1) %data) {
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope(\"agent\") acquire, align 4
  store atomic i32 %seen, ptr addrspace(1) %data syncscope(\"agent\") release, align 4
  ret void
}";

fn direct_load_after(fence: &str) -> String {
    format!(
        "define amdgpu_cs void @refill(<4 x i32> inreg %buffer, ptr addrspace(3) inreg %tile) {{
           {fence}
           call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buffer, ptr addrspace(3) %tile, i32 4, i32 0, i32 0, i32 0, i32 0)
           ret void
         }}
         !0 = !{{!\"amdgpu-synchronize-as\", !\"local\"}}"
    )
}

fn load(how: &str, space: u8, ordering: &str) -> String {
    format!(
        "define i32 @read(ptr addrspace({space}) %p) {{
           %value = load {how} i32, ptr addrspace({space}) %p {ordering}, align 4
           ret i32 %value
         }}"
    )
}

/// The lines that only LLVM has, and those that only we have, once `edit` has changed its answer.
fn difference_after(cpu: &str, edit: &str) -> [String; 2] {
    let scratch = Scratch::new();
    let llc = scratch.tampering_llc("-stop-after=si-memory-legalizer", edit);
    let input = scratch.write("handover.ll", HANDOVER);
    let run = wavediff(&[
        "check",
        &input,
        "--mcpu",
        cpu,
        "--pass=memory-model",
        "--llc",
        &llc,
        "--format=json",
    ]);
    assert_eq!(
        (run.status, &run.json()["passes"]["memory-model"]["differs"]),
        (1, &json!(1)),
        "{}",
        run.stdout
    );
    let finding = run
        .findings()
        .into_iter()
        .find(|finding| finding["rule"] == "differs")
        .expect("a finding");
    assert_eq!(finding["severity"], "error");
    let lines = finding["diff"].as_array().expect("a diff");
    ["llvm", "wavediff"].map(|side| {
        let own = lines.iter().filter(|line| line["side"] == side);
        own.filter_map(|line| line["text"].as_str())
            .map(str::trim)
            .collect::<Vec<_>>()
            .join("; ")
    })
}

#[test]
fn a_dropped_invalidate_is_reported() {
    assert_eq!(
        difference_after("gfx900", "/BUFFER_WBINVL1/d"),
        ["", "buffer_wbinvl1_vol"]
    );
    assert_eq!(
        difference_after("gfx1030", "/BUFFER_GL1_INV/d"),
        ["", "buffer_gl1_inv"]
    );
    assert_eq!(
        difference_after("gfx1200", "/GLOBAL_INV/d"),
        ["", "global_inv 16"]
    );
}

#[test]
fn a_dropped_write_back_or_wait_is_reported() {
    assert_eq!(
        difference_after("gfx942", "/BUFFER_WBL2/d"),
        ["", "buffer_wbl2 16"]
    );
    assert_eq!(
        difference_after("gfx1100", "/S_WAITCNT_VSCNT_soft/d"),
        ["", "s_waitcnt_vscnt null, 0x0 (soft)"]
    );
}

#[test]
fn a_changed_cache_bit_is_reported() {
    let [llvm, ours] = difference_after("gfx942", "/GLOBAL_LOAD/s/, 16, implicit/, 1, implicit/");
    assert!(
        llvm.starts_with("global_load_dword") && llvm.ends_with(", 1"),
        "{llvm}"
    );
    assert!(
        ours.starts_with("global_load_dword") && ours.ends_with(", 16"),
        "{ours}"
    );
}

/// The instructions that our pass makes of `ir`, without and with `--fix`.
fn plain_and_fixed(ir: &str, cpu: &str) -> [Vec<String>; 2] {
    let scratch = Scratch::new();
    let (input, mir) = (scratch.write("input.ll", ir), scratch.path("input.mir"));
    let arguments = [
        "-mtriple=amdgcn-amd-amdpal",
        "-mcpu",
        cpu,
        "-stop-before=si-memory-legalizer",
        &input,
        "-o",
        &mir,
    ];
    assert_eq!(
        Run::of(Command::new(llvm_tool("llc")).args(arguments)).status,
        0
    );
    [&[][..], &["--fix"]].map(|flags| {
        let run = wavediff(&[&["opt", &mir, "--mcpu", cpu, "--pass=memory-model"], flags].concat());
        assert_eq!(run.status, 0, "{}", run.stderr);
        let body = run.stdout.split_once("\nbody:").expect("a function").1;
        body.lines()
            .map(|line| {
                line.trim()
                    .split(", implicit")
                    .next()
                    .unwrap_or("")
                    .to_owned()
            })
            .collect()
    })
}

/// Each line that `--fix` adds, after the opcode of the line before it.
fn added_by_fix(ir: &str, cpu: &str) -> Vec<String> {
    let [plain, fixed] = plain_and_fixed(ir, cpu);
    let mut rest = plain.iter().peekable();
    let opcode = |line: &str| {
        line.split(' ')
            .find(|word| word.starts_with(char::is_uppercase))
            .unwrap_or("start")
            .to_owned()
    };
    let added = fixed.windows(2).filter(|pair| {
        rest.next_if(|line| **line == pair[0]);
        rest.peek().is_none_or(|next| **next != pair[1])
    });
    added
        .map(|pair| format!("{} > {}", opcode(&pair[0]), pair[1]))
        .collect()
}

#[test]
fn fix_waits_around_cache_controls_on_gfx1250() {
    let [plain, fixed] = plain_and_fixed(HANDOVER, "gfx1250").map(|lines| lines.join("\n"));
    assert!(plain.contains("GLOBAL_INV 16\nGLOBAL_WB 16\n"), "{plain}");
    let waits = "S_WAIT_LOADCNT_soft 0\nS_WAIT_LOADCNT_soft 0\nS_WAIT_STORECNT_soft 0";
    assert_eq!(
        fixed,
        plain.replace("GLOBAL_INV 16\n", &format!("GLOBAL_INV 16\n{waits}\n"))
    );
}

#[test]
fn fix_orders_lds_and_direct_loads() {
    let lgkmcnt = "S_MOV_B32 > S_WAITCNT_soft 49279";
    for scope in ["wavefront", "singlethread", "workgroup-one-as"] {
        let fence = format!("fence syncscope(\"{scope}\") release");
        assert_eq!(
            added_by_fix(&direct_load_after(&fence), "gfx942"),
            [lgkmcnt],
            "{scope}"
        );
    }
    let wide = direct_load_after("fence syncscope(\"agent\") release, !mmra !0");
    assert_eq!(
        added_by_fix(&wide, "gfx942"),
        ["S_WAITCNT_soft > S_WAITCNT_lds_direct"]
    );
}

#[test]
fn fix_completes_every_volatile_load() {
    let vmcnt = "GLOBAL_LOAD_DWORD > S_WAITCNT_soft 3952";
    assert_eq!(added_by_fix(&load("volatile", 4, ""), "gfx900"), [vmcnt]);
    let [plain, fixed] = plain_and_fixed(&load("atomic volatile", 1, "unordered"), "gfx900")
        .map(|lines| lines.join("\n"));
    assert!(plain.contains(", 0, 0\nS"), "{plain}");
    assert_eq!(
        fixed,
        plain.replace(", 0, 0\nS", ", 0, 1\nS_WAITCNT_soft 3952\nS")
    );
}

#[test]
fn fix_changes_nothing_else() {
    let fence_alone = "define void @f() { fence syncscope(\"wavefront\") acq_rel \n ret void }";
    let full_fence = direct_load_after("fence syncscope(\"agent\") acq_rel");
    for (ir, cpu) in [
        (HANDOVER, "gfx942"),
        (HANDOVER, "gfx1200"),
        (fence_alone, "gfx942"),
        (&full_fence, "gfx942"),
    ] {
        let [plain, fixed] = plain_and_fixed(ir, cpu);
        assert_eq!(plain, fixed);
    }
}

#[test]
fn an_external_compiler_numbers_scopes_as_the_linked_one_does() {
    let llc = llvm_tool("llc");
    let input = "llvm-tests/memory-model/scope-numbers.ll";
    let run = wavediff(&[
        "check",
        input,
        "--pass=memory-model",
        "--llc",
        llc.to_str().expect("UTF-8"),
        "--format=json",
    ]);
    let counts = json!({"match": 1, "equivalent": 0, "differs": 0, "unchecked": 0});
    assert_eq!(
        run.json()["passes"]["memory-model"],
        counts,
        "{}",
        run.stdout
    );
}

#[test]
fn a_fence_with_an_unknown_scope_is_refused() {
    let mir = Scratch::new();
    let input = mir.write(
        "fence.mir",
        "---\nname: f\nbody: |\n  bb.0:\n    ATOMIC_FENCE 4, 99\n    S_ENDPGM 0\n...\n",
    );
    let run = wavediff(&["opt", &input, "--mcpu=gfx900", "--pass=memory-model"]);
    assert_eq!(run.status, 2);
    assert!(
        run.stderr
            .contains("`ATOMIC_FENCE 4, 99` names no known ordering and scope"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_generated_family_matches_in_every_table_and_mode() {
    let scratch = Scratch::new();
    assert_eq!(
        wavediff(&["gen", "memory-model", "-o", &scratch.path("")]).status,
        0
    );
    let files = [
        "fences.ll",
        "fences-pal.ll",
        "atomics-flat.ll",
        "atomics-region.ll",
        "hints.ll",
    ]
    .map(|name| scratch.path(name));
    let files = files.each_ref().map(String::as_str);
    let report = wavediff(
        &[
            &[
                "check",
                "--pass=memory-model",
                "--checks=waits",
                "--format=json",
            ],
            &files[..],
        ]
        .concat(),
    )
    .json();
    let counts = &report["passes"]["memory-model"];
    assert_eq!(
        [
            &report["summary"]["failed"],
            &counts["differs"],
            &counts["unchecked"]
        ],
        [0, 0, 0],
        "{report:#}"
    );
    assert!(counts["match"].as_u64() > Some(2000), "{counts}");
}
