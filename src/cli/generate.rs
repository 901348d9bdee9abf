//! `gen`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::guard::{Product, protect};
use super::output::{write_code, write_to};
use crate::generate::Family;
use crate::report::one_line;

#[derive(Args)]
pub struct Arguments {
    #[arg(help = "Which inputs to write")]
    family: Family,
    /// The folder to write them to; it is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let folder = &arguments.output;
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let files = arguments.family.files()?;
    for file in &files {
        protect(
            Some(&folder.join(&file.name)),
            Product::Generated(&file.text),
            [],
        )?;
    }
    for file in &files {
        write_code(Some(&folder.join(&file.name)), &file.text)?;
    }
    let folder = one_line(&folder.to_string_lossy());
    write_to(None, |out| {
        writeln!(out, "Wrote {} files to {folder}.", files.len())
    })?;
    Ok(0)
}
