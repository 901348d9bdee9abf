//! Seeded mutation of what our own parsers read, and of all that runs on their results.
//!
//! The tests make a short run. `scripts/fuzz-parsers.sh` makes a long one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::driver::{self, Input, Job, Plan, Settings, TargetChoice, Task};
use crate::generate::random::Rng;
use crate::llvm::{Compiler, Flags};
use crate::passes::Pass;
use crate::syntax::mir::parse_module;

const SHORT_RUN: u64 = 1500;
const HANG: Duration = Duration::from_secs(60);
const MAX_SAMPLE_BYTES: usize = 20_000;
const CPUS: [&str; 7] = [
    "gfx600", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250",
];
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "0", "-1", "255", "256", "1023", "65535", "65536", "2147483648", "4294967295", "4294967296", "0x", "1e999",
    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "(", ")", "[", "]", "{", "}", "<", ">",
    "\"", "'", "`", "\\", "\\\n", ",", ":", "::", ";", "#", "//", "/*", "*/", "|", "&", "=", "%", "$", "@", "!", "-",
    "+", "*", "/", ".", "_", " ", "\t", "\n", "\r", "é", "\u{2028}", "\u{1f600}",
];

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|value| value.parse().expect("a number"))
}

/// The small files of `llvm-tests/`, and of a folder that the user adds.
fn files(extension: &str) -> Vec<String> {
    let folders = ["llvm-tests".into()]
        .into_iter()
        .chain(std::env::var_os("WAVEDIFF_MUTATE_FOLDER"));
    let entries = folders
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name())
        .flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    let wanted = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted
        .flat_map(std::fs::read_to_string)
        .filter(|text| text.len() < MAX_SAMPLE_BYTES)
        .collect()
}

/// What `llc` prints for some of the IR files, with each of `variants` in turn.
fn compiled(variants: &[&[&str]]) -> Vec<String> {
    let sources = files("ll");
    let count = if setting("WAVEDIFF_MUTATE_SECONDS").is_some() {
        200
    } else {
        12
    };
    let compile = |(source, variant): (&String, &&[&str])| {
        let run_line = source.lines().find(|line| line.contains("RUN: llc"))?;
        let flags = run_line
            .split(' ')
            .take_while(|word| *word != "|")
            .filter(|word| word.starts_with("-m"));
        let file = tempfile::NamedTempFile::new().ok()?;
        std::fs::write(&file, source).ok()?;
        let mut llc = Command::new(PathBuf::from(env!("WAVEDIFF_LLVM_BINDIR")).join("llc"));
        let output = llc
            .args(flags)
            .args(*variant)
            .arg("-o=-")
            .arg(file.path())
            .output()
            .ok()?;
        if !output.status.success() {
            return None;
        }
        String::from_utf8(output.stdout).ok()
    };
    let spread = sources
        .iter()
        .step_by(sources.len().div_ceil(count).max(1))
        .cycle()
        .take(count);
    spread
        .zip(variants.iter().cycle())
        .filter_map(compile)
        .collect()
}

fn mutate(samples: &[String], rng: &mut Rng) -> String {
    let mut lines: Vec<_> = samples[rng.below(samples.len())]
        .lines()
        .map(str::to_owned)
        .collect();
    for _ in 0..rng.weighted(&[(4, 1), (3, 2), (2, 4), (1, 12)]) {
        let donor: Vec<_> = samples[rng.below(samples.len())].lines().collect();
        let donor = rng.pick(&donor);
        // Of two lines the longer, since instructions and commands have the most syntax.
        let Some(at) = (0..2)
            .map(|_| rng.below(lines.len()))
            .max_by_key(|at| lines.get(*at).map(String::len))
        else {
            break;
        };
        match rng.below(16) {
            _ if lines.is_empty() => break,
            0 => drop(lines.remove(at)),
            1 => lines.insert(at, donor.to_owned()),
            2 => lines.insert(rng.below(lines.len()), lines[at].clone()),
            3 if rng.percent(20) => lines.truncate(at),
            _ => lines[at] = mutate_line(&lines[at], donor, rng),
        }
    }
    lines.join("\n") + rng.pick(&["\n", "\n", ""])
}

/// Runs of digits, runs of letters, and single other characters.
fn pieces(line: &str) -> Vec<String> {
    let characters: Vec<_> = line.chars().collect();
    let is_word = |c: char| c.is_alphabetic() || c == '_';
    let are_joined =
        |a: &char, b: &char| a.is_numeric() && b.is_numeric() || is_word(*a) && is_word(*b);
    characters
        .chunk_by(are_joined)
        .map(String::from_iter)
        .chain([String::new()])
        .collect()
}

fn mutate_line(line: &str, donor: &str, rng: &mut Rng) -> String {
    let (mut own, donor) = (pieces(line), pieces(donor));
    let at = rng.below(own.len());
    let numbers: Vec<_> = (0..own.len())
        .filter(|at| own[*at].starts_with(char::is_numeric))
        .collect();
    match rng.below(9) {
        0 => drop(own.drain(at..own.len().min(at + rng.within(1..=6)))),
        1 => own.truncate(at),
        2 => own.insert(at, rng.pick(TOKENS).to_owned()),
        3 => own[at] = rng.pick(&donor),
        4 => drop(own.splice(at.., donor[rng.below(donor.len())..].iter().cloned())),
        5 if rng.percent(10) => own[at] = own[at].repeat(rng.pick(&[2, 70, 300, 20_000])),
        6 if !numbers.is_empty() => own[rng.pick(&numbers)] = rng.below(70).to_string(),
        7 if !numbers.is_empty() => own[rng.pick(&numbers)] = rng.pick(&TOKENS[..15]).to_owned(),
        _ => own[at] = rng.pick(TOKENS).to_owned(),
    }
    own.concat()
}

fn keep(name: &str, text: &str) -> PathBuf {
    let path = std::env::temp_dir().join(format!("wavediff-{name}"));
    std::fs::write(&path, text).expect("the input is saved");
    path
}

/// Feeds `read` mutants, which it says whether it accepts. Fails on any panic or hang.
fn hunt(extension: &str, samples: Vec<String>, read: fn(&str, &mut Rng) -> bool) {
    assert!(!samples.is_empty(), "there are no samples to mutate");
    let first = setting("WAVEDIFF_MUTATE_SEED").unwrap_or(0);
    let end = setting("WAVEDIFF_MUTATE_SECONDS")
        .map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let samples = Arc::new(samples);
    let (sender, results) = mpsc::channel();
    let own_samples = Arc::clone(&samples);
    std::thread::spawn(move || {
        let goes_on =
            |seed: &u64| end.map_or(*seed < first + SHORT_RUN, |end| Instant::now() < end);
        for seed in (first..).take_while(goes_on) {
            let result = std::panic::catch_unwind(|| {
                let mut rng = Rng::new(seed);
                read(&mutate(&own_samples, &mut rng), &mut rng)
            });
            let message = |panic: Box<dyn std::any::Any + Send>| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text
                    .or(panic.downcast_ref::<&str>().copied())
                    .unwrap_or_default();
                text.chars()
                    .filter(|c| !c.is_numeric())
                    .take(50)
                    .collect::<String>()
            };
            let _ = sender.send(result.map_err(message));
        }
    });
    let save = |seed| {
        keep(
            &format!("{seed}.{extension}"),
            &mutate(&samples, &mut Rng::new(seed)),
        )
    };
    let (mut accepted, mut faults) = (0, BTreeMap::new());
    for seed in first.. {
        match results.recv_timeout(HANG) {
            Ok(Ok(is_accepted)) => accepted += u64::from(is_accepted),
            Ok(Err(panic)) => drop(faults.entry(panic).or_insert_with(|| save(seed))),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                panic!("hangs on {:?}; {faults:#?}", save(seed))
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                println!(
                    "{} mutants of {} samples, {accepted} accepted",
                    seed - first,
                    samples.len()
                );
                assert!(faults.is_empty(), "{faults:#?}");
                return assert!(
                    0 < accepted && accepted < seed - first,
                    "the mutants are all alike"
                );
            }
        }
    }
}

/// Says whether the job ran to its end.
fn run(
    name: &str,
    text: &str,
    task: Task,
    cpu: Option<&str>,
    passes: Vec<Pass>,
    fix: bool,
) -> bool {
    let job = Job {
        input: Input::Memory {
            name: name.to_owned(),
            bytes: text.into(),
        },
        flags: Flags {
            cpu: cpu.map(str::to_owned),
            ..Flags::default()
        },
        run_line: None,
        object: None,
        build: Default::default(),
    };
    let settings = Settings {
        trials: 0,
        launch: Default::default(),
        task,
        compiler: Compiler::Linked,
        passes,
        functions: Vec::new(),
        checks: crate::checks::Check::all().to_vec(),
        fix,
        sources: Default::default(),
        original_ir: None,
    };
    let mut has_failed = false;
    driver::run(&job, &settings, &mut |outcome| {
        has_failed |= outcome.failure.is_some()
    });
    !has_failed
}

#[test]
fn mir() {
    let mut samples = compiled(&[
        &["-stop-before=si-insert-waitcnts", "-simplify-mir"],
        &["-stop-before=si-memory-legalizer", "-simplify-mir"],
        &["-stop-before=finalize-isel", "-simplify-mir"],
        &["-stop-after=si-insert-waitcnts"],
        &["-stop-before=legalizer", "-global-isel", "-simplify-mir"],
        &[
            "-stop-before=instruction-select",
            "-global-isel",
            "-simplify-mir",
        ],
    ]);
    samples.extend(files("mir"));
    hunt("mir", samples, |text, rng| {
        let Ok(module) = parse_module(text) else {
            return false;
        };
        std::hint::black_box(module.to_string());
        run(
            "mutant.mir",
            text,
            Task::Opt,
            Some(rng.pick(&CPUS)),
            vec![rng.pick(&Pass::ALL)],
            rng.percent(50),
        );
        true
    });
}

#[test]
fn assembly() {
    let mut samples = compiled(&[&[], &["-asm-verbose=false"]]);
    samples.extend(files("s"));
    hunt("s", samples, |text, rng| {
        let cpu = rng.percent(20).then(|| rng.pick(&CPUS));
        run(
            "mutant.s",
            text,
            rng.pick(&[Task::Verify, Task::Explain]),
            cpu,
            Vec::new(),
            false,
        )
    });
}

#[test]
fn run_lines() {
    let commands = |text: &String| {
        text.lines()
            .filter(|line| line.contains("RUN:"))
            .take(3)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let samples = files("ll")
        .iter()
        .map(commands)
        .filter(|lines| !lines.is_empty())
        .collect();
    hunt("ll", samples, |text, rng| {
        let cpus = Vec::from_iter(rng.percent(20).then(|| rng.pick(&CPUS).to_owned()));
        let input = Input::Memory {
            name: "mutant.ll".to_owned(),
            bytes: Vec::new(),
        };
        let mut plan = Plan::default();
        plan.add(
            input,
            text.as_bytes(),
            &TargetChoice {
                cpus,
                arguments: Vec::new(),
                ..Default::default()
            },
            Task::Check,
        );
        plan.skipped.is_empty()
    });
}
