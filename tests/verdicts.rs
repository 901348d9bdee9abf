//! A report says what was checked, and nothing passes that was not.

mod common;

use std::fs;
use std::process::Command;

use common::{COPY_KERNEL, Run, Scratch, lit_test, llvm_tool, wavediff};
use serde_json::json;

const KERNELS: &str = "tests/stored/release-0.1.0/kernels";

/// A folder with `good.s`, `bad.s`, which lacks a wait, and `unknown.s`, which cannot be read.
fn kernels() -> Scratch {
    let scratch = Scratch::new();
    for name in ["good.s", "bad.s", "unknown.s"] {
        scratch.write(name, fs::read(format!("{KERNELS}/{name}")).unwrap());
    }
    scratch
}

fn assemble(scratch: &Scratch, name: &str) -> Vec<u8> {
    let mut mc = Command::new(llvm_tool("llvm-mc"));
    mc.args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]);
    let output = mc.arg(scratch.path(name)).output().unwrap();
    assert!(output.status.success());
    output.stdout
}

/// One bundle after another, as in a library.
fn library(objects: &[Vec<u8>]) -> Vec<u8> {
    let id = b"hipv4-amdgcn-amd-amdhsa--gfx942";
    let mut bytes = Vec::new();
    for object in objects {
        bytes.extend(b"__CLANG_OFFLOAD_BUNDLE__");
        for number in [1, 128, object.len(), id.len()] {
            bytes.extend((number as u64).to_le_bytes());
        }
        bytes.extend(id);
        bytes.resize(bytes.len() + 128 - 56 - id.len(), 0);
        bytes.extend(object);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
    bytes
}

#[test]
fn every_format_names_what_was_not_checked() {
    let scratch = kernels();
    for format in ["text", "json", "sarif", "junit", "github", "html"] {
        let run = scratch.run(&["verify", "good.s", "--checks=waits", "--format", format]);
        assert_eq!(run.status, 0);
        for words in [
            "No IR for 1 function: fences were not checked.",
            "This run left out spacing, caches, sharing and values.",
        ] {
            assert!(run.stdout.contains(words), "{format}: {}", run.stdout);
        }
    }
    let text = scratch.run(&["verify", "good.s"]).stdout;
    assert!(
        text.contains("waits         1 passed") && !text.contains("safe"),
        "{text}"
    );
    scratch.write("k.ll", lit_test(&["gfx900"], COPY_KERNEL));
    assert!(!scratch.run(&["verify", "k.ll"]).stdout.contains("No IR"));
    assert_eq!(
        scratch.run(&["verify", ".", "--format=json"]).json()["checks"]["waits"],
        json!({ "passed": 2, "failed": 1, "unproved": 0, "unchecked": 1 })
    );
}

#[test]
fn a_function_that_cannot_be_read_fails_the_run_until_it_is_accepted() {
    let scratch = kernels();
    let verify = |extra: &[&str]| {
        let run =
            scratch.run(&[&["verify", "good.s", "unknown.s", "--format=junit"], extra].concat());
        (
            run.status,
            run.stdout.matches("<error ").count(),
            run.stdout.matches("<skipped ").count(),
        )
    };
    assert_eq!(verify(&[]), (2, 1, 0));
    assert_eq!(verify(&["--allow=unchecked"]), (0, 0, 1));
    assert_eq!(
        verify(&["--baseline=b.json", "--update-baseline"]),
        (0, 0, 1)
    );
    assert_eq!(scratch.run(&["explain", "unknown.s"]).status, 2);
}

#[test]
fn each_function_name_must_match() {
    let scratch = kernels();
    scratch.write(
        "other.s",
        fs::read_to_string(scratch.path("good.s"))
            .unwrap()
            .replace("good", "other"),
    );
    for (second, status) in [("--function=good", 0), ("--function=god", 2)] {
        let names = ["--function=other", second];
        let run = |words: &[&str]| scratch.run(&[words, &names].concat());
        let whole = run(&["verify", "good.s", "other.s"]);
        assert_eq!(
            (
                whole.status,
                whole.stdout.contains("No function is named `god`")
            ),
            (status, status == 2)
        );
        for (shard, file) in [("--shard=1/2", "1.json"), ("--shard=2/2", "2.json")] {
            assert_eq!(
                run(&[
                    "verify",
                    "good.s",
                    "other.s",
                    shard,
                    "--format=json",
                    "-o",
                    file
                ])
                .status,
                0
            );
        }
        assert_eq!(scratch.run(&["merge", "1.json", "2.json"]).status, status);
        let one = ["--function=good", second];
        for command in [
            &["explain", "good.s"][..],
            &["triage", "--old=good.s", "--new=good.s"],
        ] {
            assert_eq!(
                scratch.run(&[command, &one].concat()).status,
                status,
                "{command:?}"
            );
        }
    }
}

#[test]
fn a_folders_files_are_known_by_their_content() {
    let scratch = kernels();
    scratch.write("d/libk.so.1", assemble(&scratch, "bad.s"));
    scratch.write("d/k.out", fs::read(scratch.path("good.s")).unwrap());
    scratch.write("d/k.llir", lit_test(&["gfx900"], COPY_KERNEL));
    scratch.write("d/README", "End a kernel with\n\n    s_endpgm\n");
    scratch.write("d/host.so", fs::read("/bin/sh").unwrap());
    let verify = scratch.run(&["verify", "d", "--format=json"]);
    assert_eq!(
        (verify.status, &verify.json()["summary"]["functions"]),
        (1, &json!(3))
    );
    assert_eq!(
        verify.json()["passed_over"],
        json!(["d/README", "d/host.so"])
    );
    assert!(
        scratch
            .run(&["check", "d"])
            .stdout
            .contains("4 files passed over")
    );
}

#[test]
fn a_librarys_code_objects_are_separate_jobs() {
    let scratch = kernels();
    let (good, bad) = (assemble(&scratch, "good.s"), assemble(&scratch, "bad.s"));
    let damaged = b"damaged".to_vec();
    scratch.write("lib.hipfb", library(&[damaged.clone(), good, bad, damaged]));
    let summary = scratch
        .run(&["verify", "lib.hipfb", "--format=json"])
        .json()["summary"]
        .clone();
    let counts = ["files", "jobs", "functions", "failed", "errors"]
        .map(|name| summary[name].as_u64().unwrap());
    assert_eq!(counts, [1, 4, 2, 2, 1]);

    // The first release made one job of the file.
    scratch.write("b.json", r#"{"schema": 1, "accepted": [
{"file":"lib.hipfb","rule":"failed-job","count":1},
{"file":"lib.hipfb","function":"bad","cpu":"gfx942","rule":"missing-wait","producer":"global_load_dword","consumer":"v_add_u32","count":1}
]}"#);
    for shard in ["--shard=1/1", "--shard=1/2", "--shard=2/2"] {
        let run = scratch.run(&[
            "verify",
            "lib.hipfb",
            "--baseline=b.json",
            "--format=json",
            shard,
        ]);
        assert_eq!(
            (run.status, &run.json()["stale"]),
            (0, &json!([])),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_bug_that_no_maintainer_has_acknowledged_is_called_unconfirmed() {
    let scratch = kernels();
    let report = scratch.run(&["verify", "bad.s", "--format=json"]).json();
    for (bug, is_unconfirmed) in [("xcnt-mixed-join", true), ("dealloc-nop", false)] {
        let mut report = report.clone();
        report["findings"][0]["known_bug"] = json!(bug);
        let file = scratch.write("report.json", report.to_string());
        for format in ["text", "sarif", "junit", "github", "html"] {
            let Run { stdout, .. } = wavediff(&["merge", &file, "--format", format]);
            assert_eq!(
                stdout.contains("unconfirmed"),
                is_unconfirmed,
                "{bug}: {stdout}"
            );
        }
    }
}
