//! One run of an external `llc`: its input, its output, and what it says on standard error.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use regex::Regex;

use crate::llvm::Error;
use crate::llvm::isolate::{Death, explain_death, memory_file};
use crate::llvm::source::into_text;

/// How much we keep of the start of a compiler's messages, and as much again of their end.
const KEPT_MESSAGE_BYTES: usize = 1 << 15;
/// A longer line is cut. Inline assembly makes the longest lines that we need whole.
const MAX_LINE_BYTES: u64 = 1 << 24;

/// Sees each line of standard error as it comes. It answers `true` for a line that it takes, which
/// then is no message.
pub(super) type Listener<'a> = dyn FnMut(&str) -> Result<bool, Error> + 'a;

/// Gives what `llc` wrote to standard output. An error of the listener's ends the compiler.
///
/// It starts no thread, so the listener may fork.
pub(super) fn run(
    llc: &Path,
    arguments: &[String],
    input: &[u8],
    listener: &mut Listener,
) -> Result<String, Error> {
    let cannot_run = |error| Error::Stopped(format!("cannot run {}: {error}", llc.display()));
    let mut stdout = memory_file().map_err(cannot_run)?;
    let mut child = Command::new(llc)
        .args(arguments)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(file_holding(input).map_err(cannot_run)?)
        .stdout(stdout.try_clone().map_err(cannot_run)?)
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let stderr = child.stderr.take().expect("it was asked to be a pipe");
    let messages = listen(stderr, listener);
    if messages.is_err() {
        // It may have ended already, which is as good.
        let _ = child.kill();
    }
    let status = child.wait().map_err(cannot_run)?;
    let messages = messages?;
    if !status.success() {
        return Err(explain_death(Death::from(status), &messages));
    }
    let mut output = Vec::new();
    stdout.rewind().map_err(cannot_run)?;
    stdout.read_to_end(&mut output).map_err(cannot_run)?;
    Ok(into_text(output))
}

fn file_holding(bytes: &[u8]) -> io::Result<File> {
    let mut file = memory_file()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Gives the lines that the listener left, without the middle if there are too many.
fn listen(stderr: ChildStderr, listener: &mut Listener) -> Result<String, Error> {
    let mut reader = BufReader::with_capacity(
        1 << 16,
        Unhurried {
            pipe: stderr,
            was_short: false,
        },
    );
    let (mut start, mut end, mut bytes) = (String::new(), String::new(), Vec::new());
    loop {
        bytes.clear();
        let length = (&mut reader)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes);
        let length = length.map_err(|error| {
            Error::Stopped(format!("cannot read the compiler's messages: {error}"))
        })?;
        if length == 0 {
            return Ok(start + &end);
        }
        if listener(&String::from_utf8_lossy(&bytes))? {
            continue;
        }
        let kept = if start.len() < KEPT_MESSAGE_BYTES {
            &mut start
        } else {
            &mut end
        };
        if kept.len() > 2 * KEPT_MESSAGE_BYTES {
            *kept = String::from_utf8_lossy(&kept.as_bytes()[KEPT_MESSAGE_BYTES..]).into_owned();
        }
        bytes.truncate(KEPT_MESSAGE_BYTES / 8);
        kept.push_str(String::from_utf8_lossy(&bytes).trim_end());
        kept.push('\n');
    }
}

/// LLVM writes to standard error a word at a time. To wake up for each word costs both processes more
/// than the compile does, so after a short read this lets the pipe fill for a moment.
struct Unhurried {
    pipe: ChildStderr,
    was_short: bool,
}

impl Read for Unhurried {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.was_short {
            std::thread::sleep(Duration::from_millis(3));
        }
        let length = self.pipe.read(buffer)?;
        self.was_short = length < buffer.len() / 4;
        Ok(length)
    }
}

/// LLVM 24 came to verify the MIR at which it stops, unless it is given this.
pub(super) const SKIP_MIR_VERIFIER: &str = "-disable-mir-output-verify";
/// This version is still changing, so its number does not tell what it does, and we must ask.
const IN_DEVELOPMENT: u32 = 24;
const WITH_FLAGGED_DOMAIN: &str = r#"
define void @f(ptr %p) {
  store i8 0, ptr %p, !noalias !0
  ret void
}
!0 = !{!1}
!1 = !{!"scope", !2}
!2 = !{!"domain", i1 false}
"#;

#[derive(Clone, Copy)]
pub(super) struct Version {
    pub major: u32,
    /// It knows `SKIP_MIR_VERIFIER`.
    pub verifies_mir: bool,
    /// Its domains of alias scopes have a flag, and it refuses text in which they lack it.
    pub flags_domains: bool,
}

/// Asks each compiler once in a process.
pub(super) fn version(llc: &Path) -> Result<Version, Error> {
    static KNOWN: Mutex<Vec<(PathBuf, Version)>> = Mutex::new(Vec::new());
    static MAJOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"LLVM version ([0-9]+)").expect("valid pattern"));
    let mut known = KNOWN
        .lock()
        .expect("nothing panics while it holds the lock");
    if let Some((_, version)) = known.iter().find(|(path, _)| path == llc) {
        return Ok(*version);
    }
    let ask = |option: &str| run(llc, &[option.to_owned()], &[], &mut |_| Ok(false));
    let text = ask("--version")?;
    let Some(major) = MAJOR
        .captures(&text)
        .and_then(|found| found[1].parse().ok())
    else {
        return Err(Error::Stopped(format!(
            "{} --version names no LLVM version: is it llc?",
            llc.display()
        )));
    };
    let verifies_mir = major >= IN_DEVELOPMENT && ask("--help-hidden")?.contains(SKIP_MIR_VERIFIER);
    let only_reads = [
        "-mtriple=amdgcn",
        "-stop-before=pre-isel-intrinsic-lowering",
        "-o=-",
    ];
    let reads = |ir: &str| {
        run(
            llc,
            &only_reads.map(str::to_owned),
            ir.as_bytes(),
            &mut |_| Ok(false),
        )
        .is_ok()
    };
    let version = Version {
        major,
        verifies_mir,
        flags_domains: major >= IN_DEVELOPMENT && reads(WITH_FLAGGED_DOMAIN),
    };
    known.push((llc.to_owned(), version));
    Ok(version)
}
