//! Runs jobs in worker processes, so that a crash or a hang costs one job.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use super::worker::{PANIC_STATUS, Reply, Request, WORKER_ARGUMENT, send};
use super::{FailureKind, InputKind, Job, Outcome, Settings, fallback};
use crate::llvm::Compiler;
use crate::llvm::isolate::{self, Death};

/// LLVM never gives some memory back, so a fork does not live for ever.
const JOBS_PER_FORK: u32 = 500;
const INTERRUPT_POLL: Duration = Duration::from_millis(100);
const MAX_STDERR_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    /// For each job.
    pub timeout: Duration,
}

/// Hands each job and its outcome to `consume`, in the order of `jobs` whatever the number of
/// workers. `jobs` is drawn from only as workers fall idle.
pub fn run_jobs(
    jobs: impl Iterator<Item = Job> + Send,
    settings: &Settings,
    limits: Limits,
    mut consume: impl FnMut(Job, Outcome),
) {
    let work = |job: Job, runner: &mut Runner| {
        let outcome = fallback::run(&job, settings, |job, settings| runner.run(job, settings));
        (job, outcome)
    };
    run_each(jobs, limits, work, |(job, outcome)| consume(job, outcome));
}

/// One worker process, started when it is first needed.
pub struct Runner {
    /// Jobs with options of their own would keep retiring the fork that serves the rest.
    workers: [Option<Worker>; 2],
    timeout: Duration,
}

impl Runner {
    pub fn run(&mut self, job: &Job, settings: &Settings) -> Outcome {
        let binding = Binding::of(job, settings);
        let slot = &mut self.workers[usize::from(binding == Binding::default())];
        // The parts that arrive before a failure are kept.
        let mut outcome = Outcome::default();
        let result = slot
            .take()
            .map_or_else(Worker::start, Ok)
            .and_then(|mut worker| {
                worker.run(job, settings, binding, self.timeout, &mut outcome)?;
                *slot = Some(worker);
                Ok(())
            });
        if let Err(error) = result {
            outcome.absorb(lost_worker(&error, self.timeout));
        }
        outcome.settle();
        outcome
    }
}

/// As `run_jobs`, for work that takes several jobs, each chosen by the outcome of the one before.
pub fn run_each<Item, Done: Send>(
    items: impl Iterator<Item = Item> + Send,
    limits: Limits,
    work: impl Fn(Item, &mut Runner) -> Done + Sync,
    mut consume: impl FnMut(Done),
) {
    let (queue, work) = (Mutex::new(items.enumerate()), &work);
    let (finished, results) = mpsc::channel();
    std::thread::scope(|scope| {
        for finished in std::iter::repeat_n(finished, limits.workers) {
            let next = || {
                if isolate::is_interrupted() {
                    return None;
                }
                queue.lock().ok()?.next()
            };
            scope.spawn(move || {
                let mut runner = Runner {
                    workers: [None, None],
                    timeout: limits.timeout,
                };
                while let Some((index, item)) = next() {
                    let _ = finished.send((index, work(item, &mut runner)));
                }
            });
        }
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (index, result) in results {
            waiting.insert(index, result);
            while let Some(done) = waiting.remove(&due) {
                consume(done);
                due += 1;
            }
        }
    });
}

fn lost_worker(error: &io::Error, timeout: Duration) -> Outcome {
    if isolate::is_interrupted() {
        return Outcome::of_failure(FailureKind::Interrupted, "interrupted");
    }
    match error.kind() {
        ErrorKind::TimedOut => {
            let seconds = timeout.as_secs_f64();
            let message = format!("timed out after {seconds} s; --timeout sets the limit");
            Outcome::of_failure(FailureKind::TimedOut, message)
        }
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
            Outcome::of_failure(FailureKind::Aborted, "the worker process was killed")
        }
        _ => Outcome::of_failure(
            FailureKind::Aborted,
            format!("cannot run a worker process: {error}"),
        ),
    }
}

/// What LLVM fixes for the life of a process, so that only jobs that agree on it can share a fork.
#[derive(Default, PartialEq)]
struct Binding {
    options: Vec<String>,
    /// LLVM caches the idle value of `s_waitcnt_depctr` from the first GPU that needs it, and gfx10.1's
    /// lacks a field.
    is_gfx10_1: bool,
}

impl Binding {
    fn of(job: &Job, settings: &Settings) -> Binding {
        // Such a compiler has a process of its own, and each new fork would ask its version again.
        if matches!(settings.compiler, Compiler::External(_)) {
            return Binding::default();
        }
        let names = |text: &[u8]| {
            ["gfx101", "gfx10-1"]
                .iter()
                .any(|name| memchr::memmem::find(text, name.as_bytes()).is_some())
        };
        let of_object = job.object.as_ref().and_then(|object| object.gpu.as_deref());
        let is_gfx10_1 = match of_object
            .or(job.flags.cpu.as_deref())
            .filter(|cpu| !cpu.is_empty())
        {
            Some(cpu) => names(cpu.as_bytes()),
            // LLVM never compiles assembly, which can be large.
            None if job.input.path().and_then(InputKind::of_extension)
                == Some(InputKind::Assembly) =>
            {
                false
            }
            None => job.input.read().is_ok_and(|bytes| names(&bytes)),
        };
        Binding {
            options: job.flags.arguments.clone(),
            is_gfx10_1,
        }
    }
}

struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
    stderr: File,
    /// What the current fork is bound to, and how many jobs it has run.
    fork: Option<(Binding, u32)>,
}

impl Worker {
    fn start() -> io::Result<Worker> {
        let (ours, theirs) = UnixStream::pair()?;
        let stderr = isolate::memory_file()?;
        // This path stays valid even if the binary is replaced while we run.
        let mut command = Command::new("/proc/self/exe");
        std::os::unix::process::CommandExt::arg0(&mut command, "wavediff");
        command
            .arg(WORKER_ARGUMENT)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?);
        Ok(Worker {
            process: command.spawn()?,
            socket: BufReader::new(ours),
            stderr,
            fork: None,
        })
    }

    /// Adds what the job gives to `outcome`. After an `Err` the worker is of no more use.
    fn run(
        &mut self,
        job: &Job,
        settings: &Settings,
        binding: Binding,
        timeout: Duration,
        outcome: &mut Outcome,
    ) -> io::Result<()> {
        let deadline = Instant::now() + timeout;
        if self
            .fork
            .take_if(|(own, jobs)| *own != binding || *jobs >= JOBS_PER_FORK)
            .is_some()
        {
            send(self.socket.get_ref(), &Request::Retire)?;
            self.receive(deadline)?;
        }
        self.fork.get_or_insert((binding, 0)).1 += 1;
        self.stderr.set_len(0)?;
        self.stderr.rewind()?;
        send(
            self.socket.get_ref(),
            &Request::Run(Box::new(job.clone()), Box::new(settings.clone())),
        )?;
        loop {
            match self.receive(deadline)? {
                Reply::Part(part) => outcome.absorb(*part),
                Reply::Finished => return Ok(()),
                Reply::Died(death) => {
                    self.fork = None;
                    outcome.absorb(self.explain(death, job, settings)?);
                    return Ok(());
                }
            }
        }
    }

    fn receive(&mut self, deadline: Instant) -> io::Result<Reply> {
        let mut line = Vec::new();
        self.socket
            .get_ref()
            .set_read_timeout(Some(INTERRUPT_POLL))?;
        while Instant::now() < deadline && !isolate::is_interrupted() {
            match self.socket.read_until(b'\n', &mut line) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(_) => match serde_json::from_slice(&line) {
                    Ok(reply) => return Ok(reply),
                    Err(_) => line.clear(),
                },
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Err(ErrorKind::TimedOut.into())
    }

    fn explain(&mut self, death: Death, job: &Job, settings: &Settings) -> io::Result<Outcome> {
        let mut bytes = Vec::new();
        self.stderr.rewind()?;
        (&self.stderr)
            .take(MAX_STDERR_BYTES)
            .read_to_end(&mut bytes)?;
        let stderr = String::from_utf8_lossy(&bytes);
        Ok(match death {
            Death::Exit(PANIC_STATUS) => Outcome::of_failure(
                FailureKind::Internal,
                format!("a fault in wavediff itself: {}", stderr.trim()),
            ),
            _ => Outcome::of_error(job, settings, isolate::explain_death(death, &stderr)),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A fork that is waited for counts in the CPU time that `time` reports.
        if self.fork.take().is_some() && send(self.socket.get_ref(), &Request::Retire).is_ok() {
            let _ = self.receive(Instant::now() + Duration::from_millis(200));
        }
        isolate::terminate(&mut self.process);
    }
}
