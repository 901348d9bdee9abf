//! The process primitives that keep LLVM's aborts, hangs and global options away from the caller.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use serde::{Deserialize, Serialize};

use super::Error;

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
    // A wrapper script reports its child's signal as 128 plus the number.
    let signal = match death {
        Death::Signal(signal) => Some(signal),
        Death::Exit(code) => (code > 128).then_some(code - 128),
    };
    let first_line = stderr
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with("PLEASE submit"));
    match (
        stderr.lines().find(|line| is_diagnostic(line)),
        signal,
        death,
    ) {
        // LLVM's parser aborts like this on invalid IR with debug information, after saying why.
        (Some(diagnostic), ..) if diagnostic.contains("Broken module found") => {
            Error::unreadable_ir(&format!("invalid IR: {}", first_line.unwrap_or(diagnostic)))
        }
        (Some(diagnostic), ..) => Error::Rejected(diagnostic.to_owned()),
        (None, Some(signal @ (libc::SIGKILL | libc::SIGTERM | libc::SIGINT)), _) => {
            Error::Stopped(format!(
                "the compiler was killed from outside ({}), perhaps for lack of memory",
                signal_name(signal)
            ))
        }
        (None, Some(signal), _) => {
            let clue = stderr
                .lines()
                .rfind(|line| line.contains("Running pass") || line.contains("Assertion"));
            let clue = clue.map(|line| {
                format!(
                    ": {}",
                    line.trim_start_matches(|c: char| !c.is_alphabetic())
                )
            });
            Error::Crashed(format!(
                "LLVM crashed ({}){}",
                signal_name(signal),
                clue.unwrap_or_default()
            ))
        }
        (None, None, Death::Exit(code) | Death::Signal(code)) => {
            Error::Rejected(first_line.map_or_else(
                || format!("the compiler exited with status {code}"),
                str::to_owned,
            ))
        }
    }
}

pub(super) fn is_diagnostic(line: &str) -> bool {
    line.starts_with("LLVM ERROR") || line.starts_with("error:") || line.contains(": error: ")
}

/// The last words of LLVM, of the C++ library, of Rust's allocator and of the dynamic loader.
fn says_out_of_memory(line: &str) -> bool {
    line.starts_with("LLVM ERROR: out of memory")
        || line.starts_with("terminate called") && line.contains("bad_alloc")
        || line.starts_with("memory allocation of") && line.ends_with("failed")
        || line.ends_with("failed to map segment from shared object")
}

fn signal_name(signal: i32) -> String {
    // SAFETY: the C library returns a string for any number, and it is copied at once.
    unsafe { std::ffi::CStr::from_ptr(libc::strsignal(signal)) }
        .to_string_lossy()
        .to_lowercase()
}

/// A file that lives in memory and leaves nothing behind.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    unsafe {
        match libc::memfd_create(c"wavediff".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Asks a process that called `supervise` to end, with all that it started.
pub fn terminate(supervisor: &mut Child) {
    // SAFETY: the child has not been waited for, so its number is still its own.
    unsafe { libc::kill(supervisor.id().cast_signed(), libc::SIGTERM) };
    let _ = supervisor.wait();
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Turns the first Ctrl-C or SIGTERM into `is_interrupted`. The second ends the process.
pub fn catch_interrupt() {
    extern "C" fn note(signal: i32) {
        INTERRUPTED.store(true, Ordering::SeqCst);
        // SAFETY: allowed in a signal handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler is async-signal-safe.
        unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

static RUNNING_GROUP: AtomicI32 = AtomicI32::new(0);

extern "C" fn end_with_group(_signal: i32) {
    let group = RUNNING_GROUP.load(Ordering::SeqCst);
    // SAFETY: both calls are allowed in a signal handler.
    unsafe {
        if group > 0 {
            libc::killpg(group, libc::SIGKILL);
        }
        libc::_exit(0);
    }
}

const ENDING_SIGNALS: [i32; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

/// Makes this process end with its parent or on Ctrl-C, and take its forks along.
pub fn supervise() {
    // SAFETY: the handler is async-signal-safe, and the rest only set attributes of this process.
    unsafe {
        for signal in ENDING_SIGNALS {
            libc::signal(signal, end_with_group as *const () as libc::sighandler_t);
        }
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
    }
}

/// Runs `work` in a copy of this process, which must have one thread, and says how the copy ended.
/// A fork starts in a fraction of the time that loading LLVM takes.
pub fn run_in_fork(work: impl FnOnce() -> i32) -> io::Result<Death> {
    // SAFETY: with one thread, the copy may do all that the original could.
    unsafe {
        let child = libc::fork();
        if child < 0 {
            return Err(io::Error::last_os_error());
        }
        // In a group of its own, so that an `llc` it starts can be ended with it.
        libc::setpgid(child, 0);
        if child == 0 {
            for signal in ENDING_SIGNALS {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            exit_at_once(work());
        }
        RUNNING_GROUP.store(child, Ordering::SeqCst);
        let mut status = 0;
        libc::waitpid(child, &mut status, 0);
        libc::killpg(child, libc::SIGKILL);
        RUNNING_GROUP.store(0, Ordering::SeqCst);
        Ok(ExitStatus::from_raw(status).into())
    }
}

/// Exits without running LLVM's many destructors.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: always allowed.
    unsafe { libc::_exit(code) }
}
