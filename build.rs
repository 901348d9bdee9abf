//! Compiles the C++ shim against the LLVM that `llvm-sys` links.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const SHIM: &str = "src/llvm/shim";
/// The parts of LLVM that wavediff calls. Dropping one of inkwell's modules may free an execution engine.
const COMPONENTS: &str = "amdgpu debuginfodwarf executionengine irreader mirparser";
const ADVICE: &str = "On Debian: apt-get install llvm-22-dev g++. From conda-forge: install llvmdev=22 and set \
                      LLVM_SYS_221_PREFIX to that environment.";

fn main() {
    println!("cargo::rerun-if-changed={SHIM}");
    let is_static = env::var_os("CARGO_FEATURE_STATIC_LLVM").is_some();
    let Some(llvm_config) = llvm_config(is_static) else {
        give_up("wavediff needs LLVM 22, and found no llvm-config of that version.");
    };
    let ask = |question| ask(&llvm_config, question);
    let (version, headers) = (ask("--version"), ask("--includedir"));
    if !version.starts_with("22.") {
        give_up(&format!(
            "wavediff needs LLVM 22, but {} is {version}.",
            llvm_config.display()
        ));
    }
    if !Path::new(&headers)
        .join("llvm/CodeGen/MIRPrinter.h")
        .exists()
    {
        give_up(&format!(
            "wavediff needs LLVM 22's headers, which are not in {headers}."
        ));
    }
    if !ask("--targets-built").contains("AMDGPU") {
        give_up("wavediff needs an LLVM 22 built with the AMDGPU target.");
    }
    println!("cargo::rustc-env=WAVEDIFF_LLVM_VERSION={version}");
    println!("cargo::rustc-env=WAVEDIFF_LLVM_BINDIR={}", ask("--bindir"));
    if !is_static {
        // A conda environment's libraries are not on the loader's path.
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", ask("--libdir"));
    }

    let mut sources: Vec<_> = fs::read_dir(SHIM)
        .expect("the shim's folder")
        .flatten()
        .map(|entry| entry.path())
        .collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    let mut shim = cc::Build::new();
    shim.cpp(true)
        .debug(false)
        .flag("-isystem")
        .flag(&headers)
        .files(sources);
    for flag in ask("--cxxflags")
        .split_whitespace()
        .filter(|flag| !flag.starts_with("-I"))
    {
        shim.flag(flag);
    }
    if ask("--assertion-mode") == "OFF" {
        shim.define("NDEBUG", None);
    }
    shim.compile("wavediff_shim");
    if is_static {
        link_statically(&llvm_config);
    }
}

/// `llvm-sys` says which one it took, unless it is told to link nothing.
fn llvm_config(is_static: bool) -> Option<PathBuf> {
    if !is_static {
        return env::var_os("DEP_LLVM_22_CONFIG_PATH").map(PathBuf::from);
    }
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    Some(match env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => "llvm-config-22".into(),
    })
}

/// `llvm-sys` would link every target, and libraries such as Z3 that a user's machine lacks.
fn link_statically(llvm_config: &Path) {
    let libraries = ask(llvm_config, &format!("--link-static --libs {COMPONENTS}"));
    println!("cargo::rustc-link-search={}", ask(llvm_config, "--libdir"));
    // Fat binaries are compressed with these two.
    for library in libraries.split_whitespace().chain(["-lzstd", "-lz"]) {
        let name = library.trim_start_matches("-l");
        println!("cargo::rustc-link-lib=static:-bundle={name}");
    }
    // This must come after the archives that use it.
    println!("cargo::rustc-link-lib=stdc++");
}

fn ask(llvm_config: &Path, question: &str) -> String {
    match Command::new(llvm_config).args(question.split(' ')).output() {
        Ok(answer) => String::from_utf8_lossy(&answer.stdout).trim().to_owned(),
        Err(error) => give_up(&format!("cannot run {}: {error}.", llvm_config.display())),
    }
}

fn give_up(problem: &str) -> ! {
    println!("cargo::error={problem} {ADVICE}");
    exit(0)
}
