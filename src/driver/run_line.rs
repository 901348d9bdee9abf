//! Reads the `llc` flags out of a lit test's RUN lines. No shell ever sees them.

use super::lit;
use crate::gpu::Triple;
use crate::llvm::Flags;

/// One `llc` command of a RUN line, or a whole line that has none.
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
    for lit::Command { line, text } in lit::commands(text) {
        let mut compiles = Vec::new();
        match text.and_then(|text| pipelines(&text)) {
            Ok(pipelines) => compiles.extend(pipelines.iter().filter_map(llc_flags)),
            Err(problem) => compiles.push(Err(problem)),
        }
        if compiles.is_empty() {
            compiles.push(Err("it does not run llc".to_owned()));
        }
        found.extend(compiles.into_iter().map(|flags| RunLine { line, flags }));
    }
    found
}

/// The words of each program, in the order in which they feed each other.
type Pipeline = Vec<Vec<String>>;

/// Splits a command at each `&&`, `||`, `;` and `|` that is not quoted.
fn pipelines(command: &str) -> Result<Vec<Pipeline>, String> {
    let words = |program: &str| shlex::split(program).ok_or("its quotes do not match");
    let (mut pipelines, mut pipeline, mut program) = (Vec::new(), Vec::new(), String::new());
    let mut quote = None;
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        let is_doubled = |next: &char| *next == c;
        if c == '\\' && quote != Some('\'') {
            program.push(c);
            program.extend(chars.next());
        } else if quote.is_some() || c == '"' || c == '\'' {
            program.push(c);
            if quote == Some(c) {
                quote = None;
            } else {
                quote.get_or_insert(c);
            }
        } else if c == ';' || "&|".contains(c) && chars.next_if(is_doubled).is_some() {
            pipeline.push(words(&std::mem::take(&mut program))?);
            pipelines.push(std::mem::take(&mut pipeline));
        } else if c == '|' {
            pipeline.push(words(&std::mem::take(&mut program))?);
        } else if c == '<' {
            program.push_str(" < ");
        } else {
            program.push(c);
        }
    }
    pipeline.push(words(&program)?);
    pipelines.push(pipeline);
    Ok(pipelines)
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

/// `None` if the pipeline does not run `llc`.
fn llc_flags(pipeline: &Pipeline) -> Option<Result<Flags, String>> {
    let (first, later) = pipeline.split_first()?;
    let is_setting =
        |word: &&String| *word == "env" || word.contains('=') && !word.starts_with('-');
    let first = &first[first.iter().take_while(is_setting).count()..];
    match first.split_first() {
        Some((program, arguments)) if is_llc(program) => Some(arguments_to_flags(arguments)),
        Some((program, _)) if program == "not" && first.iter().any(|word| is_llc(word)) => {
            Some(Err("it expects llc to fail".into()))
        }
        _ if later.iter().flatten().any(|word| is_llc(word)) => {
            Some(Err("it pipes another program's output into llc".into()))
        }
        _ => None,
    }
}

fn arguments_to_flags(words: &[String]) -> Result<Flags, String> {
    if let Some(word) = words.iter().find(|word| word.starts_with("%{")) {
        return Err(format!("it uses {word}, which the file does not define"));
    }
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
    if let Some(cpu) = flags.named_cpu() {
        flags.cpu = Some(cpu.to_owned());
    }
    match flags
        .triple
        .as_deref()
        .map(|triple| triple.split('-').next().unwrap_or(triple))
    {
        Some(architecture) if !Triple::is_amdgpu(architecture) => {
            Err(format!("it compiles for {architecture}"))
        }
        _ => Ok(flags),
    }
}

/// Whether one of LLVM's own options can neither run a command nor touch a file.
pub(super) fn is_harmless_llvm_option(argument: &str) -> bool {
    let mut flags = Flags::default();
    add_option(&mut flags, argument).is_ok() && flags != Flags::default()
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
    fn each_llc_command_is_a_job() {
        let lines = run_lines(
            "; RUN: rm -f %t && llc -mcpu=a %s -o %t;llc -mcpu=b <%s 2>&1 | grep 'x; llc -mcpu=no %s' \\\n\
             ; RUN: || env A=1 llc -mtriple=amdgpu9.42 %s && not llc %s",
        );
        let named: Vec<_> = lines
            .iter()
            .map(|line| line.flags.as_ref().ok()?.named_cpu())
            .collect();
        assert_eq!(named, [Some("a"), Some("b"), Some("gfx942"), None]);
    }

    #[test]
    fn the_selector_is_read_as_llvm_reads_it() {
        let read = |value| only(&format!("; RUN: llc -global-isel={value} %s")).expect("a job");
        for off in ["0", "false", "False", "FALSE"] {
            assert_eq!(read(off).to_string(), "-global-isel=0");
        }
        assert!(read("True").global_isel);
        assert_eq!(read("no").arguments, ["-global-isel=no"]);
    }

    #[test]
    fn lines_that_are_switched_off_do_not_count() {
        assert!(run_lines("; XUN: llc < %s\n; FIXME-RUN: llc < %s\n").is_empty());
    }
}
