//! What to check, and how.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::parts::PartPlace;
use super::{Input, InputKind};
use crate::checks::Check;
use crate::checks::sharing::Stated;
use crate::llvm::{Compiler, Error, Flags, Language, Source};
use crate::passes::Pass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    Check,
    /// `Check`, which also lists the dependencies that the waits guard.
    Hunt,
    /// `Check` for triage, which also says which code it judged.
    Recheck,
    Verify,
    Explain,
    Opt,
    Compile,
    /// One side of a triage.
    Profile(Step),
}

/// What triage asks of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Each function's `Profile`. The input may be assembly already.
    Profiles,
    /// What the code of the chosen kernels leaves in memory.
    Behaviours,
    /// What the compiler prints.
    Text,
    /// The compiler's passes.
    Passes,
    /// Each run of a pass that `-opt-bisect-limit`, which is among the arguments, lets through.
    OptionalPasses,
    /// The hazards in the MIR at the job's last argument, a `-stop-after`.
    Hazards,
}

impl Task {
    pub fn command(self) -> &'static str {
        match self {
            Task::Check | Task::Hunt | Task::Recheck => "check",
            Task::Verify => "verify",
            Task::Explain => "explain",
            Task::Opt => "opt",
            Task::Profile(_) => "triage",
            Task::Compile => "compile",
        }
    }
}

/// What all jobs of one run share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub task: Task,
    pub compiler: Compiler,
    pub passes: Vec<Pass>,
    pub checks: Vec<Check>,
    /// The fewest trials that `values` is to run on a function. With 0 it goes by its budget alone.
    pub trials: u32,
    /// How `sharing` is to launch kernels.
    pub launch: Stated,
    /// Empty for all.
    pub functions: Vec<String>,
    pub fix: bool,
    pub sources: SourceOptions,
    /// For a profile of MIR that a compiler printed: the IR that it was given, to run the code against.
    pub original_ir: Option<String>,
}

/// What the assembler and clang are told about the user's sources.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceOptions {
    /// Where included files are looked for.
    pub folders: Vec<String>,
    /// The assembler's symbols.
    pub symbols: Vec<(String, i64)>,
    pub clang: Option<PathBuf>,
    pub clang_arguments: Vec<String>,
}

impl Settings {
    /// The names under which to report code that has several entry points: its own, or else each
    /// that `--function` asks for.
    pub fn chosen_names<'a>(&self, own: &'a str, others: &[&'a str]) -> Vec<&'a str> {
        if self.functions.is_empty() {
            return vec![own];
        }
        let names = std::iter::once(own).chain(others.iter().copied());
        names.filter(|name| self.includes_function(name)).collect()
    }

    /// `explain` takes no `--checks`, and speaks of all that it can.
    pub fn wants(&self, check: Check) -> bool {
        self.task == Task::Explain || self.checks.contains(&check)
    }

    pub fn wanted(&self, checks: &[Check]) -> Vec<Check> {
        checks
            .iter()
            .copied()
            .filter(|check| self.wants(*check))
            .collect()
    }

    pub fn wants_a_proof(&self) -> bool {
        Check::all()
            .iter()
            .any(|check| *check != Check::Values && self.wants(*check))
    }

    pub fn includes_function(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|wanted| wanted == name)
    }
}

/// One input for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub input: Input,
    pub flags: Flags,
    /// The line of the RUN line that gave the flags.
    pub run_line: Option<u32>,
    /// Set if the input holds several code objects, and this job is for one of them.
    pub object: Option<ObjectChoice>,
    pub build: Build,
}

/// What the build around an input says about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// From a `compile_commands.json`.
    pub clang_arguments: Vec<String>,
    /// Other jobs, which may hold the same code. A function that one does hold is left to it.
    pub earlier_forms: Vec<Job>,
    /// What the build compiled this IR to, which is verified if the IR is too new to be read.
    pub compiled_form: Option<Input>,
}

/// One of the code objects of a library.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectChoice {
    pub place: PartPlace,
    /// Its number among the jobs of the file, from 1.
    pub number: usize,
    /// Its GPU, if wavediff knows that one.
    pub gpu: Option<String>,
}

impl Job {
    pub fn new(input: Input, flags: Flags) -> Job {
        Job {
            input,
            flags,
            run_line: None,
            object: None,
            build: Build::default(),
        }
    }

    /// The part of a binary that it is for, unless it is for all.
    pub(super) fn part(&self) -> Option<&PartPlace> {
        self.object.as_ref().map(|object| &object.place)
    }

    /// Those of the build, and then the user's.
    pub(super) fn clang_arguments<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'a String> {
        let own = self.build.clang_arguments.iter();
        own.chain(&settings.sources.clang_arguments)
    }

    pub(super) fn source(&self, kind: InputKind, bytes: Vec<u8>) -> Result<Source, Error> {
        let language = match kind {
            InputKind::Ir => Language::Ir,
            InputKind::Bitcode => Language::Bitcode,
            InputKind::Mir => Language::Mir,
            InputKind::Source => {
                return Err(Error::Rejected(
                    "this command takes no source: give it the IR from `clang -S -emit-llvm`"
                        .to_owned(),
                ));
            }
            InputKind::Assembly | InputKind::Binary => {
                return Err(Error::Rejected(
                    "this is compiled code, not IR or MIR: use `wavediff verify`".to_owned(),
                ));
            }
        };
        Ok(Source::new(&self.input.name(), language, bytes))
    }

    /// A shell command that runs this job again, alone.
    pub fn replay(&self, settings: &Settings, cpu: Option<&str>, function: Option<&str>) -> String {
        let flags = &self.flags;
        let name = self.input.name();
        let file = if name.starts_with('-') && name != "-" {
            format!("./{name}")
        } else {
            name
        };
        let mut words = vec![
            "wavediff".to_owned(),
            settings.task.command().to_owned(),
            file,
        ];
        let mut option =
            |name: &str, value: Option<&str>| match value.filter(|value| !value.is_empty()) {
                Some(value) if value.starts_with('-') => words.push(format!("{name}={value}")),
                Some(value) => words.extend([name.to_owned(), value.to_owned()]),
                None => {}
            };
        option("--mtriple", flags.triple.as_deref());
        // LLVM's default GPU is not quite gfx600 or gfx700, though it goes by those names.
        let is_hsa = flags
            .triple
            .as_deref()
            .is_some_and(|triple| triple.contains("amdhsa"));
        let default = (flags.cpu.as_deref() == Some("")).then_some(if is_hsa {
            "generic-hsa"
        } else {
            "generic"
        });
        let is_default =
            |cpu: &&str| crate::gpu::Gpu::named(cpu) == default.and_then(crate::gpu::Gpu::named);
        option(
            "--mcpu",
            cpu.filter(|cpu| !is_default(cpu))
                .or(default)
                .or(flags.cpu.as_deref()),
        );
        option("--mattr", Some(&flags.features.join(",")));
        let only_passes = (!flags.only_passes.is_empty())
            .then(|| format!("-run-pass={}", flags.only_passes.join(",")));
        for argument in flags.arguments.iter().chain(&only_passes) {
            option("--llc-arg", Some(argument));
        }
        if let Compiler::External(llc) = &settings.compiler {
            option("--llc", llc.to_str());
        }
        option("--function", function);
        let sources = &settings.sources;
        for folder in &sources.folders {
            option("-I", Some(folder));
        }
        for (name, value) in &sources.symbols {
            option("--defsym", Some(&format!("{name}={value}")));
        }
        option(
            "--clang",
            sources.clang.as_deref().and_then(|it| it.to_str()),
        );
        let trials = (settings.trials > 0).then(|| settings.trials.to_string());
        option("--trials", trials.as_deref());
        let size = settings
            .launch
            .group_size
            .map(|[x, y, z]| format!("{x},{y},{z}"));
        option("--group-size", size.as_deref());
        for (name, value) in &settings.launch.arguments {
            option("--arg", Some(&format!("{name}={value}")));
        }
        words.extend(flags.opt_level.map(|level| format!("-O{level}")));
        words.extend(flags.selector_option().map(|option| format!("-{option}")));
        if self.clang_arguments(settings).next().is_some() {
            words.push("--".to_owned());
            words.extend(self.clang_arguments(settings).cloned());
        }
        words
            .iter()
            .map(|word| shell_word(word))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Quotes only where a shell needs it; `shlex` alone would also quote every `=` and `,`.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-+=,./_:@".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        shlex::try_quote(word).unwrap_or_default().into_owned()
    }
}
