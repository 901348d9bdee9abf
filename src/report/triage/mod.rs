//! The formats of a triage.

mod text;
pub(super) mod wording;

use std::io::{self, Write};

pub use wording::limits;

use super::{html, write_json};
use crate::triage::Triage;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
}

/// `verbose` lets the text format run past one screen.
pub fn write(
    triage: &Triage,
    format: Format,
    verbose: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Text => text::write(triage, verbose, out),
        Format::Html => html::write_triage(triage, out),
        Format::Json => write_json(triage, out),
    }
}
