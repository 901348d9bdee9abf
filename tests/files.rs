//! No command loses a file or an entry, and what the first release wrote still opens.

mod common;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use common::{COPY_KERNEL, RETIRED, Run, Scratch, command, lit_test, outdated_kernel};
use serde_json::{Value, json};

/// What the first release made of the inputs in its folder `kernels`.
const RELEASED: &str = "tests/stored/release-0.1.0";

fn project() -> Scratch {
    let scratch = Scratch::new();
    for name in ["good.s", "bad.s"] {
        scratch.write(
            name,
            fs::read(format!("{RELEASED}/kernels/{name}")).unwrap(),
        );
    }
    scratch.write("k.ll", lit_test(&["gfx900"], COPY_KERNEL));
    scratch.write(
        "k.mir",
        fs::read("llvm-tests/waitcnt/control-flow.mir").unwrap(),
    );
    scratch
}

fn read(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path(name)).unwrap()
}

const WRITERS: [(&[&str], &str); 6] = [
    (&["check", "k.ll"], "report.txt"),
    (&["verify", "good.s", "--format=json"], "report.json"),
    (&["triage", "--old=good.s", "--new=good.s"], "triage.txt"),
    (&["explain", "k.ll"], "explained.s"),
    (&["opt", "k.mir", "--pass=waitcnt"], "out.mir"),
    (&["compile", "k.ll"], "k.s"),
];

#[test]
fn no_command_replaces_a_source_an_input_or_a_baseline() {
    let scratch = project();
    scratch.write("other.llir", COPY_KERNEL);
    scratch.write("kernel.hip", "__global__ void k() {}\n");
    scratch.write("b.json", "{\"schema\": 1, \"accepted\": []}");
    symlink("k.ll", scratch.path("link")).unwrap();
    let commands = WRITERS
        .iter()
        .map(|(words, _)| *words)
        .chain([&["reduce", "k.ll"][..]]);
    for words in commands {
        for victim in [
            "k.ll",
            "link",
            "k.mir",
            "bad.s",
            "other.llir",
            "kernel.hip",
            "b.json",
        ] {
            let before = read(&scratch, victim);
            let run = scratch.run(&[words, &["-o", victim]].concat());
            assert!(
                run.status == 2 && run.stderr.contains("will not"),
                "{words:?} {victim}: {}",
                run.stderr
            );
            assert_eq!(read(&scratch, victim), before);
        }
    }
    scratch.run(&["verify", "good.s", "--format=json", "-o", "r.json"]);
    assert_eq!(
        scratch.run(&["merge", "r.json", "-o", "./r.json"]).status,
        2
    );
    let both = [
        "verify",
        "bad.s",
        "--baseline=new.json",
        "--update-baseline",
        "-o",
        "./new.json",
    ];
    assert_eq!(scratch.run(&both).status, 2);
}

#[test]
fn every_command_writes_over_its_own_output() {
    let scratch = project();
    scratch.write(
        "old.ll",
        lit_test(&["gfx900"], &(outdated_kernel("k") + RETIRED)),
    );
    let others = [
        (&["reduce", "old.ll", "--time=1"][..], "t.ll"),
        (&["gen", "three-op"], "made"),
    ];
    for (words, output) in WRITERS.into_iter().chain(others) {
        for _ in 0..2 {
            let run = scratch.run(&[words, &["-o", output]].concat());
            assert_eq!(run.status, 0, "{words:?}: {}", run.stderr);
        }
    }
    let made = fs::read_dir(scratch.path("made"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    fs::write(&made, COPY_KERNEL).unwrap();
    assert_eq!(scratch.run(&["gen", "three-op", "-o", "made"]).status, 2);
    assert_eq!(fs::read_to_string(made).unwrap(), COPY_KERNEL);
}

#[test]
fn a_file_is_replaced_in_one_step_and_keeps_its_links_and_permissions() {
    let scratch = project();
    let real = scratch.write("reports/real.txt", "old");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("reports/real.txt", scratch.path("link")).unwrap();
    let reader = fs::File::open(&real).unwrap();
    assert_eq!(scratch.run(&["verify", "good.s", "-o", "link"]).status, 0);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert!(read(&scratch, "reports/real.txt").starts_with("Checked"));
    assert_eq!(
        fs::metadata(&real).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(fs::read_dir(scratch.path("reports")).unwrap().count(), 1);
}

#[test]
fn streams_are_written_to_and_never_replaced() {
    let scratch = project();
    let script = r#"mkfifo pipe; cat pipe > piped & "$0" verify good.s -o pipe; wait
        echo first > log; "$0" verify good.s -o /dev/stdout >> log; "$0" verify good.s -o /dev/stderr 2>> log
        test -p pipe"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_wavediff")]);
    assert_eq!(Run::of(shell.current_dir(scratch.path(""))).status, 0);
    let report = read(&scratch, "piped");
    assert!(report.starts_with("Checked"));
    assert_eq!(read(&scratch, "log"), format!("first\n{report}{report}"));
}

#[test]
fn concurrent_updates_of_a_baseline_lose_no_entry_and_keep_a_link() {
    let scratch = project();
    symlink("real.json", scratch.path("b.json")).unwrap();
    let start = |number| {
        let file = scratch.write(&format!("{number}.s"), read(&scratch, "bad.s"));
        let words = [
            "verify",
            &file,
            "--update-baseline",
            "--baseline",
            &scratch.path("b.json"),
        ];
        command().args(words).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..6).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(
        read(&scratch, "real.json").matches("missing-wait").count(),
        6
    );
}

#[test]
fn a_baselined_failure_excuses_only_the_same_cause() {
    let scratch = project();
    let check = |extra: &[&str]| {
        scratch
            .run(
                &[
                    &["check", "j.ll", "--mcpu=gfx900", "--baseline=b.json"],
                    extra,
                ]
                .concat(),
            )
            .status
    };
    scratch.write("j.ll", "junk");
    assert_eq!(check(&["--update-baseline"]), 0);
    scratch.write("j.ll", "\n\njunk");
    assert_eq!(check(&[]), 0);
    scratch.write("j.ll", "define junk");
    assert_eq!(check(&[]), 2);
    assert_eq!(check(&["--update-baseline", "--timeout=0.000001"]), 0);
    assert_eq!(check(&[]), 2);

    let crash_in = |pass| {
        let dump = format!("echo \"Running pass '{pass}' on function '@copy'\" >&2; kill -SEGV $$");
        format!(
            "--llc={}",
            scratch.script(
                "llc",
                &format!("[ \"$1\" = --version ] && exec \"$LLC\" \"$@\"\n{dump}")
            )
        )
    };
    scratch.write("j.ll", COPY_KERNEL);
    assert_eq!(check(&[&crash_in("One"), "--update-baseline"]), 0);
    assert_eq!(check(&[&crash_in("Other")]), 1);
}

#[test]
fn merge_refuses_a_stale_shard_and_keeps_the_runs_fail_on() {
    let scratch = project();
    scratch.write(
        "old.ll",
        lit_test(&["gfx900"], &(outdated_kernel("k") + RETIRED)),
    );
    let shard = |shard, file| {
        scratch.run(&[
            "check",
            "k.ll",
            "old.ll",
            "--fail-on=warning",
            "--format=json",
            shard,
            "-o",
            file,
        ]);
    };
    shard("--shard=1/2", "1.json");
    shard("--shard=2/2", "2.json");
    assert_eq!(scratch.run(&["merge", "1.json", "2.json"]).status, 1);
    assert_eq!(
        scratch
            .run(&["merge", "1.json", "2.json", "--fail-on=error"])
            .status,
        0
    );
    scratch.write("old.ll", lit_test(&["gfx900"], COPY_KERNEL));
    shard("--shard=1/2", "1.json");
    let run = scratch.run(&["merge", "1.json", "2.json"]);
    assert!(
        run.status == 2 && run.stderr.contains("is stale"),
        "{}",
        run.stderr
    );
}

#[test]
fn names_reach_no_terminal_as_control_codes() {
    let scratch = project();
    let file = "\x1b]0;f\x07\n::error::.ll";
    scratch.write(
        file,
        lit_test(
            &["gfx900"],
            &(outdated_kernel(r"k\1B]0;t\07\C2\9B\0A::error::") + RETIRED),
        ),
    );
    for words in [
        &["check", file, "-v"][..],
        &["check", file, "--format=github"],
        &["check", file, "--format=json"],
        &["check", file, "--format=junit"],
        &["check", file, "--mcpu=none"],
        &["explain", file],
        &["explain", file, "--function=absent"],
        &["compile", file],
        &["triage", "--bisect", "--old", file, "--new", file, file],
    ] {
        let run = Run::of(
            command()
                .args(words)
                .env("CLICOLOR_FORCE", "1")
                .current_dir(scratch.path("")),
        );
        let text = run.stdout + &run.stderr;
        let is_active = text.contains("\x1b]") || text.contains(['\x07', '\u{9b}']);
        assert!(!text.is_empty() && !is_active, "{words:?}: {text:?}");
        if words[0] == "check" {
            assert!(
                !text
                    .lines()
                    .any(|line| line.trim().starts_with("::error::")),
                "{words:?}: {text}"
            );
        }
    }
}

fn released(arguments: &[&str]) -> Run {
    Run::of(command().args(arguments).current_dir(RELEASED))
}

fn stored(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{RELEASED}/{name}")).unwrap()).unwrap()
}

#[test]
fn reports_and_shards_of_the_first_release_open_whole() {
    for reports in [&["report.json"][..], &["shard-2.json", "shard-1.json"]] {
        let reread = released(&[&["merge", "--format=json"], reports].concat()).json();
        assert!(
            common::is_within(&stored("report.json"), &reread),
            "{reread:#}"
        );
        assert_eq!(
            reread["checks"]["waits"],
            json!({ "passed": 1, "failed": 1, "unproved": 0, "unchecked": 1 })
        );
    }
}

#[test]
fn baselines_and_fingerprints_of_the_first_release_still_match() {
    let run = released(&[
        "verify",
        "kernels",
        "--baseline=baseline.json",
        "--format=json",
    ]);
    assert_eq!((run.status, &run.json()["stale"]), (0, &json!([])));
    let sarif = released(&["verify", "kernels", "--format=sarif"]).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let fingerprints: Value = results
        .map(|result| result["partialFingerprints"].clone())
        .collect();
    assert!(
        common::is_within(&stored("fingerprints.json"), &fingerprints),
        "{fingerprints:#}"
    );
    // This is what `sha256sum` gives for the first key, as JSON with sorted fields.
    assert_eq!(
        fingerprints[0]["wavediff/v2"],
        "8dcec02fbd4fc8835189967f9180565a739b0f9b36c616762b545df4a1922471:0"
    );
}
