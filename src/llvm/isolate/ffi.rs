//! The calls of the C library for which `rustix` has no safe form.
#![allow(unsafe_code)]

use std::io;

use rustix::process::{Pid, Signal};

/// `handler` must do only what is allowed in a signal handler.
pub(super) fn handle(signal: Signal, handler: extern "C" fn(i32)) {
    // SAFETY: the handlers of the parent module use only atomics and plain system calls.
    unsafe { libc::signal(signal.as_raw(), handler as libc::sighandler_t) };
}

pub(super) fn restore_default(signal: i32) {
    // SAFETY: this is allowed at any time, even in a signal handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub(super) fn signal_name(signal: i32) -> String {
    // SAFETY: the C library returns a string for any number, and it is copied at once.
    let name = unsafe { std::ffi::CStr::from_ptr(libc::strsignal(signal)) };
    name.to_string_lossy().to_lowercase()
}

/// Gives the child's number in the parent, and `None` in the child. The process must have one thread.
pub(super) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, the copy may do all that the original could.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        child => Ok(Pid::from_raw(child)),
    }
}

/// Exits without running LLVM's many destructors.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: this is allowed at any time, even in a signal handler.
    unsafe { libc::_exit(code) }
}
