//! Keeps `-o` from replacing what a run cannot make again.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::output::file_named;
use crate::driver::{InputKind, file, kind_of_file};
use crate::reduce::lit;

/// Of the languages that kernels and their hosts are written in, besides those that wavediff reads.
const SOURCE_EXTENSIONS: [&str; 14] = [
    "c", "cc", "cl", "cpp", "cu", "cuh", "cxx", "h", "hip", "hpp", "inc", "llir", "py", "rs",
];
/// How a report starts, in any format.
const REPORT_OPENINGS: [&str; 14] = [
    "{",
    "<",
    "::",
    "; function ",
    "Checked ",
    "Compared ",
    "error[",
    "warning[",
    "note[",
    "failed: ",
    "skipped: ",
    "passed over: ",
    "repeated: ",
    "stale: ",
];

/// What a command writes. It may replace an earlier one of the same kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product<'a> {
    Report,
    Assembly,
    Mir,
    Test,
    /// A generated input with this text.
    Generated(&'a str),
}

impl Product<'_> {
    /// Whether a file that looks like source is only what an earlier run made.
    fn is_earlier(self, text: &str) -> bool {
        match self {
            Product::Report => false,
            // A compiler marks the end of each function, and of the module.
            Product::Assembly => {
                text.contains("; -- End function") || text.contains(".note.GNU-stack")
            }
            // `opt` prints no comments, so a file that has RUN lines is someone's test.
            Product::Mir => text.starts_with("---") && !text.contains("RUN:"),
            Product::Test => lit::is_written_by_us(text),
            // LLVM heads a module with its name, which no edit or other release changes.
            Product::Generated(new) => {
                let name = new.lines().find(|line| line.starts_with("; ModuleID"));
                text == new || name.is_some_and(|name| text.lines().any(|line| line == name))
            }
        }
    }
}

/// Refuses an `output` that is one of the files that the run reads, a baseline or a source file.
pub fn protect<'a>(
    output: Option<&Path>,
    product: Product,
    read: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let Some(output) = file_named(output) else {
        return Ok(());
    };
    if file::is_descriptor(output) || output.exists() && !output.is_file() {
        return Ok(());
    }
    let name = output.display();
    for input in read {
        let input = if input == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            input
        };
        ensure!(
            !file::is_same(input, output),
            "will not write {name}: this run reads that file"
        );
    }
    // What cannot be read is missing, or is for the write itself to complain of.
    let Ok(bytes) = std::fs::read(output) else {
        return Ok(());
    };
    let text = String::from_utf8_lossy(&bytes);
    if crate::report::is_baseline(&bytes) {
        bail!("will not replace {name}: it is a baseline");
    }
    let is_report = REPORT_OPENINGS
        .iter()
        .any(|opening| text.starts_with(opening));
    ensure!(
        bytes.is_empty() || is_report || !is_source(output) || product.is_earlier(&text),
        "will not replace {name}: it holds code that this command did not write; remove it first, or choose another name"
    );
    Ok(())
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension == *known)
        || InputKind::of_extension(path).is_some()
        || kind_of_file(path).is_ok_and(|kind| kind.is_some())
}
