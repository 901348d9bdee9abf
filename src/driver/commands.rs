//! Reads the device compiles out of a `compile_commands.json`.
//!
//! No shell ever sees a command, and its program is never run. The user's clang gets those of its
//! options that shape the code, and none that could run a command, load code or write a file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::clang::{GPU_FLAGS, WORKING_FOLDER, gpus_in};
use super::run_line::is_harmless_llvm_option;
use super::{Input, InputKind};

pub(super) const FILE_NAME: &str = "compile_commands.json";

/// Options whose value may be the next word. These are kept.
#[rustfmt::skip]
const KEPT_WITH_VALUE: [&str; 10] = [
    "-I", "-D", "-U", "-x", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "--sysroot",
];
/// Prefixes of the other options that are kept, unless they hold one of `UNSAFE_WORDS`.
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "-O", "-f", "-m", "-std=", "--std=", "-stdlib=", "-cl-", "-nogpu", "-nostd", "-nobuiltininc", "--no-offload",
    "--rocm-path=", "--rocm-device-lib-path=", "--hip-path=", "--hip-device-lib", "--hip-version=", "--gpu-max-",
    "--gcc-toolchain=", "--gcc-install-dir=", "-Wa,-defsym,", "-Wa,--defsym,", "-Wa,-I",
];
#[rustfmt::skip]
const UNSAFE_WORDS: &[&str] = &[
    "plugin", "profile", "trace", "report", "record", "save", "dump", "crash", "module", "coverage", "usage", "stat-",
    "diagnostics", "output", "use-ld", "lto", "integrated", "index", "dep", "embed", "syntax-only", "driver-only",
];
/// These say nothing about the device code, and the first few take the next word along.
const IDLE_WITH_VALUE: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-target", "-Xarch_host"];
#[rustfmt::skip]
const IDLE: &[&str] = &[
    "-c", "-S", "-o", "-M", "-W", "-w", "-g", "-l", "-L", "-pipe", "-pthread", "-pedantic", "-save-temps", "--save-temps",
    "--target=", "--driver-mode=", "--offload-", "--cuda-", "--hip-link", "--gpu-bundle", "--no-gpu-bundle", "-emit-llvm",
    "-Xarch_device", "-parallel-jobs", "-fdiagnostics-", "-flto", "-march=", "-mtune=",
];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// One entry, as far as it concerns a GPU.
pub(super) struct Compile {
    pub file: PathBuf,
    /// It compiles no code for an AMD GPU.
    pub is_for_host: bool,
    pub gpus: Vec<String>,
    pub arguments: Vec<String>,
    /// The options that clang does not get, though they might change the code.
    pub left_out: Vec<String>,
}

pub(super) fn compiles(path: &Path) -> Result<Vec<Compile>, String> {
    let bytes = Input::File(path.into()).read()?;
    let entries: Vec<Entry> = serde_json::from_slice(&bytes)
        .map_err(|error| format!("it is no compilation database: {error}"))?;
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let compile = |entry| compile(entry, folder);
    entries.into_iter().map(compile).collect()
}

fn compile(entry: Entry, folder: &Path) -> Result<Compile, String> {
    let directory = folder.join(&entry.directory);
    let words = entry.arguments.or_else(|| shlex::split(&entry.command?));
    let Some(words) = words else {
        let file = entry.file.display();
        return Err(format!("the command for {file} cannot be split into words"));
    };
    let words = with_response_files(words, &directory)?;
    let is_hipcc = words.iter().take(2).any(|word| word.ends_with("hipcc"));
    let file: PathBuf = directory.join(&entry.file).components().collect();

    // Unlike hipcc, clang optimises only if it is asked to.
    let mut arguments = vec![format!("{WORKING_FOLDER}{}", directory.display())];
    let is_opencl = file.extension().is_some_and(|it| it == "cl");
    arguments.extend((!is_hipcc && !is_opencl).then(|| "-O0".to_owned()));
    let left_out = sort_options(&words, &mut arguments);

    let gpus = gpus_in(&words);
    let says_hip = |pair: &[String]| pair[0] == "-x" && pair[1] == "hip" || pair[1] == "-xhip";
    let is_for_gpu = match InputKind::of_extension(&file) {
        Some(InputKind::Assembly) => words.iter().any(|word| word.contains("amdgcn")),
        Some(InputKind::Source) => {
            !gpus.is_empty()
                || is_hipcc
                || is_opencl
                || file.extension().is_some_and(|it| it == "hip")
                || words.windows(2).any(says_hip)
        }
        _ => false,
    };
    let here = std::env::current_dir().unwrap_or_default();
    Ok(Compile {
        file: file.strip_prefix(here).unwrap_or(&file).to_owned(),
        is_for_host: !is_for_gpu,
        gpus,
        arguments,
        left_out,
    })
}

/// CMake moves long lists of options into a file, and names it with `@`.
fn with_response_files(words: Vec<String>, directory: &Path) -> Result<Vec<String>, String> {
    let mut all = Vec::new();
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            all.push(word);
            continue;
        };
        let text = std::fs::read_to_string(directory.join(name))
            .map_err(|error| format!("cannot read {name}, which a command names: {error}"))?;
        all.extend(shlex::split(&text).ok_or(format!("the quotes in {name} do not match"))?);
    }
    Ok(all)
}

/// Adds the options that clang may get to `kept`, and returns those that it may not.
fn sort_options(words: &[String], kept: &mut Vec<String>) -> Vec<String> {
    let mut left_out = Vec::new();
    let is_operator = |word: &&String| ["&&", "||", "|", ";"].contains(&word.as_str());
    let mut words = words.iter().take_while(|word| !is_operator(word));
    while let Some(word) = words.next() {
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|it| word.starts_with(it));
        let is_one_of = |names: &[&str]| names.contains(&word.as_str());
        if is_one_of(&IDLE_WITH_VALUE) {
            words.next();
        } else if word == "-mllvm" || word.starts_with("-X") && word != "-Xarch_device" {
            let value = words.next().cloned().unwrap_or_default();
            if word == "-mllvm" && is_harmless_llvm_option(&value) {
                kept.extend([word.clone(), value]);
            } else {
                left_out.push(format!("{word} {value}"));
            }
        } else if is_one_of(&KEPT_WITH_VALUE) {
            kept.extend([word].into_iter().chain(words.next()).cloned());
        } else if !word.starts_with('-') || has_prefix(&GPU_FLAGS) {
            // This is the program, a file or a GPU.
        } else if word.starts_with("-mllvm") {
            left_out.push(word.clone());
        } else if has_prefix(&KEPT_WITH_VALUE) && !word.starts_with("-include-") {
            kept.push(word.clone());
        } else if has_prefix(IDLE) && !word.starts_with("-Wa,") && !word.starts_with("-work") {
            // This is for the host, the linker or the messages.
        } else if has_prefix(KEPT) && !has_unsafe_name(word) {
            kept.push(word.clone());
        } else {
            left_out.push(word.clone());
        }
    }
    left_out
}

fn has_unsafe_name(option: &str) -> bool {
    let name = option.split(['=', ',']).next().unwrap_or(option);
    // Only the one symbol or folder may follow `-Wa`.
    let has_more = name == "-Wa" && option.matches(",-").count() > 1;
    has_more || UNSAFE_WORDS.iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_that_shape_the_code_are_kept() {
        let command = "ccache hipcc -DN=4 -I inc -O2 -Wall -MD -MF k.d -fplugin=x.so -ffast-math \
                       -Xclang -load -Xclang x.so -mllvm -amdgpu-early-inline-all -mllvm -load=x.so \
                       -B tools --config=c --offload-arch=gfx942 -o k.o -c k.hip && touch -f x";
        let mut kept = Vec::new();
        let left_out = sort_options(&shlex::split(command).unwrap(), &mut kept);
        assert_eq!(
            kept.join(" "),
            "-DN=4 -I inc -O2 -ffast-math -mllvm -amdgpu-early-inline-all"
        );
        assert_eq!(
            left_out.join(", "),
            "-fplugin=x.so, -Xclang -load, -Xclang x.so, -mllvm -load=x.so, -B, --config=c"
        );
    }
}
