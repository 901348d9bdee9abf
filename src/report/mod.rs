//! The result of a run, and its formats.

mod model;
mod text;

use std::io::{self, Write};

pub use model::Report;
pub use text::write_findings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// `verbose` lists what the text format would otherwise only count.
pub fn write(report: &Report, format: Format, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text => text::write(report, verbose, out),
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)
        }
    }
}
