//! Runs `llvm-reduce`, and answers its question: is this candidate still interesting?
//!
//! Starting a process that loads LLVM costs more than checking a small candidate. So the test that
//! `llvm-reduce` starts is a line of shell, which passes the file's name to us over a socket.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::llvm::Compiler;

/// `llvm-reduce` gives its test no standard input, so the socket moves to another descriptor.
const START: &str = r#"exec "$@" 3<&0 </dev/null"#;
const TEST: &str = r#"printf '%s\n' "$1" >&3 && read -r status <&3 && exit "$status""#;

/// The searches that IR goes through. The first only deletes: `llvm-reduce` would come back to that
/// after all its other passes, which are slow on a large input. The second skips the passes that would
/// make the program undefined, and those that swap one operation for another.
pub const ROUNDS_FOR_IR: [&str; 2] = [
    "--delta-passes=functions,function-bodies,instructions,simplify-conditionals-true,\
     simplify-conditionals-false,simplify-cfg,arguments",
    "--skip-delta-passes=operands-poison,operands-nan,opcodes,ir-passes",
];

/// The one that came with the compiler reads and writes that compiler's IR.
pub fn find_llvm_reduce(compiler: &Compiler) -> Result<PathBuf> {
    let beside_llc = match compiler {
        Compiler::External(llc) => which::which(llc)
            .ok()
            .and_then(|llc| llc.canonicalize().ok()),
        Compiler::Linked => None,
    };
    let linked = Path::new(env!("WAVEDIFF_LLVM_BINDIR")).join("llvm-reduce");
    let places = beside_llc
        .map(|llc| llc.with_file_name("llvm-reduce"))
        .into_iter()
        .chain([linked.clone()]);
    let mut found = places.filter_map(|place| which::which(place).ok());
    found
        .next()
        .with_context(|| format!("cannot find {}: install LLVM's tools", linked.display()))
}

/// One run of `llvm-reduce`. It waits for an `answer` to each of its `candidates`.
pub struct Search {
    process: std::process::Child,
    socket: UnixStream,
    log: std::fs::File,
    _folder: tempfile::TempDir,
}

impl Search {
    /// `extension` tells it the input's language.
    pub fn start(
        llvm_reduce: &Path,
        input: &[u8],
        extension: &str,
        options: &[String],
    ) -> Result<Search> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let path = folder.path().join(format!("input.{extension}"));
        std::fs::write(&path, input).context("cannot write a temporary file")?;
        let (ours, theirs) = UnixStream::pair()?;
        let log = tempfile::tempfile()?;
        let test = ["-c", TEST, "sh"].map(|word| OsString::from(format!("--test-arg={word}")));
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", START, "sh"])
            .arg(llvm_reduce)
            .arg("--test=/bin/sh")
            .args(test)
            .args(options);
        command.args([
            "--skip-verify-interesting-after-counting-chunks",
            "--max-pass-iterations=10",
            "--in-place",
        ]);
        command
            .arg(&path)
            .env("TMPDIR", folder.path())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(log.try_clone()?);
        let process = command
            .spawn()
            .with_context(|| format!("cannot run {}", llvm_reduce.display()))?;
        Ok(Search {
            process,
            socket: ours,
            log,
            _folder: folder,
        })
    }

    /// Ends when `llvm-reduce` does.
    pub fn candidates(&self) -> impl Iterator<Item = Vec<u8>> + Send {
        BufReader::new(&self.socket)
            .lines()
            .map_while(|path| std::fs::read(path.ok()?).ok())
    }

    pub fn answer(&self, is_interesting: bool) {
        // If it has died, `finish` says why.
        let _ = (&self.socket).write_all(if is_interesting { b"0\n" } else { b"1\n" });
    }

    /// After the last candidate. Fails if `llvm-reduce` did.
    pub fn finish(mut self) -> Result<()> {
        self.socket.shutdown(Shutdown::Both)?;
        let status = self.process.wait()?;
        if !status.success() {
            let mut log = Vec::new();
            self.log.rewind()?;
            self.log.read_to_end(&mut log)?;
            let log = String::from_utf8_lossy(&log);
            let reason = log
                .lines()
                .find(|line| line.to_lowercase().contains("error"));
            bail!(
                "llvm-reduce failed: {}",
                reason.map_or(status.to_string(), str::to_owned)
            );
        }
        Ok(())
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
