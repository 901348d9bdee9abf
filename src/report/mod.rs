//! The result of a run, and its formats.

pub mod html;
mod model;
mod text;

use std::io::{self, Write};

pub use model::Report;
pub use text::{counted, printable, write_findings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
}

/// `verbose` lists what the text format would otherwise only count.
pub fn write(report: &Report, format: Format, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text => text::write(report, verbose, out),
        Format::Html => html::write(report, out),
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)
        }
    }
}
