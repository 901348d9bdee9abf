//! Random programs, of two kinds.

mod calculation;
mod catalogue;
mod target;
mod types;
mod writer;

use anyhow::Result;
use inkwell::context::Context;

pub use crate::rng::Rng;

use super::File;
use super::builder::ModuleBuilder;
use crate::gpu::Gpu;
use target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Aim {
    /// Accesses, fences and barriers, whose results stay in flight across branches
    Waits,
    /// Calculations of every type, which are made to be run
    Values,
}

/// What settles each program, beside its number.
pub struct Series {
    pub seed: u64,
    /// The programs take these in turn.
    pub aims: Vec<Aim>,
    /// Empty to go round all families.
    pub gpus: Vec<&'static Gpu>,
    /// `None` for both selectors.
    pub global_isel: Option<bool>,
    /// The version of the compiler, which decides what intrinsics there are.
    pub llvm_major: u32,
}

impl Series {
    /// One program, as a lit test.
    pub fn program(&self, index: u64) -> Result<File> {
        let (seed, aims) = (self.seed, self.aims.len() as u64);
        let mut rng = Rng::new(Rng::new(seed).draw().wrapping_add(index));
        let aim = self.aims[(index % aims) as usize];
        let target = Target::choose(self, aim, index / aims, &mut rng);
        let (context, name) = (Context::create(), format!("seed-{seed}-{index}"));
        let module = match aim {
            Aim::Waits => {
                let module = ModuleBuilder::new(&context, &name, target.triple());
                writer::build(&module, &target, rng)?;
                module
            }
            Aim::Values => {
                let text = calculation::write(&target, rng);
                ModuleBuilder::parse(&context, &name, target.triple(), &text)?
            }
        };
        module.into_file(
            &format!("Program {index} of `wavediff fuzz --seed {seed}`."),
            [target.flags.join(" ")],
        )
    }
}
