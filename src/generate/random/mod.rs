//! Random programs, aimed at what wait insertion and its neighbours get wrong.
//!
//! A program is one function whose state is a few 32-bit slots. Each statement reads some slots and
//! writes others, so results stay in flight for a random stretch, across joins and back edges. Each
//! program draws on only a few kinds of statement, which makes rare pairs meet far more often than
//! an even mix would.
//!
//! No program has undefined behaviour. Addresses are masked into their objects, shift counts are
//! masked, what decides a branch or an address is frozen, loops count down, and barriers stand only
//! where the whole work-group goes.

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

/// Program number `index` of a seed, as a lit test. With no `gpus`, the programs go round all families.
pub fn program(
    seed: u64,
    index: u64,
    gpus: &[&'static Gpu],
    global_isel: Option<bool>,
) -> Result<File> {
    let mut rng = Rng::new(Rng::new(seed).draw().wrapping_add(index));
    let target = Target::choose(index, gpus, global_isel, &mut rng);
    let context = Context::create();
    let module = ModuleBuilder::new(&context, &format!("seed-{seed}-{index}"), target.triple());
    writer::build(&module, &target, rng)?;
    module.into_file(
        &format!("Program {index} of `wavediff fuzz --seed {seed}`."),
        [target.flags.join(" ")],
    )
}
