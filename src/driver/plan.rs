//! Turns paths and flags into jobs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::commands;
use super::run_line::{RunLine, run_lines};
use super::{Input, InputKind, Job, Task, kind_of_file};
use crate::llvm::Flags;
use crate::syntax::mir::{Reg, RegOperand, parse_module};

/// The target flags of the command line.
#[derive(Clone, Debug, Default)]
pub struct TargetChoice {
    /// With any, each file gets one job for each, whatever its RUN lines say.
    pub cpus: Vec<String>,
    /// In `llc`'s spelling. They apply on top of each RUN line.
    pub arguments: Vec<String>,
    /// The GPUs that the flags for clang name. A source is compiled for these if `cpus` is empty.
    pub clang_cpus: Vec<String>,
    /// The user has said how to compile HIP and OpenCL, so those in a folder are inputs too.
    pub takes_sources: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub file: String,
    /// Of the RUN line. It is 0 for an option of a `compile_commands.json`.
    pub line: u32,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Unreadable {
    pub file: String,
    pub reason: String,
}

/// Code that is checked and reported under another name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Repeat {
    pub file: String,
    pub same_as: String,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub files: u64,
    pub jobs: Vec<Job>,
    pub skipped: Vec<Skipped>,
    pub unreadable: Vec<Unreadable>,
    /// The files in folders that hold no code of a kind that the task takes.
    pub passed_over: Vec<String>,
    pub repeats: Vec<Repeat>,
    pub shard: Option<super::Shard>,
    /// The inputs that the user did not name.
    pub(super) found_in_folders: rustc_hash::FxHashSet<String>,
}

pub fn plan(paths: &[PathBuf], choice: &TargetChoice, task: Task) -> Plan {
    let mut plan = Plan::default();
    let mut seen = rustc_hash::FxHashSet::default();
    for path in paths {
        if path.ends_with(commands::FILE_NAME) && matches!(task, Task::Check | Task::Verify) {
            plan.add_commands(path, choice, task);
            continue;
        }
        for found in files_under(path, choice, task) {
            match found {
                Found::Input(input) => {
                    if seen.insert(input.name()) {
                        if input.path().is_some_and(|own| own != path) {
                            plan.found_in_folders.insert(input.name());
                        }
                        plan.files += 1;
                        plan.add_file(input, choice, task);
                    }
                }
                Found::Unreadable(input) => {
                    plan.files += 1;
                    plan.unreadable.push(input);
                }
                Found::Other(name) => plan.passed_over.push(name),
            }
        }
    }
    // A file may be named as well as lie in a folder, and folders may overlap.
    plan.passed_over.retain(|name| seen.insert(name.clone()));
    plan
}

enum Found {
    Input(Input),
    Unreadable(Unreadable),
    Other(String),
}

impl Found {
    fn unreadable(path: &Path, reason: String) -> Found {
        let file = path.to_string_lossy().into_owned();
        Found::Unreadable(Unreadable { file, reason })
    }

    fn named(path: &Path, input: Result<Input, String>) -> Found {
        input.map_or_else(|reason| Found::unreadable(path, reason), Found::Input)
    }

    fn in_folder(entry: &walkdir::DirEntry, choice: &TargetChoice, task: Task) -> Found {
        let path = entry.path();
        // To open a pipe or a device could block for ever.
        let kind = if entry.file_type().is_file() {
            kind_of_file(path)
        } else {
            Ok(None)
        };
        let is_taken = |kind| match kind {
            InputKind::Source => {
                choice.takes_sources && path.extension().is_some_and(|it| it == "hip" || it == "cl")
            }
            // An object may hold IR.
            InputKind::Binary => matches!(task, Task::Verify | Task::Check),
            InputKind::Assembly => task == Task::Verify,
            InputKind::Ir | InputKind::Bitcode | InputKind::Mir => true,
        };
        match kind {
            Ok(Some(kind)) if is_taken(kind) => Found::Input(Input::File(path.into())),
            Ok(_) => Found::Other(path.to_string_lossy().into_owned()),
            Err(error) => Found::unreadable(path, format!("cannot read the file: {error}")),
        }
    }
}

fn files_under(path: &Path, choice: &TargetChoice, task: Task) -> Vec<Found> {
    if path == Path::new("-") {
        return vec![Found::named(path, Input::from_stdin())];
    }
    if !path.is_dir() {
        return vec![Found::named(path, named_input(path))];
    }
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => found.push(Found::in_folder(&entry, choice, task)),
            Err(error) => {
                let reason = match error.io_error() {
                    Some(error) => format!("cannot read it: {error}"),
                    None => "it is a loop of symbolic links".to_owned(),
                };
                found.push(Found::unreadable(error.path().unwrap_or(path), reason));
            }
        }
    }
    found
}

/// A pipe, such as a shell's `<(...)`, can be read only once and only by this process.
fn named_input(path: &Path) -> Result<Input, String> {
    let file = Input::File(path.into());
    if path.is_file() {
        Ok(file)
    } else {
        Ok(Input::Memory {
            name: file.name(),
            bytes: file.read()?,
        })
    }
}

impl Plan {
    fn add_file(&mut self, input: Input, choice: &TargetChoice, task: Task) {
        // Only IR and MIR have RUN lines, and a library can be large.
        if InputKind::of_extension(Path::new(&input.name())).is_some_and(InputKind::is_compiled) {
            return self.add(input, &[], choice, task);
        }
        match input.read() {
            Ok(bytes) => self.add(input, &bytes, choice, task),
            Err(reason) => self.unreadable.push(Unreadable {
                file: input.name(),
                reason,
            }),
        }
    }

    fn add_commands(&mut self, database: &Path, choice: &TargetChoice, task: Task) {
        let file = database.to_string_lossy().into_owned();
        let compiles = match commands::compiles(database) {
            Ok(compiles) => compiles,
            Err(reason) => {
                self.files += 1;
                return self.unreadable.push(Unreadable { file, reason });
            }
        };
        for compile in compiles {
            let input = Input::File(compile.file.into());
            if compile.is_for_host || task == Task::Check && input.kind(&[]).is_compiled() {
                self.passed_over.push(input.name());
                continue;
            }
            for option in compile.left_out {
                self.skipped.push(Skipped {
                    file: input.name(),
                    line: 0,
                    reason: format!("clang does not get the option `{option}` from {file}"),
                });
            }
            let choice = TargetChoice {
                clang_cpus: [compile.gpus, choice.clang_cpus.clone()].concat(),
                ..choice.clone()
            };
            let first = self.jobs.len();
            self.files += 1;
            self.add(input, &[], &choice, task);
            for job in &mut self.jobs[first..] {
                job.build.clang_arguments = compile.arguments.clone();
            }
        }
    }

    /// The files that its jobs read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let unreadable = self.unreadable.iter().map(|input| Path::new(&input.file));
        let skipped = self.skipped.iter().map(|line| Path::new(&line.file));
        let read = self.jobs.iter().filter_map(|job| job.input.path());
        let repeats = self.repeats.iter().map(|repeat| Path::new(&repeat.file));
        read.chain(unreadable).chain(skipped).chain(repeats)
    }

    pub fn add(&mut self, input: Input, bytes: &[u8], choice: &TargetChoice, task: Task) {
        let kind = input.kind(bytes);
        let text = String::from_utf8_lossy(if matches!(kind, InputKind::Ir | InputKind::Mir) {
            bytes
        } else {
            &[]
        });
        let lines = run_lines(&text);
        let mut targets = Vec::new();
        let goes_to_clang = matches!(kind, InputKind::Source | InputKind::Assembly);
        let cpus = if choice.cpus.is_empty() && goes_to_clang {
            &choice.clang_cpus
        } else {
            &choice.cpus
        };
        if !cpus.is_empty() {
            targets.extend(
                cpus.iter()
                    .map(|cpu| (None, flags_for_cpu(cpu, &lines, &text))),
            );
        } else if lines.is_empty() {
            targets.push((None, Flags::default()));
        } else {
            for RunLine { line, flags } in lines {
                match flags {
                    Ok(flags) => targets.push((Some(line), with_default_cpu(flags))),
                    Err(reason) => self.skipped.push(Skipped {
                        file: input.name(),
                        line,
                        reason,
                    }),
                }
            }
        }
        let first = self.jobs.len();
        for (run_line, mut flags) in targets {
            for argument in &choice.arguments {
                flags.add(argument);
            }
            // Assembly needs the rest of the pipeline too.
            if task == Task::Compile
                && let Some(first) = flags.only_passes.first()
            {
                flags.add(&format!("-start-before={first}"));
                flags.only_passes.clear();
            }
            if kind == InputKind::Mir
                && (matches!(task, Task::Check | Task::Compile) || run_line.is_some())
            {
                choose_start(&mut flags, &text);
            }
            if !self.jobs[first..].iter().any(|job| job.flags == flags) {
                self.jobs.push(Job {
                    run_line,
                    ..Job::new(input.clone(), flags)
                });
            }
        }
    }
}

/// RUN lines still tell the triple, and which passes a MIR test is written for.
fn flags_for_cpu(cpu: &str, lines: &[RunLine], text: &str) -> Flags {
    let first = lines.iter().find_map(|line| line.flags.as_ref().ok());
    let mut flags = Flags {
        overrides_functions: true,
        triple: if text.contains("target triple") {
            None
        } else {
            first.and_then(|flags| flags.triple.clone())
        },
        only_passes: first
            .map(|flags| flags.only_passes.clone())
            .unwrap_or_default(),
        ..Flags::default()
    };
    flags.set_cpu(cpu);
    flags
}

/// A RUN line without `-mcpu` asks for what `llc` does then.
fn with_default_cpu(mut flags: Flags) -> Flags {
    flags.cpu.get_or_insert_default();
    flags
}

/// MIR does not say where in the pipeline it was printed, so go by what it holds.
fn choose_start(flags: &mut Flags, text: &str) {
    if !flags.only_passes.is_empty()
        || flags
            .arguments
            .iter()
            .any(|argument| argument.contains("-start-"))
    {
        return;
    }
    let Ok(module) = parse_module(text) else {
        return;
    };
    let instrs = || {
        module
            .functions
            .iter()
            .flat_map(|function| function.instrs())
    };
    let is_virtual = |operand: &RegOperand| matches!(operand.reg, Reg::Virtual(_) | Reg::Named(_));
    let start = if instrs().any(|instr| instr.is_generic()) {
        flags.global_isel = true;
        "legalizer"
    } else if instrs().any(|instr| instr.regs().any(is_virtual)) {
        "finalize-isel"
    } else {
        "si-memory-legalizer"
    };
    flags.add(&format!("-start-before={start}"));
}
