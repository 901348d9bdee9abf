//! Running the binary as a user would.
// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()))
            .into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// With those that stand under another.
    pub fn findings(&self) -> Vec<Value> {
        let mut all = Vec::new();
        for finding in self.json()["findings"].as_array().expect("a list") {
            all.push(finding.clone());
            all.extend(finding["also"].as_array().into_iter().flatten().cloned());
        }
        all
    }
}

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavediff"));
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("WAVEDIFF_CHECK_REPRINT", "1")
        .env_remove("CLICOLOR_FORCE");
    command
}

/// Runs in the project's root.
pub fn wavediff(arguments: &[&str]) -> Run {
    Run::of(command().args(arguments))
}

/// A tool of the linked LLVM, such as `llc` or `llvm-mc`.
pub fn llvm_tool(name: &str) -> PathBuf {
    Path::new(env!("WAVEDIFF_LLVM_BINDIR")).join(name)
}

/// The clang beside the linked LLVM, or else Debian's.
pub fn clang() -> String {
    let beside = llvm_tool("clang");
    match beside.to_str() {
        Some(path) if beside.exists() => path.to_owned(),
        _ => "clang-22".to_owned(),
    }
}

/// Whether `new` has all that `old` has, and at most some further fields.
pub fn is_within(old: &Value, new: &Value) -> bool {
    match (old.as_object(), old.as_array().zip(new.as_array())) {
        (Some(fields), _) => fields.iter().all(|(name, old)| is_within(old, &new[name])),
        (_, Some((old, new))) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}

/// A folder for one test's files.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> String {
        self.0
            .path()
            .join(name)
            .to_str()
            .expect("a UTF-8 path")
            .to_owned()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().expect("a folder"))
            .expect("the folder is made");
        fs::write(&path, contents).expect("the file is written");
        path
    }

    /// Runs wavediff in this folder.
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(command().args(arguments).current_dir(self.0.path()))
    }

    /// Runs a shell command in this folder, with LLVM's tools on the path.
    pub fn shell(&self, script: &str) {
        let search_path = std::env::var("PATH").expect("a path");
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path());
        let run = Run::of(shell.env("PATH", format!("{}:{search_path}", llvm_tool("").display())));
        assert_eq!(run.status, 0, "{script}\n{}", run.stderr);
    }

    /// A shell script in which `$LLC` is the real compiler.
    pub fn script(&self, name: &str, body: &str) -> String {
        let path = self.write(
            name,
            format!("#!/bin/sh\nLLC='{}'\n{body}\n", llvm_tool("llc").display()),
        );
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755))
            .expect("the script is made executable");
        path
    }

    /// An `llc` whose snapshot at each stage is the MIR that the script `body` prints when it is told
    /// to stop there.
    pub fn staged_llc(&self, body: &str) -> String {
        let adapter = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/common/staged-llc");
        let script = self.script("each-stage", body);
        self.script("llc", &format!(r#"exec '{adapter}' '{script}' "$@""#))
    }

    /// An `llc` whose output goes through the `sed -E` program `edit` at the stages whose argument
    /// matches the shell pattern `when`, such as `-stop-after=si-insert-waitcnts`.
    pub fn tampering_llc(&self, when: &str, edit: &str) -> String {
        let edit = self.write("edit.sed", edit);
        let tamper = format!(r#""$LLC" "$@" | sed -E -f '{edit}'; exit"#);
        self.staged_llc(&format!(
            "for word; do case $word in {when}) {tamper};; esac; done\nexec \"$LLC\" \"$@\""
        ))
    }
}

/// A kernel with one load, one wait and one store, and nothing to report.
pub const COPY_KERNEL: &str =
    "define amdgpu_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %from, i32 %id
  %value = load i32, ptr addrspace(1) %mine
  store i32 %value, ptr addrspace(1) %to
  ret void
}
";

/// A RUN line for each of `cpus`, then `body`.
pub fn lit_test(cpus: &[&str], body: &str) -> String {
    cpus.iter()
        .map(|cpu| format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} < %s\n"))
        .collect::<String>()
        + body
}

/// A kernel that gets one `unknown-intrinsic` warning.
pub fn outdated_kernel(name: &str) -> String {
    format!(
        "define amdgpu_kernel void @\"{name}\"() {{\n  call void @llvm.amdgcn.retired()\n  ret void\n}}\n"
    )
}

pub const RETIRED: &str = "declare void @llvm.amdgcn.retired()\n";

/// The path of an `llc` 23, which is fetched if the system has none.
pub static LLC_23: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/get-llc");
    let run = Run::of(Command::new(script).arg("23"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout.trim_end().to_owned()
});
