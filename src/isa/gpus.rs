//! Which GPUs a row of a table is for.

use std::str::FromStr;

use crate::gpu::{Gpu, InstructionSet};

/// One bit for each instruction set.
#[derive(Clone, Copy, Debug)]
pub struct Gpus(u32);

impl Gpus {
    pub const WITH_DUAL_ISSUE: Gpus = Gpus(u32::MAX << InstructionSet::Isa1100 as u32);

    pub fn contains(self, gpu: &Gpu) -> bool {
        self.contains_set(gpu.instruction_set)
    }

    pub fn contains_set(self, set: InstructionSet) -> bool {
        self.0 >> set as u32 & 1 != 0
    }
}

/// ```text
/// gpus := "all" | "mir" | run {"," run}
/// run  := set | set "-" set | set "-"
/// ```
/// A set is an `InstructionSet` without its prefix. A run with no end takes in GPUs yet to come.
/// `mir` is no GPU at all, for a name that only LLVM's MIR uses.
impl FromStr for Gpus {
    type Err = strum::ParseError;

    fn from_str(text: &str) -> Result<Gpus, Self::Err> {
        match text {
            "all" => return Ok(Gpus(u32::MAX)),
            "mir" => return Ok(Gpus(0)),
            _ => {}
        }
        let number = |name: &str| {
            format!("Isa{name}")
                .parse()
                .map(|set: InstructionSet| set as u32)
        };
        let mut bits = 0;
        for run in text.split(',') {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let last = if last.is_empty() {
                u32::BITS - 1
            } else {
                number(last)?
            };
            bits |= u32::MAX << number(first)? & u32::MAX >> (u32::BITS - 1 - last);
        }
        Ok(Gpus(bits))
    }
}
