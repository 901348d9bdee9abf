//! `gen`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::output::write_to;
use crate::generate::Family;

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
        let path = folder.join(&file.name);
        fs::write(&path, &file.text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    write_to(None, |out| {
        writeln!(out, "Wrote {} files to {}.", files.len(), folder.display())
    })?;
    Ok(0)
}
