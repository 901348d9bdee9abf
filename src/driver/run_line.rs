//! Reads the `llc` flags out of a lit test's RUN lines. No shell ever sees them.

use crate::llvm::Flags;

pub struct RunLine {
    /// Where it starts, from 1.
    pub line: u32,
    /// Or why the line is not an AMDGPU compile of this file.
    pub flags: Result<Flags, String>,
}

/// Options that change what `llc` prints or checks, or where it stops, but not the code.
const IGNORED: &[&str] = &[
    "o",
    "x",
    "filetype",
    "asm-verbose",
    "show-mc-encoding",
    "simplify-mir",
    "stats",
    "time-passes",
    "debug",
    "debug-only",
    "debug-pass",
    "disable-verify",
    "dag-dump-verbose",
    "amdgpu-dump-hsa-metadata",
    "amdgpu-verify-hsa-metadata",
];
const IGNORED_PREFIXES: &[&str] = &["verify-", "print-", "pass-remarks", "stop-"];

/// Words in the name of an option, or of a pass, that can run a command, load code or touch a file.
const UNSAFE_WORDS: &[&str] = &[
    "channel",
    "csv",
    "dir",
    "directory",
    "dot",
    "dump",
    "export",
    "file",
    "filename",
    "files",
    "log",
    "out",
    "output",
    "path",
    "plugin",
    "polly",
    "prefix",
    "print",
    "profile",
    "save",
    "socket",
    "summary",
    "trace",
    "view",
    "write",
];
const UNSAFE_OPTIONS: &[&str] = &[
    "load",
    "exec-on-ir-change",
    "help",
    "help-hidden",
    "help-list",
    "help-list-hidden",
    "h",
    "version",
];

pub fn run_lines(text: &str) -> Vec<RunLine> {
    let mut found = Vec::new();
    let mut continued: Option<(u32, String)> = None;
    for (line, number) in text.lines().zip(1..) {
        let Some((_, command)) = line
            .split_once("RUN:")
            .filter(|(before, _)| is_comment_opening(before))
        else {
            continue;
        };
        let (start, mut whole) = continued.take().unwrap_or((number, String::new()));
        whole.push_str(command.trim_end());
        match whole.strip_suffix('\\') {
            Some(so_far) => continued = Some((start, so_far.to_owned())),
            None => found.push(RunLine {
                line: start,
                flags: llc_flags(&whole),
            }),
        }
    }
    found
}

/// Leaves out the lines that people switch off as `XUN:` or `FIXME-RUN:`.
fn is_comment_opening(before: &str) -> bool {
    before.trim_start().starts_with([';', '#', '/'])
        && before
            .chars()
            .all(|c| c.is_whitespace() || ";#/".contains(c))
}

fn is_llc(word: &str) -> bool {
    let program = word
        .rsplit('/')
        .next()
        .unwrap_or(word)
        .trim_start_matches('%');
    program == "llc"
        || program
            .strip_prefix("llc-")
            .is_some_and(|version| version.parse::<u32>().is_ok())
}

fn llc_flags(command: &str) -> Result<Flags, String> {
    let spaced = command
        .replace('<', " < ")
        .replace('|', " | ")
        .replace("&&", " | ")
        .replace("; ", " | ");
    let words = shlex::split(&spaced).ok_or("its quotes do not match")?;
    let mut stages = words.split(|word| word == "|");
    let first = stages.next().unwrap_or_default();
    match first.split_first() {
        Some((program, arguments)) if is_llc(program) => arguments_to_flags(arguments),
        Some((program, _)) if program == "not" && first.iter().any(|word| is_llc(word)) => {
            Err("it expects llc to fail".into())
        }
        _ if stages.flatten().any(|word| is_llc(word)) => {
            Err("it pipes another program's output into llc".into())
        }
        _ => Err("it does not run llc".into()),
    }
}

fn arguments_to_flags(words: &[String]) -> Result<Flags, String> {
    let mut flags = Flags::default();
    let mut reads_this_file = false;
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if word == "%s" {
            reads_this_file = true;
        } else if let Some((_, target)) = word.split_once('>') {
            words.next_if(|_| target.trim_start_matches('>').is_empty());
        } else if word.starts_with('-') && word != "-" {
            let is_value = |next: &&str| {
                (!next.starts_with(['-', '<']) || *next == "-")
                    && *next != "%s"
                    && !next.contains('>')
            };
            let takes_dash = word.trim_start_matches('-') == "o";
            let value = words.next_if(|next| {
                !word.contains('=') && is_value(next) && (takes_dash || *next != "-")
            });
            add_option(
                &mut flags,
                &value.map_or_else(|| word.to_owned(), |value| format!("{word}={value}")),
            )?;
        } else if word != "<" && word != "-" {
            return Err("it compiles another file".into());
        }
    }
    if !reads_this_file {
        return Err("it compiles another file".into());
    }
    match flags
        .triple
        .as_deref()
        .map(|triple| triple.split('-').next().unwrap_or(triple))
    {
        Some(architecture) if architecture != "amdgcn" => {
            Err(format!("it compiles for {architecture}"))
        }
        _ => Ok(flags),
    }
}

fn add_option(flags: &mut Flags, argument: &str) -> Result<(), String> {
    let option = argument.trim_start_matches('-');
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    if IGNORED.contains(&name)
        || IGNORED_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
    {
        return Ok(());
    }
    if matches!(name, "passes" | "enable-new-pm") {
        return Err("it uses the new pass manager".into());
    }
    let has_unsafe_word = |text: &str| {
        text.split(['-', '_', ','])
            .any(|word| UNSAFE_WORDS.contains(&word))
    };
    let is_plain_value = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-_.,:=".contains(c));
    if UNSAFE_OPTIONS.contains(&name)
        || has_unsafe_word(name)
        || !is_plain_value
        || name == "run-pass" && has_unsafe_word(value)
    {
        return Err(format!(
            "its option -{name} could run a command or touch a file"
        ));
    }
    flags.add(&format!("-{option}"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(text: &str) -> Result<Flags, String> {
        let mut lines = run_lines(text);
        assert_eq!(lines.len(), 1, "{text}");
        lines.remove(0).flags
    }

    #[test]
    fn keeps_the_options_that_change_code() {
        let flags = only(
            "; RUN: llc -global-isel -mtriple=amdgcn -mcpu gfx900 -mattr=+xnack,-sramecc -O0 \\\n\
             ; RUN:   --enable-misched=0 -verify-machineinstrs<%s -o - 2>&1 | FileCheck %s",
        );
        let expected = Flags {
            triple: Some("amdgcn".into()),
            cpu: Some("gfx900".into()),
            features: vec!["+xnack".into(), "-sramecc".into()],
            opt_level: Some(0),
            global_isel: true,
            names_selector: true,
            arguments: vec!["-enable-misched=0".into()],
            ..Flags::default()
        };
        assert_eq!(flags, Ok(expected));
    }

    #[test]
    fn says_why_a_line_is_skipped() {
        for (command, reason) in [
            ("opt -S %s", "does not run llc"),
            ("not --crash llc < %s", "expects llc to fail"),
            ("sed s/a/b/ %s | llc -mtriple=amdgcn", "pipes"),
            ("llc -mtriple=r600 < %s", "for r600"),
            ("llc -march=r600 < %s", "for r600"),
            ("llc -mtriple=amdgcn < %t.mir", "another file"),
            ("llc -mtriple=amdgcn @options %s", "another file"),
            ("llc -load=evil.so %s", "-load could"),
            ("llc -load-pass-plugin evil.so %s", "could run"),
            ("llc -view-isel-dags %s", "could run"),
            ("llc -info-output-file=x %s", "could run"),
            ("llc -run-pass=dot-machine-cfg %s", "could run"),
            ("llc -some-new-option=/etc/x %s", "could run"),
        ] {
            let skipped = only(&format!("; RUN: {command}")).expect_err(command);
            assert!(skipped.contains(reason), "{command}: {skipped}");
        }
    }

    #[test]
    fn lines_that_are_switched_off_do_not_count() {
        assert!(run_lines("; XUN: llc < %s\n; FIXME-RUN: llc < %s\n").is_empty());
    }
}
