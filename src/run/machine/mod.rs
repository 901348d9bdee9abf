//! The machine interpreter, which runs a compiler's assembly on a launch.
//!
//! A [`Listing`] is one file of assembly. An [`Executable`] is one of its functions with all that
//! it can call, decoded once and linked. Running it gives [`Effects`](super::effects::Effects).
//!
//! Whatever the launch does not set starts as junk, so that code which depends on it goes wrong.
//! Each instruction finishes before the next starts: waits and wait states are for other checks.
//! What is not modelled stops the run, and is never guessed.

mod abi;
mod alone;
mod alu;
mod cross_lane;
mod decode;
mod execute;
mod image;
mod interpolation;
mod legality;
mod link;
mod matrix;
mod memory;
pub mod partial;
mod steering;
mod target;
#[cfg(test)]
mod tests;
mod trace;
mod wave;

pub use alone::call_on_words;
pub use link::{Executable, Listing};
pub use target::Target;

use super::effects::{Contract, Line, Stop};

/// A [`Stop`] whose line is not yet known.
#[derive(Clone, Debug)]
enum Problem {
    Unsupported(String),
    Trapped(&'static str),
    Broke(Contract, String),
}

type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    fn at(self, line: Line) -> Stop {
        match self {
            Problem::Unsupported(what) => Stop::Unsupported { what },
            Problem::Trapped(what) => Stop::Trapped { line, what },
            Problem::Broke(rule, what) => Stop::Broke { line, rule, what },
        }
    }
}

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Problem::Unsupported(what.into()))
}

/// A mask of 0 to 64 bits.
fn ones(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - count)
}
