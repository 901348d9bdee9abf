//! Choosing inputs and targets, and what the command prints.

mod common;

use std::fs::File;
use std::process::{Command, Stdio};

use common::{
    COPY_KERNEL, RETIRED, Run, Scratch, command, lit_test, llvm_tool, outdated_kernel, wavediff,
};
use serde_json::{Value, json};

fn job_flags(run: &Run) -> Vec<Value> {
    run.json()["jobs"]
        .as_array()
        .expect("a list of jobs")
        .iter()
        .map(|job| job["flags"].clone())
        .collect()
}

#[test]
fn the_sample_kernels_are_clean_for_any_number_of_workers() {
    let run = |jobs| {
        wavediff(&[
            "check",
            "llvm-tests/kernels",
            "--format=json",
            "--jobs",
            jobs,
        ])
    };
    let (one, three) = (run("1"), run("3"));
    assert_eq!((one.status, &one.stdout), (0, &three.stdout));
    assert_eq!(
        one.json()["passes"]["waitcnt"]["match"],
        one.json()["summary"]["functions"]
    );
}

#[test]
fn each_distinct_run_line_is_a_job_and_the_others_are_skipped() {
    let scratch = Scratch::new();
    let file = scratch.write(
        "k.ll",
        format!(
            "; RUN: opt -S %s\n{}",
            lit_test(&["gfx900", "gfx1100", "gfx900"], COPY_KERNEL)
        ),
    );
    let run = wavediff(&["check", &file, "--format=json", "-O1"]);
    assert_eq!(
        job_flags(&run),
        [
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O1",
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O1"
        ]
    );
    assert_eq!(
        run.json()["skipped"],
        json!([{ "file": file, "line": 1, "reason": "it does not run llc" }])
    );
    let text = wavediff(&["check", &file]).stdout;
    assert!(
        text.starts_with(
            "Checked 2 functions in 2 jobs from 1 file.\nNot covered: 1 RUN line skipped"
        ),
        "{text}"
    );
}

#[test]
fn llcs_spellings_choose_the_target() {
    let scratch = Scratch::new();
    let file = scratch.write("k.ll", lit_test(&["gfx900"], COPY_KERNEL));
    let run = wavediff(&[
        "check",
        &file,
        "-mcpu=gfx1030,gfx1200",
        "-mtriple",
        "amdgcn--",
        "-mattr=-cumode",
        "-global-isel",
        "--format=json",
    ]);
    let expected = |cpu| format!("-mtriple=amdgcn-- -mcpu={cpu} -mattr=-cumode -global-isel");
    assert_eq!(
        (run.status, job_flags(&run)),
        (
            0,
            vec![expected("gfx1030").into(), expected("gfx1200").into()]
        )
    );
}

#[test]
fn the_gpu_comes_from_the_flags_else_from_the_file() {
    let scratch = Scratch::new();
    let own_gpu = outdated_kernel("k").replace("() {", "() \"target-cpu\"=\"gfx90a\" {") + RETIRED;
    let file = scratch.write("own.ll", own_gpu);
    let llc = llvm_tool("llc");
    for compiler in [&[][..], &["--llc", llc.to_str().expect("UTF-8")]] {
        let cpu = |flags: &[&str]| {
            wavediff(&[&["check", &file, "--format=json"], flags, compiler].concat()).findings()[0]
                ["cpu"]
                .clone()
        };
        assert_eq!(
            (cpu(&[]), cpu(&["--mcpu=gfx1100"])),
            ("gfx90a".into(), "gfx1100".into())
        );
    }

    let none = wavediff(&["check", &scratch.write("none.ll", COPY_KERNEL)]);
    assert!(
        none.status == 2 && none.stdout.contains("names no GPU: pass --mcpu"),
        "{}",
        none.stdout
    );
    let default = scratch.write(
        "default.ll",
        format!("; RUN: llc -mtriple=amdgcn < %s\n{COPY_KERNEL}"),
    );
    assert_eq!(wavediff(&["check", &default]).status, 0);
}

#[test]
fn bitcode_and_standard_input_give_what_text_gives() {
    let scratch = Scratch::new();
    let (text, bitcode) = (scratch.write("k.ll", COPY_KERNEL), scratch.path("k.bc"));
    assert_eq!(
        Run::of(Command::new(llvm_tool("llvm-as")).args([&text, "-o", &bitcode])).status,
        0
    );
    let passes = |path: &str, stdin: &str| {
        let stdin = File::open(stdin).expect("the input");
        Run::of(
            command()
                .args(["check", path, "--mcpu=gfx942", "--format=json"])
                .stdin(stdin),
        )
        .json()["passes"]
            .clone()
    };
    let expected = passes(&text, &text);
    assert_eq!(expected["waitcnt"]["match"], 1);
    assert_eq!(
        [
            passes(&bitcode, &text),
            passes("-", &text),
            passes("-", &bitcode)
        ],
        [(); 3].map(|()| expected.clone())
    );
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let scratch = Scratch::new();
    let mir = std::fs::read_to_string("llvm-tests/waitcnt/control-flow.mir").expect("the input");
    let ir = lit_test(&["gfx900"], &(outdated_kernel("k") + RETIRED + COPY_KERNEL));
    for (extension, clean) in [("ll", ir), ("mir", mir)] {
        let result = |name: &str, contents: &str| {
            let run = wavediff(&[
                "check",
                &scratch.write(&format!("{name}.{extension}"), contents),
                "--format=json",
            ]);
            (
                run.json()["summary"].clone(),
                run.findings()
                    .iter()
                    .map(|finding| finding["line"].clone())
                    .collect::<Vec<_>>(),
            )
        };
        let expected = result("clean", &clean);
        assert!(expected.0["functions"].as_u64() > Some(1));
        assert_eq!(
            result(
                "my kernels/déjà vu",
                &format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"))
            ),
            expected
        );
    }
}

#[test]
fn a_findings_replay_command_finds_it_again() {
    let scratch = Scratch::new();
    let run_line = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=-cumode -O1 -enable-misched=0 < %s\n";
    let file = scratch.write(
        "it's $(odd).ll",
        [
            run_line,
            &outdated_kernel("a b;c"),
            &outdated_kernel("other"),
            RETIRED,
        ]
        .concat(),
    );
    let is_odd =
        |finding: &Value| finding["function"] == "a b;c" && finding["severity"] == "warning";
    let finding = wavediff(&["check", &file, "--format=json"])
        .findings()
        .into_iter()
        .find(is_odd)
        .expect("a warning");
    let script = format!(
        "wavediff() {{ \"$0\" \"$@\"; }}; {} --format=json",
        finding["replay"].as_str().expect("a command")
    );
    let again = Run::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_wavediff")]));
    assert_eq!(
        (
            again.findings().into_iter().find(is_odd),
            &again.json()["summary"]["functions"]
        ),
        (Some(finding), &1.into())
    );
}

#[test]
fn the_exit_status_follows_fail_on_and_allow() {
    let file = "llvm-tests/waitcnt/unknown-intrinsic.ll";
    let status = |flags: &[&str]| wavediff(&[&["check", file], flags].concat()).status;
    assert_eq!(status(&[]), 0);
    assert_eq!(status(&["--fail-on=warning"]), 1);
    assert_eq!(
        status(&["--fail-on=warning", "--allow=unknown-intrinsic"]),
        0
    );
    assert_eq!(status(&["--function=absent"]), 2);
    let mistyped = wavediff(&["check", file, "--allow=unknown-intrinsics"]);
    assert!(
        mistyped.status == 2 && mistyped.stderr.contains("did you mean `unknown-intrinsic`"),
        "{}",
        mistyped.stderr
    );
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let has_colour = |variables: &[(&str, &str)]| {
        Run::of(
            command()
                .args(["check", "llvm-tests/waitcnt/unknown-intrinsic.ll"])
                .env_remove("NO_COLOR")
                .envs(variables.to_vec()),
        )
        .stdout
        .contains('\x1b')
    };
    assert!(
        !has_colour(&[])
            && has_colour(&[("CLICOLOR_FORCE", "1")])
            && !has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().expect("a pipe");
    drop(reader);
    let run = Run::of(
        command()
            .args(["compile", "llvm-tests/kernels/hip-calls.ll"])
            .stdout(writer)
            .stderr(Stdio::piped()),
    );
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[test]
fn it_names_its_llvm_and_completes_its_flags() {
    assert!(wavediff(&["--version"]).stdout.contains("(LLVM 22."));
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            wavediff(&["completions", shell])
                .stdout
                .contains("update-baseline"),
            "{shell}"
        );
    }
}
