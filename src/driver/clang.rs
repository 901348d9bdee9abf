//! Runs the user's clang: on HIP and OpenCL, and as the preprocessor of assembly.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Job, Settings, Task};
use crate::llvm::{self, Error};

/// The flags that name GPUs.
pub(super) const GPU_FLAGS: [&str; 4] = [
    "--offload-arch=",
    "--amdgpu-target=",
    "--cuda-gpu-arch=",
    "-mcpu=",
];
const TRIPLE: &str = "--target=amdgcn-amd-amdhsa";
const MAX_MESSAGE_LINES: usize = 12;

/// The GPUs that these arguments name.
pub fn gpus_in(arguments: &[String]) -> Vec<String> {
    let lists = arguments.iter().filter_map(|it| gpu_list(it));
    let names = lists.flat_map(|list| list.split(','));
    names
        .filter(|name| name.starts_with("gfx"))
        .map(str::to_owned)
        .collect()
}

fn gpu_list(argument: &str) -> Option<&str> {
    GPU_FLAGS.iter().find_map(|it| argument.strip_prefix(it))
}

/// Compiles the device code of a source: to IR for `check`, and otherwise to assembly. With
/// `-fgpu-rdc` there is only IR.
pub(super) fn compile(job: &Job, settings: &Settings) -> Result<Vec<u8>, Error> {
    let Some(cpu) = job.flags.named_cpu() else {
        let advice = "a source names no GPU: pass --mcpu, such as --mcpu gfx942";
        return Err(Error::Rejected(advice.to_owned()));
    };
    let mut target = cpu.to_owned();
    for feature in &job.flags.features {
        if let Some((sign, mode @ ("sramecc" | "xnack"))) = feature.split_at_checked(1) {
            target += &format!(":{mode}{sign}");
        }
    }
    let is_opencl = job.input.name().ends_with(".cl");
    let mut own = if is_opencl {
        vec!["-xcl".into(), TRIPLE.into(), format!("-mcpu={target}")]
    } else {
        vec![
            "-xhip".into(),
            "--cuda-device-only".into(),
            "--no-gpu-bundle-output".into(),
            format!("--offload-arch={target}"),
        ]
    };
    // hipcc optimises unless it is told not to. Line tables change no code.
    own.push(format!("-O{}", job.flags.opt_level.unwrap_or(3)));
    own.extend(["-gline-tables-only", "-S"].map(String::from));
    if settings.task == Task::Check {
        own.push("-emit-llvm".to_owned());
    }
    run(job, settings, &own)
}

/// The text that the assembler would get from a `.S` file, with its line markers.
pub(super) fn preprocess(
    job: &Job,
    settings: &Settings,
    cpu: Option<&str>,
) -> Result<String, Error> {
    let mut own = ["-xassembler-with-cpp", "-E", TRIPLE, "-nogpulib"]
        .map(String::from)
        .to_vec();
    // The GPU gives macros such as `__gfx942__`.
    own.extend(cpu.map(|cpu| format!("-mcpu={cpu}")));
    let output = run(job, settings, &own)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

fn program(settings: &Settings) -> Result<PathBuf, Error> {
    if let Some(chosen) = &settings.sources.clang {
        return Ok(chosen.clone());
    }
    let versioned = format!("clang-{}", llvm::MAJOR);
    let names = ["amdclang", "/opt/rocm/llvm/bin/clang", "clang", &versioned];
    let found = names.iter().find_map(|name| which::which(name).ok());
    found.ok_or_else(|| Error::Stopped("found no clang: name one with --clang".to_owned()))
}

fn run(job: &Job, settings: &Settings, own: &[String]) -> Result<Vec<u8>, Error> {
    let clang = program(settings)?;
    let Some(path) = job.input.path() else {
        return Err(Error::Rejected("clang needs a file, not a pipe".to_owned()));
    };
    let mut command = Command::new(&clang);
    command.args(own).stdin(Stdio::null());
    for folder in &settings.sources.folders {
        command.args(["-I", folder]);
    }
    // The job has one GPU, whichever the arguments name.
    let arguments = job.clang_arguments(settings);
    command.args(arguments.filter(|argument| gpu_list(argument).is_none()));
    // A build's arguments move clang to another folder, and a name may start with a dash.
    let has_moved = working_folder(job, settings).is_some();
    let path = match std::path::absolute(path) {
        Ok(absolute) if has_moved || path.as_os_str().as_encoded_bytes().starts_with(b"-") => {
            absolute
        }
        _ => path.to_owned(),
    };
    let output = command.args(["-o", "-"]).arg(path).output();
    let name = clang.display();
    let output = output.map_err(|error| Error::Stopped(format!("cannot run {name}: {error}")))?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        let from_first_error = messages.lines().skip_while(|it| !it.contains("error"));
        let lines: Vec<_> = from_first_error.take(MAX_MESSAGE_LINES).collect();
        return Err(Error::Rejected(format!(
            "{name} failed: {}",
            lines.join("\n")
        )));
    }
    Ok(output.stdout)
}

pub(super) const WORKING_FOLDER: &str = "-working-directory=";

pub(super) fn working_folder<'a>(job: &'a Job, settings: &'a Settings) -> Option<&'a Path> {
    let mut arguments = job.clang_arguments(settings);
    arguments.find_map(|it| it.strip_prefix(WORKING_FOLDER).map(Path::new))
}
