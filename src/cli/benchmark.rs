//! An entry that only `scripts/bench` uses, to time the machine interpreter alone.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, bail};

use crate::gpu::Gpu;
use crate::run::machine::call_on_words;

pub const ARGUMENT: &str = "__wave";

/// Calls `f(lane, 1, ROUNDS)` of an assembly file on a whole wave, and prints the sum of the results.
pub fn run(arguments: &[OsString]) -> Result<u8> {
    let [file, gpu, rounds] = arguments else {
        bail!("usage: wavediff {ARGUMENT} FILE GPU ROUNDS");
    };
    let gpu = Gpu::named(&gpu.to_string_lossy()).context("the GPU is unknown")?;
    let rounds = rounds.to_string_lossy().parse()?;
    let results = call_on_words(gpu, &std::fs::read_to_string(file)?, |lane| {
        [lane, 1, rounds]
    })
    .map_err(|stop| anyhow!("the code stopped: {stop:?}"))?;
    println!("{}", results.into_iter().fold(0, u32::wrapping_add));
    Ok(0)
}
