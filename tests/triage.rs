//! `triage` with real compilers, and with wrappers that stand for a patched one.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::{Value, json};

const KERNELS: &str = "llvm-tests/triage/kernels.ll";
const DEALLOC: &str = "llvm-tests/triage/dealloc.ll";
const DROP_LOAD_WAITS: &str = r"/s_waitcnt vmcnt\(0\)$/d";

fn llc() -> String {
    llvm_tool("llc").display().to_string()
}

fn older(name: &str) -> &str {
    assert!(
        which::which(name).is_ok(),
        "this test needs {name} on PATH; scripts/test installs it"
    );
    name
}

fn triage(old: &str, new: &str, arguments: &[&str]) -> (i32, Value) {
    let mut command = common::command();
    // The printer's self-check does not hold for the MIR of LLVM 16.
    if [old, new].contains(&"llc-16") {
        command.env_remove("WAVEDIFF_CHECK_REPRINT");
    }
    command.args(["triage", "--old", old, "--new", new, "--format=json"]);
    let run = Run::of(command.args(arguments));
    (run.status, run.json())
}

fn list(value: &Value) -> &Vec<Value> {
    value.as_array().expect("a list")
}

/// The functions of the one group with this class and title.
fn members(report: &Value, class: &str, title: &str) -> Vec<String> {
    let is_sought = |group: &&Value| group["class"] == class && group["title"] == title;
    let titles: Vec<_> = list(&report["groups"])
        .iter()
        .map(|group| format!("{} {}", group["class"], group["title"]))
        .collect();
    let group = list(&report["groups"])
        .iter()
        .find(is_sought)
        .unwrap_or_else(|| panic!("no `{title}` in {titles:#?}"));
    let entries = list(&group["members"])
        .iter()
        .map(|index| &report["functions"][index.as_u64().unwrap() as usize]);
    entries
        .map(|entry| entry["function"].as_str().unwrap_or("").to_owned())
        .collect()
}

#[test]
fn a_compiler_against_itself_changes_nothing() {
    let run = wavediff(&[
        "triage",
        "--old",
        &llc(),
        "--new",
        &llc(),
        "llvm-tests/triage",
    ]);
    assert_eq!(run.status, 0);
    assert!(
        run.stdout.ends_with("  8 unchanged\n\nNo change.\n"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_dropped_wait_is_one_group_across_gpus_and_a_fix_in_reverse() {
    let scratch = Scratch::new();
    let faulty = scratch.tampering_llc("*", DROP_LOAD_WAITS);
    let (status, report) = triage(&llc(), &faulty, &[KERNELS]);
    assert_eq!(
        (status, &report["schema"], &report["classes"]["unchanged"]),
        (1, &json!(1), &json!(4))
    );
    assert_eq!(
        members(
            &report,
            "newly-unsafe",
            "wait missing after a vector load [missing-wait]"
        ),
        ["scale"; 2]
    );
    assert_eq!(
        members(
            &report,
            "waits-weaker",
            "wait removed for the registers of a vector load"
        ),
        ["scale"; 2]
    );
    assert_eq!(report["findings"][0]["pass"], "the assembly printer");
    let waits = &report["totals"][0];
    assert_eq!(
        (
            waits["old"].as_u64().unwrap() - waits["new"].as_u64().unwrap(),
            &waits["helped"]
        ),
        (2, &json!(2))
    );

    let replay = shlex::split(report["findings"][1]["replay"].as_str().unwrap()).unwrap();
    let again = Run::of(common::command().args(&replay[1..]).arg("--format=json"));
    assert_eq!(again.findings(), [report["findings"][1].clone()]);

    let (status, report) = triage(&faulty, &llc(), &[KERNELS]);
    assert_eq!((status, &report["classes"]["newly-fixed"]), (0, &json!(2)));
    assert_eq!(
        triage(&llc(), &faulty, &[KERNELS, "--allow=missing-wait"]).0,
        0
    );
}

#[test]
fn a_fences_wait_is_missed_though_no_register_needs_it() {
    let scratch = Scratch::new();
    let faulty = scratch.tampering_llc("*", r"/ds_write_b32/,/s_barrier/{/s_waitcnt/d}");
    let (status, report) = triage(
        &llc(),
        &faulty,
        &[KERNELS, "--mcpu=gfx90a", "--function=publish"],
    );
    assert_eq!(
        (status, &report["findings"][0]["needs"]),
        (1, &json!("lgkmcnt(0)"))
    );
}

/// An `llc` that loses what `edit` deletes, from its assembly and from its MIR at all stops but these.
fn faulty_from(scratch: &Scratch, spared_stops: &str, edit: &str) -> String {
    let edit = scratch.write("edit.sed", edit);
    let spare = format!(
        "for word; do case $word in -print*|-filter*) ;; -stop-before=*|{spared_stops}) exec \"$LLC\" \"$@\";; esac; done"
    );
    scratch.staged_llc(&format!("{spare}\n\"$LLC\" \"$@\" | sed -E -f '{edit}'"))
}

#[test]
fn a_second_look_that_sees_other_code_clears_no_hazard() {
    let scratch = Scratch::new();
    let edit = scratch.write("edit.sed", DROP_LOAD_WAITS);
    let fickle = scratch.script(
        "llc",
        &format!(r#"case "$*" in *-print-*|*-stop-*) exec "$LLC" "$@";; esac; "$LLC" "$@" | sed -E -f '{edit}'"#),
    );
    let (status, report) = triage(
        &llc(),
        &fickle,
        &[KERNELS, "--mcpu=gfx900", "--function=scale"],
    );
    assert_eq!(
        (status, &report["findings"][0]["rule"]),
        (1, &"missing-wait".into())
    );
}

#[test]
fn blame_names_the_first_pass_after_which_the_code_is_unsafe() {
    let load_wait = format!("{DROP_LOAD_WAITS}\n/S_WAITCNT 3952/d");
    let fence_wait =
        "/ds_write_b32/,/s_barrier/{/s_waitcnt/d}\n/DS_WRITE_B32/,/S_BARRIER/{/S_WAITCNT/d}";
    let before_peephole =
        "*=si-memory-legalizer|*=si-insert-*|*=si-mode-register|*=si-late-branch-lowering";
    for (pass, spared, edit, function, cpu) in [
        (
            "si-insert-waitcnts",
            "*=si-memory-legalizer",
            &*load_wait,
            "scale",
            "gfx900",
        ),
        (
            "si-pre-emit-peephole",
            before_peephole,
            &load_wait,
            "scale",
            "gfx900",
        ),
        (
            "si-insert-waitcnts",
            "*=si-memory-legalizer",
            fence_wait,
            "publish",
            "gfx90a",
        ),
        (
            "si-memory-legalizer",
            "-none",
            fence_wait,
            "publish",
            "gfx90a",
        ),
    ] {
        let scratch = Scratch::new();
        let faulty = faulty_from(&scratch, spared, edit);
        let (_, report) = triage(
            &llc(),
            &faulty,
            &[KERNELS, "--mcpu", cpu, "--function", function],
        );
        assert_eq!(report["findings"][0]["pass"], pass, "{function}");
    }
}

#[test]
fn the_dealloc_nop_is_one_fix_and_a_lost_message_another() {
    let (status, report) = triage(older("llc-16"), &llc(), &[DEALLOC]);
    assert_eq!(status, 0);
    assert_eq!(
        members(
            &report,
            "newly-fixed",
            "`s_nop` added before the dealloc message [missing-nop]"
        ),
        ["heavy"]
    );
    assert_eq!(
        members(
            &report,
            "newly-fixed",
            "the dealloc message is gone [missing-nop]"
        ),
        ["light"]
    );

    let (status, report) = triage(older("llc-19"), "llc-16", &[DEALLOC]);
    assert_eq!((status, &report["classes"]["newly-unsafe"]), (1, &json!(2)));
    assert_eq!(report["groups"][0]["passes"], json!(["release-vgprs"]));
}

#[test]
fn one_compiler_is_compared_under_two_options() {
    let arguments = [
        "triage",
        "--old",
        &llc(),
        "--new-arg",
        "-amdgpu-waitcnt-forcezero",
        KERNELS,
        "--format=json",
    ];
    let run = wavediff(&arguments);
    assert_eq!(
        (run.status, &run.json()["classes"]["waits-stronger"]),
        (0, &json!(4))
    );
    assert_eq!(
        wavediff(&[&arguments[..], &["--fail-on=note"]].concat()).status,
        1
    );
    assert_eq!(
        wavediff(&[&arguments[..], &["--jobs=1"]].concat()).stdout,
        run.stdout
    );

    let (status, report) = triage(
        &llc(),
        &llc(),
        &["--old-arg=-amdgpu-waitcnt-forcezero", KERNELS],
    );
    assert_eq!((status, &report["classes"]["waits-weaker"]), (0, &json!(4)));
}

#[test]
fn the_same_mir_tells_earlier_passes_from_late_ones() {
    let scratch = Scratch::new();
    let copy =
        "define amdgpu_kernel void @copy(ptr addrspace(1) noalias %from, ptr addrspace(1) noalias %to) {
        %x = load i32, ptr addrspace(1) %from\n store i32 %x, ptr addrspace(1) %to\n ret void\n}";
    let arguments = [
        "--new-arg=-amdgpu-scalarize-global-loads=0",
        &scratch.write("copy.ll", copy),
        "--mcpu=gfx900",
    ];
    let earlier = |report: &Value| {
        list(&report["groups"])
            .iter()
            .any(|group| group["title"].as_str().unwrap().contains("earlier passes"))
    };
    let (_, report) = triage(&llc(), &llc(), &arguments);
    assert!(
        earlier(&report) && report["summary"]["isolated"] == 1,
        "{report:#}"
    );
    let (_, report) = triage(&llc(), &llc(), &[&arguments[..], &["--quick"]].concat());
    assert!(!earlier(&report) && report["summary"]["waits_changed"] == 1);
    let (_, report) = triage(
        &llc(),
        &llc(),
        &[&arguments[..], &["--new-arg=-amdgpu-waitcnt-forcezero"]].concat(),
    );
    assert!(
        !earlier(&report) && report["groups"][0]["examples"][0]["is_isolated"] == true,
        "{report:#}"
    );
}

#[test]
fn mir_passes_between_versions_whichever_is_the_older() {
    for (old, new) in [(older("llc-19"), &*llc()), (&llc(), "llc-19")] {
        let forced = ["--new-arg=-amdgpu-waitcnt-forcezero", "--new-arg=-O0"];
        let (_, report) = triage(
            old,
            new,
            &[
                forced[0],
                forced[1],
                KERNELS,
                "--mcpu=gfx900",
                "--function=scale",
            ],
        );
        assert_eq!(report["summary"]["isolated"], 1, "{old} against {new}");
    }
}

#[test]
fn a_wrong_reduction_is_a_regression() {
    let scratch = Scratch::new();
    let least = "define i32 @least(i32 %a) {
        %b = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %a, i32 1)\n ret i32 %b\n}";
    let faulty = scratch.tampering_llc("*", "s/s_min_u32/s_max_u32/; s/S_MIN_U32/S_MAX_U32/");
    let (status, report) = triage(
        &llc(),
        &faulty,
        &[&scratch.write("least.ll", least), "--mcpu=gfx900"],
    );
    assert_eq!(
        (status, &report["findings"][0]["rule"]),
        (1, &json!("wrong-value"))
    );
}

#[test]
fn what_an_old_compiler_does_not_know_cannot_be_compared() {
    let scratch = Scratch::new();
    let file = |name, cpu, body| {
        scratch.write(
            name,
            format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} < %s\n{body}"),
        );
    };
    file("gpu.ll", "gfx1200", "define void @gpu() {\n ret void\n}");
    file(
        "syntax.ll",
        "gfx900",
        "define i32 @syntax(i32 %a) {\n %b = or disjoint i32 %a, 1\n ret i32 %b\n}",
    );
    let call = "define i32 @intrinsic(i32 %a) {\n %b = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %a, i32 1)\n ret i32 %b\n}";
    file(
        "intrinsic.ll",
        "gfx900",
        &format!("{call}\ndeclare i32 @llvm.amdgcn.wave.reduce.umin.i32(i32, i32)"),
    );
    let (status, report) = triage(older("llc-16"), &llc(), &[&scratch.path("")]);
    assert_eq!(
        (status, &report["classes"]["could-not-compare"]),
        (2, &json!(3))
    );
    for (function, title) in [
        ("gpu", "the old side does not know the GPU"),
        ("syntax", "the old side cannot read the input"),
        (
            "intrinsic",
            "the old compiler turns an intrinsic that it does not know into a call",
        ),
    ] {
        assert_eq!(members(&report, "could-not-compare", title), [function]);
    }
    assert_eq!(triage("llc-16", &llc(), &[&scratch.path(""), DEALLOC]).0, 2);
    assert_eq!(
        triage(
            "llc-16",
            &llc(),
            &[&scratch.path(""), DEALLOC, "--allow=unchecked"]
        )
        .0,
        0
    );
    let rejected = scratch.path("syntax.ll");
    assert_eq!(
        triage("llc-16", "llc-16", &[&rejected, DEALLOC]).0,
        0,
        "both reject the input"
    );
    let no_gpu = scratch.write("no-gpu.ll", common::COPY_KERNEL);
    assert_eq!(
        triage(&llc(), &llc(), &[&no_gpu, DEALLOC]).0,
        2,
        "neither saw the input"
    );
    assert_eq!(triage(&llc(), "llc-16", &[&scratch.path(""), KERNELS]).0, 2);
}

#[test]
fn a_crash_is_laid_to_the_function_that_llvm_names() {
    let scratch = Scratch::new();
    let crashing = scratch.script(
        "llc",
        "echo \"2. Running pass 'Shrink' on function '@sum3'\" >&2; kill -SEGV $$",
    );
    let (status, report) = triage(&llc(), &crashing, &[KERNELS, "--mcpu=gfx900"]);
    assert_eq!(
        (status, &report["findings"][0]["rule"]),
        (1, &json!("llvm-crash"))
    );
    assert_eq!(
        members(&report, "newly-crashes", "crash in the pass 'Shrink'"),
        ["sum3"]
    );
    assert_eq!(report["classes"]["could-not-compare"], 2);
    let bystander = [KERNELS, "--mcpu=gfx900", "--function=scale"];
    assert_eq!(triage(&llc(), &crashing, &bystander).0, 2);
    assert_eq!(triage(&crashing, &llc(), &bystander).0, 2);
    let (status, report) = triage(&crashing, &llc(), &[KERNELS, "--mcpu=gfx900"]);
    assert_eq!((status, &report["classes"]["newly-fixed"]), (2, &json!(1)));
    assert_eq!(
        triage(&crashing, &crashing, &[KERNELS]).1["summary"]["jobs_not_compared"],
        2
    );
}

#[test]
fn git_bisect_finds_the_faulty_commit_past_one_that_cannot_be_tested() {
    let scratch = Scratch::new();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(scratch.path("")).args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.org",
        ]);
        Run::of(git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(arguments))
    };
    git(&["init"]);
    let (sound, faulty) = (
        "exec \"$LLC\" \"$@\"",
        format!("\"$LLC\" \"$@\" | sed -E '{DROP_LOAD_WAITS}'"),
    );
    let history = [
        ("base", sound),
        ("fine", sound),
        ("broken", "exit 1"),
        ("mended", sound),
        ("culprit", &faulty),
        ("tip", &faulty),
    ];
    for (subject, body) in history {
        scratch.script("llc", body);
        git(&["add", "llc"]);
        git(&["commit", "--allow-empty", "-m", subject]);
    }
    let input = format!("{}/{KERNELS}", env!("CARGO_MANIFEST_DIR"));
    let test = [
        "triage",
        "--bisect",
        "--old",
        &llc(),
        "--new",
        "./llc",
        "--mcpu=gfx900",
        &input,
    ];
    git(&["bisect", "start", "HEAD", "HEAD~5"]);
    git(&[
        &["bisect", "run", env!("CARGO_BIN_EXE_wavediff")],
        &test[..],
    ]
    .concat());
    let log = git(&["bisect", "log"]).stdout;
    assert!(
        log.contains("# skip:") && log.contains("first bad commit") && log.ends_with("] culprit\n"),
        "{log}"
    );
    assert_eq!(wavediff(&test).status, 125, "a compiler that was not built");
}

#[test]
fn misuse_is_explained() {
    let llc = llc();
    for (arguments, message) in [
        (&["--old", &llc, KERNELS][..], "name both sides"),
        (&["--old", &llc, "--new", &llc], "name the files"),
        (
            &["--old", &llc, "--new", "no-such-llc", KERNELS],
            "cannot run the compiler",
        ),
        (
            &["--old", &llc, "--new", "llvm-tests", KERNELS],
            "must be two compilers",
        ),
        (
            &["--old", "llvm-tests", "--new", "no/such"],
            "no/such does not exist",
        ),
        (
            &["--old", "llvm-tests", "--new", "llvm-tests", KERNELS],
            "nothing to compile",
        ),
    ] {
        let run = wavediff(&[&["triage"], arguments].concat());
        assert!(
            run.status == 2 && run.stderr.contains(message),
            "{arguments:?}: {}",
            run.stderr
        );
    }
    assert_eq!(triage(&llc, &llc, &[KERNELS, "no-such.ll"]).0, 2);
}

#[test]
fn a_known_bug_does_not_excuse_its_return_in_a_version_that_lacks_it() {
    let scratch = Scratch::new();
    let faulty = scratch.tampering_llc("*", r"/^\s*(s_nop|S_NOP) 0$/d");
    for extra in ["--jobs=1", "--quick"] {
        assert_eq!(
            triage(&llc(), &faulty, &[DEALLOC, "--allow=known", extra]).0,
            1
        );
    }
    let known = "llvm-tests/bugs/asm-clobber-waw.ll";
    assert_eq!(triage(older("llc-19"), &llc(), &[known]).0, 1);
    assert_eq!(triage("llc-19", &llc(), &[known, "--allow=known"]).0, 0);
}

#[test]
fn a_callee_that_ends_the_wave_is_no_kernel() {
    let scratch = Scratch::new();
    let callee = "define void @quit(ptr addrspace(1) %to, i32 %a) {
        store i32 %a, ptr addrspace(1) %to\n call void @llvm.amdgcn.endpgm()\n unreachable\n}";
    let file = scratch.write("quit.ll", callee);
    let faulty = scratch.tampering_llc("*", r"/s_waitcnt vmcnt\(0\) expcnt/d");
    for extra in ["--jobs=1", "--quick"] {
        assert_eq!(
            triage(&llc(), &faulty, &[&file, "--mcpu=gfx900", extra]).0,
            1,
            "{extra}"
        );
    }
}

#[test]
fn an_interrupt_keeps_the_results_so_far() {
    let scratch = Scratch::new();
    let pid = scratch.path("pid");
    let interrupt =
        format!("case \"$*\" in *gfx1100*) kill -INT \"$(cat '{pid}')\"; sleep 600;; esac");
    let new = scratch.script("llc", &format!("{interrupt}\nexec \"$LLC\" \"$@\""));
    let script = format!("echo $$ > '{pid}'; exec \"$0\" \"$@\"");
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &script,
        env!("CARGO_BIN_EXE_wavediff"),
        "triage",
        "--old",
        &llc(),
        "--new",
        &new,
    ]);
    let run = Run::of(shell.args([
        KERNELS,
        "--mcpu=gfx900,gfx1100,gfx90a",
        "--jobs=1",
        "--format=json",
    ]));
    let report = run.json();
    assert_eq!(
        (
            run.status,
            &report["classes"]["unchanged"],
            &report["summary"]["not_run"]
        ),
        (2, &json!(3), &json!(1))
    );
}

#[test]
fn a_wrong_value_is_laid_to_the_pass_that_brings_it_in() {
    let input = "llvm-tests/values/sdwa-sign-leaks.ll";
    let (status, report) = triage(
        &llc(),
        &llc(),
        &["--old-arg=-amdgpu-sdwa-peephole=0", input],
    );
    assert_eq!(status, 1, "{report}");
    assert_eq!(report["findings"][0]["pass"], "si-peephole-sdwa");
    assert_eq!(report["changed"]["regressed"], 1);
}
