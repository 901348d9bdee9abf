//! How a compiler ended, and what that says about its input.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use super::ffi::signal_name;
use crate::llvm::Error;

/// The signals by which a user or the kernel ends a process that has done nothing wrong.
const FROM_OUTSIDE: [Signal; 3] = [Signal::KILL, Signal::TERM, Signal::INT];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Death {
    Exit(i32),
    Signal(i32),
}

impl From<ExitStatus> for Death {
    fn from(status: ExitStatus) -> Death {
        status
            .signal()
            .map_or(Death::Exit(status.code().unwrap_or(1)), Death::Signal)
    }
}

/// Tells a refusal of the input from a crash, by what the compiler wrote before it died.
pub fn explain_death(death: Death, stderr: &str) -> Error {
    if stderr.lines().any(says_out_of_memory) {
        return Error::Stopped("the compile ran out of memory".to_owned());
    }
    let first_line = stderr
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with("PLEASE submit"));
    if let Some(diagnostic) = stderr.lines().find(|line| is_diagnostic(line)) {
        // LLVM's parser aborts like this on invalid IR with debug information, after saying why.
        if diagnostic.contains("Broken module found") {
            return Error::invalid_ir(first_line.unwrap_or(diagnostic));
        }
        return Error::Rejected(diagnostic.to_owned());
    }
    let signal = match death {
        Death::Signal(signal) => signal,
        // A wrapper script reports its child's signal as 128 plus the number.
        Death::Exit(code) if code > 128 => code - 128,
        Death::Exit(code) => {
            return Error::Rejected(match first_line {
                Some(line) => line.to_owned(),
                None => format!("the compiler exited with status {code}"),
            });
        }
    };
    let name = signal_name(signal);
    if FROM_OUTSIDE
        .iter()
        .any(|outside| outside.as_raw() == signal)
    {
        return Error::Stopped(format!(
            "the compiler was killed from outside ({name}), perhaps for lack of memory"
        ));
    }
    let mut message = format!("LLVM crashed ({name})");
    let is_clue = |line: &&str| line.contains("Running pass") || line.contains("Assertion");
    if let Some(clue) = stderr.lines().rfind(is_clue) {
        message += ": ";
        message += clue.trim_start_matches(|c: char| !c.is_alphabetic());
    }
    Error::Crashed(message)
}

pub fn is_diagnostic(line: &str) -> bool {
    line.starts_with("LLVM ERROR") || line.starts_with("error:") || line.contains(": error: ")
}

/// The last words of LLVM, of the C++ library, of Rust's allocator and of the dynamic loader.
fn says_out_of_memory(line: &str) -> bool {
    line.starts_with("LLVM ERROR: out of memory")
        || line.starts_with("terminate called") && line.contains("bad_alloc")
        || line.starts_with("memory allocation of") && line.ends_with("failed")
        || line.ends_with("failed to map segment from shared object")
}
