//! The worker process, and the messages it exchanges with the pool, one JSON value a line.
//!
//! A worker loads LLVM once and forks. The fork runs jobs until it dies or is retired; the worker
//! then says how it ended and forks again.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use serde::{Deserialize, Serialize};

use super::{Job, Outcome, Settings};
use crate::driver;
use crate::llvm::isolate::{self, Death};

/// Starts the binary as a worker, whose standard input is a socket.
pub const WORKER_ARGUMENT: &str = "__worker";
pub(super) const PANIC_STATUS: i32 = 101;
const HUNG_UP_STATUS: i32 = 102;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Run(Box<Job>, Box<Settings>),
    Retire,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Part(Box<Outcome>),
    Finished,
    Died(Death),
}

pub(super) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    // The first line end closes whatever a dying fork left half written.
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub fn serve() -> io::Result<()> {
    isolate::supervise();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Unwinding cannot cross LLVM's frames.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        isolate::exit_at_once(PANIC_STATUS);
    }));
    crate::llvm::opcodes();
    crate::isa::load();
    loop {
        match isolate::run_in_fork(|| run_jobs(&socket))? {
            Death::Exit(HUNG_UP_STATUS) => isolate::exit_at_once(0),
            death => send(&socket, &Reply::Died(death))?,
        }
    }
}

fn run_jobs(socket: &UnixStream) -> i32 {
    // A crash then names the pass that was running, which tells one crash from another.
    inkwell::support::enable_llvm_pretty_stack_trace();
    let reply =
        |reply| send(socket, &reply).unwrap_or_else(|_| isolate::exit_at_once(HUNG_UP_STATUS));
    for line in BufReader::new(socket)
        .lines()
        .map_while(Result::ok)
        .filter(|line| !line.is_empty())
    {
        match serde_json::from_str(&line).expect("the pool sends requests") {
            Request::Run(job, settings) => {
                driver::run(&job, &settings, &mut |part| {
                    reply(Reply::Part(Box::new(part)))
                });
                reply(Reply::Finished);
            }
            Request::Retire => return 0,
        }
    }
    HUNG_UP_STATUS
}
