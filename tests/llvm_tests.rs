//! Runs `wavediff check` on each file of `llvm-tests/`, and holds the result against what the file
//! declares. `llvm-tests/README.md` describes the directives.

mod common;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use common::{Run, llvm_tool, wavediff};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

fn main() {
    let entries = walkdir::WalkDir::new("llvm-tests")
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("readable"));
    let inputs = entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|e| e == "ll" || e == "mir"));
    let trials = inputs.map(|path| Trial::test(path.display().to_string(), move || run(&path)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

/// The text after `NAME:` on each comment line that starts with it.
fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let comments = text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix([';', '#']));
    comments.filter_map(move |comment| {
        Some(
            comment
                .trim_start()
                .strip_prefix(name)?
                .strip_prefix(':')?
                .trim(),
        )
    })
}

fn describe(finding: &Value) -> String {
    let parts = [
        ("", "severity"),
        ("", "rule"),
        ("in ", "function"),
        ("on ", "cpu"),
        ("from ", "known_bug"),
    ];
    let parts = parts
        .iter()
        .filter_map(|(word, key)| Some(format!("{word}{}", finding[key].as_str()?)));
    parts.collect::<Vec<_>>().join(" ")
}

fn run(path: &Path) -> Result<(), Failed> {
    let text = std::fs::read_to_string(path)?;
    let result = wavediff(&[
        "check",
        path.to_str().ok_or("not UTF-8")?,
        "--format=json",
        "--jobs=1",
    ]);
    let report = result.json();
    if report["summary"]["failed"] != 0 || report["summary"]["skipped"] != 0 || result.status == 2 {
        return Err(format!(
            "not all was checked: {:#} {:#}",
            report["failed"], report["skipped"]
        )
        .into());
    }
    check_findings(&text, &result.findings())?;
    for claim in directives(&text, "COUNTS") {
        let [pass, count, verdict] = claim.split(' ').collect::<Vec<_>>()[..] else {
            return Err(format!("expected `COUNTS: PASS N VERDICT`, found `{claim}`").into());
        };
        let counts = report["passes"]
            .get(pass)
            .unwrap_or(&report["checks"][pass]);
        if counts[verdict] != count.parse::<u64>()? {
            return Err(format!("expected {claim}, found {counts}").into());
        }
    }
    check_code(path, &text)
}

fn check_findings(text: &str, findings: &[Value]) -> Result<(), Failed> {
    let mut expected: BTreeSet<_> = directives(text, "EXPECT").map(str::to_owned).collect();
    if expected.is_empty() {
        return Err("the file declares nothing: say `EXPECT: nothing` if it is clean".into());
    }
    let counts_notes =
        expected.remove("no notes") || expected.iter().any(|line| line.starts_with("note "));
    expected.remove("nothing");
    let found: BTreeSet<_> = findings
        .iter()
        .filter(|finding| counts_notes || finding["severity"] != "note")
        .map(describe)
        .collect();
    let missing = expected
        .difference(&found)
        .map(|line| format!("missing: {line}\n"));
    let problems: String = missing
        .chain(
            found
                .difference(&expected)
                .map(|line| format!("surplus: {line}\n")),
        )
        .collect();
    if problems.is_empty() {
        Ok(())
    } else {
        Err(problems.into())
    }
}

/// Runs the FileCheck part of each RUN line, to show that the input exercises what it is there for.
fn check_code(path: &Path, text: &str) -> Result<(), Failed> {
    for command in directives(text, "RUN").filter(|command| command.contains("FileCheck")) {
        let script = format!("set -o pipefail; {}", command.replace("%s", "\"$0\""));
        let search_path = format!("{}:{}", llvm_tool("").display(), std::env::var("PATH")?);
        let result = Run::of(
            Command::new("bash")
                .args(["-c", &script])
                .arg(path)
                .env("PATH", search_path),
        );
        if result.status != 0 {
            return Err(format!("{command}\n{}", result.stderr).into());
        }
    }
    Ok(())
}
