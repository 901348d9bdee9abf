//! The process primitives that keep LLVM's aborts, hangs and global options away from the caller.
//!
//! The calls whose results are dropped here fail only if the other process has already ended.

mod death;
mod ffi;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

pub(super) use death::is_diagnostic;
pub use death::{Death, explain_death};
pub use ffi::exit_at_once;

/// A file that lives in memory and leaves nothing behind.
pub fn memory_file() -> io::Result<File> {
    Ok(memfd_create("wavediff", MemfdFlags::CLOEXEC)?.into())
}

/// Asks a process that called `supervise` to end, with all that it started.
pub fn terminate(supervisor: &mut Child) {
    let _ = process::kill_process(Pid::from_child(supervisor), Signal::TERM);
    let _ = supervisor.wait();
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Turns the first Ctrl-C or SIGTERM into `is_interrupted`. The second ends the process.
pub fn catch_interrupt() {
    extern "C" fn note(signal: i32) {
        INTERRUPTED.store(true, Ordering::SeqCst);
        ffi::restore_default(signal);
    }
    for signal in [Signal::INT, Signal::TERM] {
        ffi::handle(signal, note);
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// The process group of the fork that is running, or 0.
static RUNNING_GROUP: AtomicI32 = AtomicI32::new(0);

extern "C" fn end_with_group(_signal: i32) {
    if let Some(group) = Pid::from_raw(RUNNING_GROUP.load(Ordering::SeqCst)) {
        let _ = process::kill_process_group(group, Signal::KILL);
    }
    exit_at_once(0);
}

const ENDING_SIGNALS: [Signal; 3] = [Signal::TERM, Signal::INT, Signal::HUP];

/// Makes this process end with its parent or on Ctrl-C, and take its forks along.
pub fn supervise() {
    for signal in ENDING_SIGNALS {
        ffi::handle(signal, end_with_group);
    }
    let _ = process::set_parent_process_death_signal(Some(Signal::TERM));
    let no_core_dumps = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = process::setrlimit(Resource::Core, no_core_dumps);
}

/// Runs `work` in a copy of this process, which must have one thread, and says how the copy ended.
/// A fork starts in a fraction of the time that loading LLVM takes.
pub fn run_in_fork(work: impl FnOnce() -> i32) -> io::Result<Death> {
    let child = ffi::fork()?;
    // The copy gets a group of its own, so that an `llc` that it starts can be ended with it. Both
    // sides ask for that, as either may run first.
    let _ = process::setpgid(child, None);
    let Some(child) = child else {
        for signal in ENDING_SIGNALS {
            ffi::restore_default(signal.as_raw());
        }
        let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        exit_at_once(work());
    };
    RUNNING_GROUP.store(child.as_raw_pid(), Ordering::SeqCst);
    let ended = rustix::io::retry_on_intr(|| process::waitpid(Some(child), WaitOptions::empty()));
    let _ = process::kill_process_group(child, Signal::KILL);
    RUNNING_GROUP.store(0, Ordering::SeqCst);
    let (_, status) = ended?.expect("a wait that blocks gives a status");
    Ok(ExitStatus::from_raw(status.as_raw()).into())
}

/// What `work` writes to its file in a fork, up to the point where it ends or dies.
pub(super) fn output_of_fork(work: impl FnOnce(&File)) -> io::Result<String> {
    let mut file = memory_file()?;
    run_in_fork(|| {
        work(&file);
        0
    })?;
    let mut output = String::new();
    file.rewind()?;
    file.read_to_string(&mut output)?;
    Ok(output)
}
