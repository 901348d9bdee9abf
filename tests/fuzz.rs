//! `wavediff fuzz`.

mod common;

use std::process::{Command, Stdio};
use std::time::Duration;

use common::{Run, Scratch, command, wavediff};
use serde_json::Value;

fn fuzz(scratch: &Scratch, arguments: &str) -> Run {
    let mut command = command();
    Run::of(
        command
            .current_dir(scratch.path(""))
            .args(["fuzz", "--format=json", "-o", "out"])
            .args(arguments.split(' ')),
    )
}

fn group_names(report: &Value) -> Vec<&str> {
    report["groups"]
        .as_array()
        .expect("a list")
        .iter()
        .filter_map(|group| group["name"].as_str())
        .collect()
}

#[test]
fn a_short_run_finds_known_bugs_and_no_difference() {
    let run = fuzz(
        &Scratch::new(),
        "--aim waits --seed 1 --count 300 --no-reduce",
    );
    let report = run.json();
    assert_eq!((run.status, &report["summary"]["jobs"]), (1, &300.into()));
    for pass in ["waitcnt", "memory-model"] {
        assert!(
            report["passes"][pass]["match"].as_u64() > Some(200),
            "{}",
            report["passes"]
        );
        assert_eq!(report["passes"][pass]["differs"], 0, "{}", report["groups"]);
    }
    for bug in [
        "wbl2-release",
        "loop-fence-wait",
        "expert-valu-war",
        "gfx1250-inv-acquire",
    ] {
        assert!(
            group_names(&report).contains(&bug),
            "{bug} is not among {:?}",
            group_names(&report)
        );
    }
    assert!(
        !run.stdout.contains("a fault in wavediff"),
        "{}",
        report["failed"]
    );
    let reached = &report["reached"];
    assert!(
        reached["pairs"]["ds_load"]["VALU"].as_u64() > Some(0),
        "{}",
        reached["pairs"]
    );
    assert!(
        reached["targets"]["gfx600"]["global-isel"].as_u64() > Some(0),
        "{}",
        reached["targets"]
    );
}

#[test]
fn a_seed_means_the_same_for_any_number_of_jobs_and_any_start() {
    let [one, three, later, other] = [(); 4].map(|()| Scratch::new());
    let report = fuzz(
        &one,
        "--seed 5 --count 20 --no-reduce --keep-programs --jobs 1",
    )
    .stdout;
    assert_eq!(
        report,
        fuzz(&three, "--seed 5 --count 20 --no-reduce --jobs 3").stdout
    );
    fuzz(
        &later,
        "--seed 5 --first 19 --count 1 --no-reduce --keep-programs",
    );
    fuzz(
        &other,
        "--seed 6 --first 19 --count 1 --no-reduce --keep-programs",
    );
    let code = |scratch: &Scratch, seed: u32| {
        let text =
            std::fs::read_to_string(scratch.path(&format!("out/programs/seed-{seed}-19.ll")));
        text.expect("the program is kept")
            .split_once("define")
            .expect("a function")
            .1
            .to_owned()
    };
    assert_eq!(code(&one, 5), code(&later, 5));
    assert_ne!(code(&one, 5), code(&other, 6));
}

#[test]
fn each_group_leaves_a_reduced_test_that_replays() {
    let scratch = Scratch::new();
    let options = "--seed 1 --count 25 --mcpu gfx942 --global-isel=false --pass waitcnt";
    let all = fuzz(&Scratch::new(), &format!("{options} --no-reduce")).json();
    let others: Vec<_> = group_names(&all)
        .into_iter()
        .filter(|name| *name != "wbl2-release")
        .collect();
    let report = fuzz(
        &scratch,
        &format!(
            "{options} --allow {}",
            [&others[..], &["differs"]].concat().join(",")
        ),
    )
    .json();
    assert_eq!(group_names(&report), ["wbl2-release"]);
    assert_eq!(report["groups"][0]["reduced"], true);
    let test =
        std::fs::read_to_string(scratch.path("out/wbl2-release.ll")).expect("the test is written");
    assert!(test.lines().count() < 20, "{test}");
    let replay = report["findings"][0]["replay"].as_str().expect("a command");
    let replayed = Run::of(
        command()
            .current_dir(scratch.path(""))
            .args(replay.split(' ').skip(1)),
    );
    assert!(
        replayed.status == 1 && replayed.stdout.contains("wbl2-release"),
        "{replay}: {}",
        replayed.stdout
    );
}

#[test]
fn finds_what_another_compiler_drops() {
    let scratch = Scratch::new();
    let llc = scratch.script("llc", r#""$LLC" "$@" | sed '/s_waitcnt lgkmcnt(0)/d'"#);
    let run = fuzz(
        &scratch,
        &format!("--count 4 --mcpu gfx900 --pass waitcnt --no-reduce --allow known --llc {llc}"),
    );
    assert!(
        run.status == 1 && group_names(&run.json()).contains(&"missing-wait"),
        "{}",
        run.stdout
    );
}

#[test]
fn an_interrupt_keeps_the_results() {
    let scratch = Scratch::new();
    let arguments = [
        "fuzz",
        "--time",
        "10m",
        "--mcpu",
        "gfx942",
        "--jobs",
        "1",
        "-o",
        &scratch.path("out"),
    ];
    let child = command()
        .args(arguments)
        .stdout(Stdio::piped())
        .spawn()
        .expect("it starts");
    while std::fs::read_dir(scratch.path("out")).map_or(0, Iterator::count) == 0 {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(
        Run::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).status,
        0
    );
    let output = child.wait_with_output().expect("it ends");
    assert!(String::from_utf8_lossy(&output.stdout).contains("Interrupted"));
    let report =
        std::fs::read_to_string(scratch.path("out/report.json")).expect("the report is written");
    let report: Value = serde_json::from_str(&report).expect("the report is whole");
    assert!(
        report["interrupted"] == true && !group_names(&report).is_empty(),
        "{report}"
    );
}

#[test]
fn refuses_wrong_usage() {
    let scratch = Scratch::new();
    let file = scratch.write("file", "x");
    for (arguments, reason) in [
        (["--mcpu", "gfx943"], "did you mean"),
        (["--allow", "wbl2-relase"], "wbl2-release"),
        (["--time", "soon"], "30m"),
        (["--count", "0"], "--count"),
        (["--seed", "1"], "cannot make the folder"),
    ] {
        let run = wavediff(&[&["fuzz", "-o", &file], &arguments[..]].concat());
        assert!(
            run.status == 2 && run.stderr.contains(reason),
            "{arguments:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn fix_cures_the_wait_bugs_that_were_found() {
    let scratch = Scratch::new();
    let found = [
        "early-exit-exec.ll",
        "xcnt-assumed-drained.ll",
        "expert-asm-untracked.ll",
        "expert-double-as-plain.mir",
    ];
    let reported = [
        "flat-sampler-waw.ll",
        "lds-dma-other-lane.ll",
        "lds-dma-unscoped.ll",
        "sendmsg-dealloc-nop.ll",
        "xcnt-mixed-join.ll",
        "gds-count-out-of-order.ll",
        "barrier-answer-counted.ll",
    ];
    let inputs = found
        .map(|name| format!("llvm-tests/found/{name}"))
        .into_iter();
    for input in inputs.chain(reported.map(|name| format!("llvm-tests/bugs/{name}"))) {
        for (fix, status) in [(None, 1), (Some("--fix"), 0)] {
            let compiled = Run::of(command().args(["compile", &input]).args(fix));
            let run = wavediff(&[
                "verify",
                &scratch.write("out.s", compiled.stdout),
                "--fail-on",
                "warning",
            ]);
            assert_eq!(
                run.status, status,
                "{input} {fix:?}: {}{}",
                compiled.stderr, run.stdout
            );
        }
    }
}

/// LLVM caches a wait's idle encoding from the first GPU that needs it, and gfx10.1's is another.
#[test]
fn one_gpus_job_does_not_change_the_next() {
    let scratch = Scratch::new();
    let function = |cpu: &str, attribute: &str, clobbered: &str| {
        format!(
            "; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu={cpu} < %s\n\
             define amdgpu_ps {clobbered} @f(ptr addrspace(1) inreg %p, float %x) {attribute} {{\n\
             store float %x, ptr addrspace(1) %p\ncall void @llvm.amdgcn.sched.barrier(i32 0)\n\
             %one = bitcast i32 1 to {clobbered}\nret {clobbered} %one\n}}\n"
        )
    };
    scratch.write("a.ll", function("gfx1010", "", "i32"));
    scratch.write(
        "b.ll",
        function(
            "gfx1200",
            r#""amdgpu-expert-scheduling-mode"="true""#,
            "float",
        ),
    );
    let report = wavediff(&["check", &scratch.path(""), "--jobs=1", "--format=json"]).json();
    assert_eq!(report["passes"]["waitcnt"]["match"], 2, "{report:#}");
}

#[test]
fn calculations_show_wrong_values_and_each_gets_its_pass() {
    let run = fuzz(
        &Scratch::new(),
        "--aim values --seed 1 --count 60 --allow known,failed --reduce-time 10",
    );
    let report = run.json();
    let values = &report["checks"]["values"];
    assert!(values["passed"].as_u64() > Some(45), "{values}");
    let groups = report["groups"].as_array().expect("a list");
    let mut wrong_values = groups.iter().filter(|it| it["name"] == "wrong-value");
    assert!(
        wrong_values.any(|group| group["pass"].is_string()),
        "{groups:?}"
    );
}
