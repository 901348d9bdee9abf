//! Whatever goes wrong with one input gets a message, and the other results stand.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use common::{COPY_KERNEL, Run, Scratch, command, lit_test, wavediff};

fn good(scratch: &Scratch) -> String {
    scratch.write("a-good.ll", lit_test(&["gfx900"], COPY_KERNEL))
}

fn assert_fails_alone(run: &Run, file: &str, cause: &str) {
    let report = run.json();
    assert_eq!(
        (
            run.status,
            &report["summary"]["failed"],
            &report["summary"]["functions"]
        ),
        (2, &1.into(), &1.into()),
        "{cause}: {report:#}"
    );
    let failed = &report["failed"][0];
    assert!(
        failed["file"]
            .as_str()
            .is_some_and(|name| name.ends_with(file)),
        "{failed}"
    );
    assert!(
        failed["message"]
            .as_str()
            .is_some_and(|message| message.contains(cause)),
        "{cause}: {failed}"
    );
}

#[test]
fn bad_files_name_their_cause() {
    let kernel = |cpu| lit_test(&[cpu], COPY_KERNEL);
    let nested = format!(
        "@g = global {}i8{} zeroinitializer",
        "[1 x ".repeat(100_000),
        "]".repeat(100_000)
    );
    let utf16: Vec<u8> = kernel("gfx900")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases: [(&str, Vec<u8>, &str); 13] = [
        ("empty.ll", Vec::new(), "the file is empty"),
        ("cut.ll", kernel("gfx900")[..150].into(), "cut.ll:3:"),
        ("cut.bc", b"BC\xc0\xde\x35\x14\0\0".into(), "cut.bc: "),
        ("mac.ll", kernel("gfx900").replace('\n', "\r").into(), "bare carriage return"),
        ("wide.ll", utf16, "UTF-16"),
        (
            "host.ll",
            format!("target triple = \"x86_64-linux-gnu\"\n{COPY_KERNEL}").into(),
            "the target is x86_64",
        ),
        (
            "new.ll",
            kernel("gfx900").replace("load i32", "load futuristic i32").into(),
            "run `wavediff verify` on",
        ),
        ("gpu.ll", kernel("gxf942").into(), "did you mean `gfx942`"),
        ("feature.ll", kernel("gfx900 -mattr=+warp-drive").into(), "does not know the feature `+warp-drive`"),
        ("option.ll", kernel("gfx900 -no-such-option").into(), "'-no-such-option'"),
        ("deep.ll", nested.into(), "line 1 nests brackets deeper than the limit"),
        (
            "fatal.ll",
            kernel("gfx900").replace("workitem.id.x()", "mov.dpp8.i32(i32 0, i32 0)").into(),
            "LLVM ERROR",
        ),
        (
            "bad.mir",
            b"# RUN: llc -mtriple=amdgcn -run-pass=none %s\nname: f\nbody: |\n  bb.0:\n    NOPE 1\n".into(),
            "bad.mir:5:5",
        ),
    ];
    for (name, contents, cause) in cases {
        let scratch = Scratch::new();
        assert_fails_alone(
            &wavediff(&[
                "check",
                &scratch.write(name, contents),
                &good(&scratch),
                "--format=json",
                "-j1",
            ]),
            name,
            cause,
        );
    }
}

#[test]
fn bad_paths_name_their_cause() {
    let scratch = Scratch::new();
    let check = |path: &str| wavediff(&["check", path, &good(&scratch), "--format=json"]);
    assert_fails_alone(
        &check(&scratch.path("absent.ll")),
        "absent.ll",
        "No such file",
    );
    let huge = scratch.path("huge.bc");
    std::fs::File::create(&huge)
        .and_then(|file| file.set_len(3 << 30))
        .expect("a sparse file");
    assert_fails_alone(&check(&huge), "huge.bc", "larger than the limit");
    std::fs::create_dir(scratch.path("folder")).expect("a folder");
    std::os::unix::fs::symlink(".", scratch.path("folder/again")).expect("a link");
    assert_fails_alone(
        &check(&scratch.path("folder")),
        "again",
        "loop of symbolic links",
    );
}

#[test]
fn malformed_mir_gets_file_line_and_column_from_opt() {
    let scratch = Scratch::new();
    let file = scratch.write(
        "bad.mir",
        "name: f\nbody: |\n  bb.0:\n    $vgpr0 V_MOV_B32_e32 0\n",
    );
    let run = wavediff(&["opt", &file, "--pass=waitcnt", "--mcpu=gfx900"]);
    assert_eq!(
        (run.status, run.stderr),
        (
            2,
            format!("error: {file}:4:12: expected `=`, found `V_MOV_B32_e32`\n")
        )
    );
}

/// An `llc` that does `misdeed` for gfx1100 only, and a file with a job for gfx900 before that one.
fn misbehaving(scratch: &Scratch, misdeed: &str) -> Command {
    let llc = scratch.script(
        "llc",
        &format!("case \"$*\" in *gfx1100*) {misdeed};; esac\nexec \"$LLC\" \"$@\""),
    );
    let mut command = command();
    command.args([
        "check",
        &scratch.write("k.ll", lit_test(&["gfx900", "gfx1100"], COPY_KERNEL)),
        "--llc",
        &llc,
    ]);
    command.args(["--format=json", "--jobs=1", "--pass=waitcnt"]);
    command
}

fn wait_until(condition: impl Fn() -> bool) {
    assert!(
        (0..1200).any(|_| condition() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }),
        "it never happened"
    );
}

/// A misdeed that starts a process which never ends, and the wait for that process to be gone.
fn hang(scratch: &Scratch) -> (String, impl Fn() -> Option<String>) {
    let record = scratch.path("pid");
    (
        format!("sleep 600 & echo $! > '{record}'; wait"),
        move || {
            std::fs::read_to_string(&record)
                .ok()
                .filter(|pid| pid.ends_with('\n'))
        },
    )
}

fn assert_ends(pid: &str) {
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    wait_until(|| state().ok().is_none_or(|state| state.contains(") Z")));
}

#[test]
fn a_hanging_compiler_times_out_and_leaves_no_process() {
    let scratch = Scratch::new();
    let (misdeed, pid) = hang(&scratch);
    assert_fails_alone(
        &Run::of(misbehaving(&scratch, &misdeed).arg("--timeout=5")),
        "k.ll",
        "timed out after 5 s",
    );
    assert_ends(&pid().expect("the compiler ran"));
}

#[test]
fn an_interrupt_keeps_the_results_so_far() {
    let scratch = Scratch::new();
    let (misdeed, pid) = hang(&scratch);
    let child = misbehaving(&scratch, &misdeed)
        .arg(good(&scratch))
        .stdout(Stdio::piped())
        .spawn()
        .expect("it starts");
    wait_until(|| pid().is_some());
    assert_eq!(
        Run::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).status,
        0
    );
    let run = Run::from(child.wait_with_output().expect("it ends"));
    assert_fails_alone(&run, "k.ll", "interrupted");
    assert_eq!(run.json()["summary"]["not_run"], 1);
    assert_ends(&pid().expect("the compiler ran"));
}

#[test]
fn a_crash_is_a_finding() {
    let scratch = Scratch::new();
    let run = Run::of(&mut misbehaving(&scratch, "kill -SEGV $$"));
    let crash = run
        .findings()
        .into_iter()
        .find(|finding| finding["rule"] == "llvm-crash")
        .expect("a crash");
    assert_eq!(
        (
            run.status,
            &crash["cpu"],
            &run.json()["summary"]["functions"]
        ),
        (1, &"gfx1100".into(), &1.into())
    );
}

#[test]
fn a_killed_worker_costs_one_job() {
    let scratch = Scratch::new();
    assert_fails_alone(
        &Run::of(&mut misbehaving(&scratch, "kill -KILL $PPID")),
        "k.ll",
        "killed from outside",
    );
    let kill_supervisor = "kill -KILL \"$(cut -d' ' -f4 /proc/$PPID/stat)\"; exit";
    assert_fails_alone(
        &Run::of(&mut misbehaving(&scratch, kill_supervisor)),
        "k.ll",
        "killed",
    );
}

#[test]
fn a_compiler_that_prints_nothing_has_not_passed() {
    let run = Run::of(&mut misbehaving(&Scratch::new(), "exit 0"));
    assert_fails_alone(&run, "k.ll", "printed nothing");
}

#[test]
fn a_missing_compiler_is_named() {
    let run = wavediff(&["check", "llvm-tests/kernels", "--llc", "/no/such/llc"]);
    assert!(
        run.status == 2 && run.stderr.contains("cannot run the compiler /no/such/llc"),
        "{}",
        run.stderr
    );
}

#[test]
fn with_a_full_disk_the_report_is_printed_instead() {
    let run = wavediff(&["check", "llvm-tests/waitcnt/calls.ll", "-o", "/dev/full"]);
    assert!(
        run.stderr.contains("cannot write /dev/full: No space left"),
        "{}",
        run.stderr
    );
    assert!(
        run.status == 2 && run.stdout.contains("Checked 6 functions"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_run_line_runs_nothing_and_writes_nothing() {
    let scratch = Scratch::new();
    let extras = [
        "-o made",
        "> made",
        "; touch made",
        "$(touch made)",
        "-info-output-file=made -time-passes",
        "-pass-remarks-output=made",
        "-load=made",
    ];
    let lines: String = extras
        .iter()
        .map(|extra| format!("; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s {extra}\n"))
        .collect();
    scratch.write("k.ll", lines + COPY_KERNEL);
    let run = Run::of(
        command()
            .args(["check", "k.ll", "--format=json"])
            .current_dir(scratch.path("")),
    );
    assert_eq!(
        (
            run.status,
            &run.json()["summary"]["jobs"],
            &run.json()["summary"]["skipped"]
        ),
        (0, &1.into(), &3.into()),
        "{}",
        run.stdout
    );
    assert!(!Path::new(&scratch.path("made")).exists());
}
