//! Where results go, and the progress bar.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

/// Writes to the file, or else to standard output. Colour goes only to a terminal that wants it.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    fn buffered(
        sink: impl Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut out = BufWriter::new(sink);
        write(&mut out)?;
        out.flush()
    }
    match path.filter(|path| *path != Path::new("-")) {
        Some(path) => File::create(path)
            .and_then(|file| buffered(anstream::StripStream::new(file), write))
            .with_context(|| format!("cannot write {}", path.display())),
        None => match buffered(anstream::stdout().lock(), write) {
            // The reader has seen enough, as with `| head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        },
    }
}

/// Draws only if standard error is a terminal.
pub fn progress_bar(jobs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} jobs, {elapsed} {wide_msg}")
        .expect("valid template");
    ProgressBar::new(jobs as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
