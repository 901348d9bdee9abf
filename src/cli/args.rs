//! The flags that the commands share.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;

use crate::checks::Check;
use crate::driver::{self, Limits, Settings, SourceOptions, TargetChoice, Task};
use crate::llvm::Compiler;
use crate::passes::Pass;

pub const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    " (LLVM ",
    env!("WAVEDIFF_LLVM_VERSION"),
    ")"
);

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// The GPUs to compile for, in place of those of the RUN lines or the file
    #[arg(long, value_name = "GPU", value_delimiter = ',')]
    pub mcpu: Vec<String>,
    /// The target triple, such as amdgcn-amd-amdhsa
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// Target features, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// The optimisation level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub opt_level: Option<u8>,
    /// Select instructions with GlobalISel
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub global_isel: Option<bool>,
    /// Give LLVM this option, such as -amdgpu-waitcnt-forcezero
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub llc_arg: Vec<String>,
}

impl TargetArgs {
    pub fn choice(&self) -> TargetChoice {
        let mut arguments = Vec::new();
        arguments.extend(
            self.mtriple
                .iter()
                .map(|triple| format!("-mtriple={triple}")),
        );
        arguments.extend(
            self.mattr
                .iter()
                .map(|features| format!("-mattr={features}")),
        );
        arguments.extend(self.opt_level.map(|level| format!("-O{level}")));
        arguments.extend(
            self.global_isel
                .map(|enabled| format!("-global-isel={enabled}")),
        );
        arguments.extend(self.llc_arg.iter().cloned());
        TargetChoice {
            cpus: self.mcpu.clone(),
            arguments,
            ..TargetChoice::default()
        }
    }
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Running")]
pub struct WorkerArgs {
    /// How many jobs run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Give up on a job after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| *seconds > 0.0)
        .ok_or("expected a positive number of seconds")?;
    Ok(Duration::from_secs_f64(YEAR.min(seconds)))
}

impl WorkerArgs {
    pub fn limits(&self) -> Limits {
        let workers = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        Limits {
            workers,
            timeout: self.timeout,
        }
    }
}

/// What to run on each input.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// Only these passes [default: all]
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub pass: Vec<Pass>,
    #[command(flatten)]
    checks: CheckArgs,
    /// Only this function; may be repeated
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub function: Vec<String>,
    /// Compile with this llc, such as a patched build, in place of the linked LLVM
    #[arg(long, value_name = "PATH")]
    pub llc: Option<PathBuf>,
}

#[derive(Args, Clone, Debug)]
pub struct CheckArgs {
    /// Only these checks [default: all]
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    checks: Vec<Check>,
    /// Run each function on at least this many sets of inputs [default: as many as its size earns]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub trials: u32,
    #[command(flatten)]
    pub launch: super::launch::LaunchArgs,
}

impl CheckArgs {
    pub fn chosen(&self) -> Vec<Check> {
        let all = Check::all().iter().copied();
        all.filter(|check| self.checks.is_empty() || self.checks.contains(check))
            .collect()
    }
}

impl ScopeArgs {
    /// The file of the external compiler.
    pub fn compiler_file(&self) -> Option<PathBuf> {
        which::which(self.llc.as_ref()?).ok()
    }

    pub fn settings(&self, task: Task) -> Result<Settings> {
        let mut passes = if self.pass.is_empty() {
            Pass::ALL.to_vec()
        } else {
            self.pass.clone()
        };
        let mut seen = std::collections::BTreeSet::new();
        passes.retain(|pass| seen.insert(*pass));
        let compiler = self
            .llc
            .as_deref()
            .map_or(Ok(Compiler::Linked), external_compiler)?;
        Ok(Settings {
            task,
            compiler,
            passes,
            checks: self.checks.chosen(),
            trials: self.checks.trials,
            launch: self.checks.launch.stated(),
            functions: self.function.clone(),
            fix: false,
            sources: SourceOptions::default(),
            original_ir: None,
        })
    }
}

/// How assembly, HIP and OpenCL become code.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Sources")]
pub struct SourceArgs {
    /// Look for included files in this folder; may be repeated
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<String>,
    /// Give a symbol of the assembler a value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = driver::parse_symbol)]
    defsym: Vec<(String, i64)>,
    /// Compile HIP and OpenCL, and preprocess .S files, with this clang [default: ROCm's, or else the one on the PATH]
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
    /// Give clang these flags
    #[arg(last = true, value_name = "CLANG FLAGS")]
    clang_arguments: Vec<String>,
}

impl SourceArgs {
    pub fn apply(&self, settings: &mut Settings, choice: &mut TargetChoice) -> Result<()> {
        if let Some(clang) = &self.clang {
            which::which(clang).with_context(|| format!("cannot run {}", clang.display()))?;
        }
        choice.clang_cpus = driver::gpus_in(&self.clang_arguments);
        choice.takes_sources = self.clang.is_some() || !self.clang_arguments.is_empty();
        settings.sources = SourceOptions {
            folders: self.include.clone(),
            symbols: self.defsym.clone(),
            clang: self.clang.clone(),
            clang_arguments: self.clang_arguments.clone(),
        };
        Ok(())
    }
}

pub fn external_compiler(llc: &Path) -> Result<Compiler> {
    which::which(llc).with_context(|| format!("cannot run the compiler {}", llc.display()))?;
    Ok(Compiler::External(llc.to_owned()))
}

/// People paste `llc`'s flags, whose long names have one dash.
pub fn with_llc_spellings(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let mut is_value = false;
    for argument in arguments
        .iter_mut()
        .take_while(|argument| *argument != "--")
    {
        let text = argument.to_string_lossy().into_owned();
        let name = text.split('=').next().unwrap_or_default();
        if !is_value && ["-mcpu", "-mtriple", "-mattr", "-global-isel", "-defsym"].contains(&name) {
            *argument = format!("-{text}").into();
        }
        is_value = !is_value && text.starts_with("--") && text.ends_with("-arg");
    }
    arguments
}
