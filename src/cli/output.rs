//! Where results go, and the progress bar.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::driver::file;
use crate::report::printable;

const STANDARD_OUTPUT: [&str; 4] = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

/// The file that `-o` names, unless that is standard output.
pub fn file_named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| !STANDARD_OUTPUT.iter().any(|name| Path::new(name) == *path))
}

/// Writes to the file, or else to standard output. Colour goes only to a terminal that wants it.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut text = Vec::new();
    write(&mut text)?;
    if let Some(path) = file_named(path) {
        return write_file(path, &anstream::adapter::strip_bytes(&text).into_vec());
    }
    let mut out = anstream::stdout().lock();
    match out.write_all(&text).and_then(|()| out.flush()) {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// A file gets code to the letter. Standard output may be a terminal or a log, and gets no control codes.
pub fn write_code(path: Option<&Path>, code: &str) -> Result<()> {
    if let Some(path) = file_named(path) {
        return write_file(path, code.as_bytes());
    }
    let shown = printable(code);
    if shown != code {
        anstream::eprintln!(
            "warning: the code holds control characters, shown as escapes; -o FILE keeps them"
        );
    }
    write_to(None, |out| out.write_all(shown.as_bytes()))
}

fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    file::replace(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a run's report, and gives the exit status: `status`, or 2 in place of 0 if that failed.
/// With a full disk the results should still reach someone, so `as_text` then prints them.
pub fn deliver(
    path: Option<&Path>,
    status: u8,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    as_text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> u8 {
    let Err(error) = write_to(path, write) else {
        return status;
    };
    if file_named(path).is_some()
        && let Err(error) = write_to(None, as_text)
    {
        super::complain(&error);
    }
    super::complain(&error);
    if status == 1 { 1 } else { 2 }
}

/// Draws only if standard error is a terminal.
pub fn progress_bar(jobs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} jobs, {elapsed} {wide_msg}")
        .expect("valid template");
    ProgressBar::new(jobs as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
