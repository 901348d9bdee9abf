//! The result of a run, and its formats.

mod baseline;
mod coverage;
mod escape;
pub mod filing;
mod github;
mod grouping;
pub mod html;
mod junit;
mod key;
mod merge;
mod model;
mod plain;
mod sarif;
mod stored;
mod text;
pub mod triage;

use std::io::{self, Write};

pub use baseline::{Baseline, Scope, is_baseline};
pub use grouping::fold;
pub use merge::merge;
pub use model::Report;

pub use coverage::no_such_function;
pub use escape::{continued, one_line, printable};
pub use plain::bug_title;
pub use text::{counted, write_findings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Html,
}

#[derive(Clone, Copy)]
pub struct Presentation {
    pub format: Format,
    /// List what would otherwise only be counted.
    pub verbose: bool,
}

pub fn write(report: &Report, presentation: Presentation, out: &mut dyn Write) -> io::Result<()> {
    match presentation.format {
        Format::Text => text::write(report, presentation.verbose, out),
        Format::Json => write_json(report, out),
        Format::Sarif => write_json(&sarif::document(report), out),
        Format::Junit => junit::write(report, out),
        Format::Github => github::write(report, presentation.verbose, out),
        Format::Html => html::write(report, out),
    }
}

pub fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{}",
        escape::json(&serde_json::to_string_pretty(value)?)
    )
}
