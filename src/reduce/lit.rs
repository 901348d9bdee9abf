//! A case as a lit test: a RUN line, a comment that states the finding, and the code.

use std::sync::LazyLock;

use regex::Regex;

use super::Case;
use crate::driver::{Input, Job, Settings};
use crate::finding::Bug;
use crate::llvm::Language;

const REDUCED: &str = "Reduced by wavediff.";
const GENERATED: &str = "From program ";

/// Where a test comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    File,
    Generated { program: u64, seed: u64 },
}

/// Whether a test has the comment that `write` gives it, so that another may take its place.
pub fn is_written_by_us(text: &str) -> bool {
    let mut comments = text.lines().map_while(|line| line.strip_prefix([';', '#']));
    comments.any(|line| {
        [REDUCED, GENERATED]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark))
    })
}

/// `name` is what the replay command calls the file.
pub fn write(case: &Case, settings: &Settings, name: &str, origin: Origin) -> String {
    let finding = &case.finding;
    let job = Job {
        input: Input::File(name.into()),
        flags: case.flags.clone(),
        run_line: None,
        object: None,
        build: Default::default(),
    };
    let bug = finding.known_bug.as_deref().and_then(Bug::named);
    let mut comments = vec![
        format!(
            "RUN: llc {} {}",
            case.flags,
            if case.language == Language::Mir {
                "-o - %s"
            } else {
                "< %s"
            }
        ),
        format!(
            "{}[{}]: {}",
            finding.severity.name(),
            finding.rule,
            finding.message.lines().next().unwrap_or("")
        ),
    ];
    let parts = [
        ("producer", &finding.producer),
        ("consumer", &finding.consumer),
        ("needs", &finding.needs),
    ];
    let parts = parts
        .iter()
        .filter_map(|(label, text)| Some(format!("{label} `{}`", text.as_deref()?)));
    comments.extend(
        parts
            .reduce(|all, part| format!("{all}, {part}"))
            .map(|all| format!("With {all}.")),
    );
    comments.extend(bug.map(|bug| {
        format!(
            "Known bug {}: {}",
            bug.name,
            bug.report.unwrap_or(bug.summary)
        )
    }));
    let origin = match origin {
        Origin::File => REDUCED.to_owned(),
        Origin::Generated { program, seed } => format!("{GENERATED}{program} of seed {seed}."),
    };
    comments.push(format!(
        "{origin} Replay: {}",
        job.replay(settings, None, None)
    ));
    let marker = if case.language == Language::Mir {
        '#'
    } else {
        ';'
    };
    // A line end in a name would start a line of the test's own.
    let header: String = comments
        .iter()
        .map(|line| format!("{marker} {}\n", line.replace(char::is_control, " ")))
        .collect();
    format!("{header}{}", without_comments(&case.text, marker))
}

/// The old RUN lines go with them.
fn without_comments(text: &str, marker: char) -> String {
    let code = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(marker));
    code.map(|line| {
        format!(
            "{}\n",
            line.split("; preds = ").next().unwrap_or(line).trim_end()
        )
    })
    .collect()
}

/// Less what LLVM adds again when it reads the file: the data layout, and the attributes of intrinsics.
pub fn tidy(ir: &str) -> String {
    static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" (#\d+$|captures\(\w+\)|(immarg|readonly|writeonly|nocapture|noundef)\b)")
            .expect("valid pattern")
    });
    let is_implied = |line: &&str| {
        ["target ", "source_filename", "uselistorder"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let plain = |line: &str| {
        if line.starts_with("declare") && line.contains("@llvm.") {
            DECORATION.replace_all(line, "").into_owned()
        } else {
            line.to_owned()
        }
    };
    let lines: Vec<_> = ir
        .lines()
        .filter(|line| !is_implied(line))
        .map(plain)
        .collect();
    let is_unused_group = |line: &String| {
        let group = line
            .strip_prefix("attributes ")
            .and_then(|rest| rest.split(' ').next());
        let mentions = |other: &&String| other.split([' ', ',']).any(|word| Some(word) == group);
        group.is_some() && lines.iter().filter(mentions).count() == 1
    };
    lines
        .iter()
        .filter(|line| !is_unused_group(line))
        .map(|line| format!("{line}\n"))
        .collect()
}
