//! Baselines, shards and the formats that CI services read.

mod common;

use std::fs;
use std::process::Command;

use common::{COPY_KERNEL, RETIRED, Run, Scratch, lit_test, llvm_tool, outdated_kernel, wavediff};

fn outdated(cpus: &[&str], functions: &[&str]) -> String {
    lit_test(
        cpus,
        &(functions
            .iter()
            .map(|name| outdated_kernel(name))
            .collect::<String>()
            + RETIRED),
    )
}

/// Two warnings, a clean job, a failed job, an unreadable file and a skipped line.
fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "kernels/old.ll",
        outdated(&["gfx900", "gfx1100"], &["first"]),
    );
    scratch.write(
        "kernels/copy.ll",
        format!(
            "; RUN: opt %s\n{}",
            lit_test(&["gfx942", "gfx999"], COPY_KERNEL)
        ),
    );
    scratch.write("kernels/empty.ll", "");
    scratch
}

fn gate(scratch: &Scratch, extra: &[&str]) -> Run {
    scratch.run(
        &[
            &[
                "check",
                "kernels",
                "--baseline=accepted.json",
                "--fail-on=warning",
                "--format=json",
            ],
            extra,
        ]
        .concat(),
    )
}

#[test]
fn a_baseline_fails_only_on_what_is_new() {
    let scratch = project();
    assert!(
        gate(&scratch, &[])
            .stderr
            .contains("--update-baseline makes one")
    );
    assert_eq!(gate(&scratch, &["--update-baseline"]).status, 0);
    let parse =
        |path: &str| serde_json::from_slice(&fs::read(path).expect("a baseline")).expect("JSON");
    assert!(common::is_within(
        &parse("tests/stored/baseline-1.json"),
        &parse(&scratch.path("accepted.json"))
    ));

    scratch.write(
        "kernels/old.ll",
        format!(
            "; the lines move\n\n{}",
            outdated(&["gfx1100", "gfx900"], &["first"])
        ),
    );
    let moved = gate(&scratch, &[]);
    assert_eq!(
        (moved.status, &moved.json()["summary"]["baselined"]),
        (0, &4.into())
    );
    let elsewhere = wavediff(&[
        "check",
        &scratch.path("kernels"),
        "--baseline",
        &scratch.path("accepted.json"),
        "--fail-on=warning",
    ]);
    assert_eq!(elsewhere.status, 0, "{}", elsewhere.stdout);

    scratch.write(
        "kernels/old.ll",
        outdated(&["gfx900", "gfx1100"], &["first", "second"]),
    );
    let grown = gate(&scratch, &[]);
    assert_eq!(
        (grown.status, &grown.json()["summary"]["warnings"]),
        (1, &2.into())
    );
}

#[test]
fn stale_entries_are_named_and_others_survive_a_partial_update() {
    let scratch = project();
    gate(&scratch, &["--update-baseline"]);
    let whole = fs::read_to_string(scratch.path("accepted.json")).expect("the baseline");
    for narrower in ["--function=absent", "--mcpu=gfx942"] {
        assert_eq!(
            gate(&scratch, &[narrower]).json()["stale"],
            serde_json::json!([]),
            "{narrower}"
        );
    }
    scratch.run(&[
        "check",
        "kernels/copy.ll",
        "--baseline=accepted.json",
        "--update-baseline",
    ]);
    assert_eq!(
        fs::read_to_string(scratch.path("accepted.json")).ok(),
        Some(whole)
    );

    // One finding is fixed, one RUN line is gone, and one file is deleted.
    scratch.write("kernels/old.ll", lit_test(&["gfx900"], COPY_KERNEL));
    fs::remove_file(scratch.path("kernels/empty.ll")).expect("it is there");
    let run = scratch.run(&["check", "kernels", "--baseline=accepted.json"]);
    assert!(
        run.status == 0 && run.stdout.contains("The baseline has 3 stale lines"),
        "{}",
        run.stdout
    );
    assert!(run.stdout.contains(
        "stale: kernels/old.ll -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900: unknown-intrinsic in `first`"
    ));
    gate(&scratch, &["--update-baseline"]);
    assert_eq!(
        fs::read_to_string(scratch.path("accepted.json"))
            .expect("the baseline")
            .lines()
            .count(),
        3
    );
}

#[test]
fn shards_run_by_gnu_parallel_merge_into_the_whole_run() {
    let scratch = project();
    gate(&scratch, &["--update-baseline"]);
    scratch.write(
        "kernels/old.ll",
        outdated(&["gfx900", "gfx1030"], &["second"]),
    );
    for flags in ["", "--baseline=accepted.json"] {
        let script = format!(
            "parallel --will-cite \"$0\" check kernels {flags} --shard {{}}/3 --format json -o shard-{{}}.json ::: 1 2 3"
        );
        let shards = Run::of(
            Command::new("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_wavediff")])
                .current_dir(scratch.path("")),
        );
        assert_eq!(shards.stderr, "", "this test needs GNU parallel");
        for format in ["json", "text", "sarif", "junit"] {
            let arguments: Vec<_> = ["check", "kernels", "--format", format]
                .into_iter()
                .chain(flags.split_whitespace())
                .collect();
            let (whole, merged) = (
                scratch.run(&arguments),
                scratch.run(&[
                    "merge",
                    "shard-3.json",
                    "shard-1.json",
                    "shard-2.json",
                    "--format",
                    format,
                ]),
            );
            assert_eq!(
                (merged.status, merged.stdout),
                (whole.status, whole.stdout),
                "{flags} {format}"
            );
        }
    }
}

#[test]
fn merge_refuses_a_missing_a_repeated_or_a_foreign_shard() {
    let scratch = project();
    for (shard, flags, name) in [
        ("1/2", "-O2", "1.json"),
        ("2/2", "-O2", "2.json"),
        ("2/2", "-O1", "other.json"),
    ] {
        scratch.run(&[
            "check",
            "kernels",
            flags,
            "--shard",
            shard,
            "--format=json",
            "-o",
            name,
        ]);
    }
    scratch.write("newer.json", "{\"schema\": 2}");
    for (reports, cause) in [
        (&["1.json"][..], "missing shard 2/2"),
        (&["1.json", "2.json", "2.json"], "shard 2/2 is there twice"),
        (&["1.json", "other.json"], "shards of different runs"),
        (&["newer.json"], "its format is version 2"),
        (&["kernels/old.ll"], "it is not a report"),
    ] {
        let run = scratch.run(&[&["merge"], reports].concat());
        assert!(
            run.status == 2 && run.stderr.contains(cause),
            "{cause}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_stored_report_opens_whole() {
    let stored = fs::read_to_string("tests/stored/report-1.json").expect("the report");
    let stored: serde_json::Value = serde_json::from_str(&stored).expect("JSON");
    let reread = wavediff(&["merge", "tests/stored/report-1.json", "--format=json"]).json();
    assert!(common::is_within(&stored, &reread), "{reread:#}");
}

/// Sixty warnings in a file and in functions whose names would break any format that trusted them.
fn hostile(format: &str) -> Run {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..60)
        .map(|index| format!("</a>&\\22]]>\\0A::error::\\01{{0}}%{index}"))
        .collect();
    scratch.write(
        "a b,c:<d>.ll",
        outdated(
            &["gfx900"],
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        ),
    );
    scratch.run(&[
        "check",
        "a b,c:<d>.ll",
        "--fail-on=warning",
        "--format",
        format,
    ])
}

#[test]
fn sarif_declares_each_rule_and_encodes_paths() {
    let sarif = hostile("sarif").json();
    let run = &sarif["runs"][0];
    let results: Vec<_> = run["results"]
        .as_array()
        .expect("results")
        .iter()
        .filter(|result| result["level"] == "warning")
        .collect();
    assert_eq!((&sarif["version"], results.len()), (&"2.1.0".into(), 60));
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%20b%2Cc%3A%3Cd%3E.ll"
    );
    let rules = run["tool"]["driver"]["rules"].as_array().expect("rules");
    assert!(rules.iter().any(|rule| rule["id"] == results[0]["ruleId"]));
    let documented = fs::read_to_string("docs/rules.md").expect("the page");
    for rule in rules.iter().filter_map(|rule| rule["id"].as_str()) {
        assert!(
            documented.contains(&format!("| `{rule}` |")),
            "docs/rules.md lacks {rule}"
        );
    }
}

#[test]
fn junit_is_well_formed_whatever_the_names() {
    let scratch = Scratch::new();
    let file = scratch.write("report.xml", hostile("junit").stdout);
    let query = "concat(/testsuites/@tests, /testsuites/@failures, count(//testcase/*[name()='failure']), //testcase/@classname)";
    let run = Run::of(Command::new("xmllint").args(["--xpath", query, &file]));
    assert_eq!(
        (run.stderr.as_str(), run.stdout.trim()),
        ("", "111a b,c:<d>.ll")
    );
}

#[test]
fn github_annotations_are_capped_but_counts_are_not() {
    let text = hostile("github").stdout;
    let commands: Vec<_> = text.lines().filter(|line| line.starts_with("::")).collect();
    assert_eq!(commands.len(), 10);
    assert!(
        commands
            .iter()
            .all(|line| line.starts_with("::warning file=a b%2Cc%3A<d>.ll,line=")),
        "{text}"
    );
    assert!(
        text.contains("and 50 more annotations") && text.contains("0 errors, 60 warnings"),
        "{text}"
    );
}

#[test]
fn it_runs_under_lit() {
    let scratch = Scratch::new();
    let config = "import lit.formats, os\nconfig.name = 'kernels'\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.ll']\n\
                  config.substitutions.append(('%wavediff', os.environ['WAVEDIFF']))\n";
    scratch.write("lit.cfg.py", config);
    let run_line =
        "; RUN: %wavediff check %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 --fail-on warning\n";
    scratch.write("clean.ll", [run_line, COPY_KERNEL].concat());
    scratch.write(
        "outdated.ll",
        [run_line, &outdated_kernel("k"), RETIRED].concat(),
    );
    let mut lit = Command::new(llvm_tool("lit"));
    let run = Run::of(
        lit.arg(scratch.path(""))
            .args(["-j1", "--show-pass"])
            .env("WAVEDIFF", env!("CARGO_BIN_EXE_wavediff")),
    );
    assert!(
        run.stdout.contains("PASS: kernels :: clean.ll")
            && run.stdout.contains("FAIL: kernels :: outdated.ll"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}
