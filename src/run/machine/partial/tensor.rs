//! The bytes of LDS that one of gfx1250's tensor copies covers.
//!
//! Its descriptor is two or four groups of SGPRs. The fields are those that Triton and HipKittens
//! fill in; AMD has published no manual for them.

use smallvec::SmallVec;

use super::{Basis, PartialWave};
use crate::code::{Instruction, Role};
use crate::run::machine::wave::{Register, Sgpr};

/// No GPU has this much LDS, so a larger tile comes of invented inputs.
const MOST_BYTES: u64 = 1 << 20;

const GATHERS: u32 = 1 << 31;
const ITERATES: u32 = 1 << 19;
const PADS: u32 = 1 << 20;

/// The first register of each group.
pub struct Tensor(SmallVec<[Sgpr; 4]>);

impl Tensor {
    pub fn new(instruction: &Instruction) -> Option<Tensor> {
        let groups = instruction
            .operands
            .iter()
            .filter(|it| it.role == Role::Resource);
        let firsts = groups.filter_map(|group| Register::first_of(group.span()?).scalar().ok());
        Some(Tensor(firsts.collect())).filter(|tensor| tensor.0.len() >= 2)
    }

    /// A tile's sizes share their words with the tensor's, which are often arguments. They are
    /// constants themselves, as LDS must have room for the tile.
    pub fn basis(&self, wave: &PartialWave) -> Basis {
        let (first, second) = (self.0[0], self.0[1]);
        let sizes = (wave.scalars[second + 3] | wave.scalars[second + 4]) & Basis::UNKNOWN;
        let basis = wave.scalars[first + 1] | wave.scalars[second] | sizes;
        if wave.wave.scalars[second] & ITERATES == 0 {
            basis
        } else {
            basis | Basis::UNKNOWN
        }
    }

    pub fn visit(&self, wave: &PartialWave, mut touch: impl FnMut(u64, u32)) {
        let word = |group: usize, index: usize| {
            self.0
                .get(group)
                .map_or(0, |first| wave.wave.scalars[first + index])
        };
        let (mode, control) = (word(0, 0), word(1, 0));
        if mode & 3 == 0 {
            return;
        }
        let outer = [
            word(1, 4) & 0xffff,
            word(1, 4) >> 16,
            word(2, 3) >> 16,
            word(3, 2) >> 16,
        ];
        // A gather has the numbers of its rows where the further dimensions would be.
        let outer = &outer[..if mode & GATHERS == 0 { 4 } else { 1 }];
        let row = u64::from(word(1, 3) >> 16) << (control >> 16 & 3);
        let widened = |bytes: u64, size: &u32| (bytes * u64::from(*size).max(1)).min(MOST_BYTES);
        let mut left = outer.iter().fold(row, widened);
        let (run, padding) = match control & PADS {
            0 => (left, 0),
            _ => (8 << (control >> 22 & 7), 4 * u64::from((control >> 25) + 1)),
        };
        let mut address = u64::from(word(0, 1));
        while left > 0 {
            touch(address, run.min(left) as u32);
            (address, left) = (address + run + padding, left.saturating_sub(run));
        }
    }
}
