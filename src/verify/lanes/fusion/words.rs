//! Sampled 32-bit values, stored once each, so that equal values have equal handles.

use rustc_hash::FxHashMap;

use super::Counterexample;
use crate::verify::lanes::alu::{Alu, MAX_SOURCES};
use crate::verify::lanes::noise;

pub const SAMPLE_COUNT: usize = 16;
pub type Samples = [u32; SAMPLE_COUNT];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(u32);

#[derive(Default)]
pub struct Words {
    samples: Vec<Samples>,
    handles: FxHashMap<Samples, Word>,
}

/// A sample of the input named by `seed`. The first are small, which makes them valid amounts for
/// a shift and easy to read in a report; then come extremes, then any bits.
pub fn input_sample(seed: u64, sample: usize) -> u64 {
    const EXTREMES: [u64; 4] = [0, u64::MAX, 0x8000_0000_8000_0000, 0x7fff_ffff_7fff_ffff];
    let bits = noise(seed, sample as u64);
    match sample {
        0..2 => bits % 7 + 1,
        2..4 => bits % 32,
        4..7 => EXTREMES[bits as usize % EXTREMES.len()],
        _ => bits,
    }
}

/// The word at `address`. Stores are not modelled, but a volatile load sees new contents each `turn`.
pub fn memory_word(address: u64, turn: u64, sample: usize) -> u32 {
    let seed = noise(turn, sample as u64);
    let byte = |offset: usize| {
        let address = address.wrapping_add(offset as u64);
        (noise(seed, address / 8) >> (address % 8 * 8)) as u8
    };
    u32::from_le_bytes(std::array::from_fn(byte))
}

/// How many lanes lie below this one, for `mbcnt`. All samples are in the lower half of the wave.
pub fn lanes_below(mask: u32, sample: usize) -> u32 {
    (mask & !(u32::MAX << (noise(0, sample as u64) % 32))).count_ones()
}

impl Words {
    pub fn intern(&mut self, samples: Samples) -> Word {
        *self.handles.entry(samples).or_insert_with(|| {
            self.samples.push(samples);
            Word(self.samples.len() as u32 - 1)
        })
    }

    pub fn build(&mut self, sample: impl FnMut(usize) -> u32) -> Word {
        self.intern(std::array::from_fn(sample))
    }

    pub fn constant(&mut self, value: u32) -> Word {
        self.intern([value; SAMPLE_COUNT])
    }

    pub fn get(&self, word: Word) -> &Samples {
        &self.samples[word.0 as usize]
    }

    pub fn as_constant(&self, word: Word) -> Option<u32> {
        let samples = self.get(word);
        samples
            .iter()
            .all(|sample| *sample == samples[0])
            .then_some(samples[0])
    }

    /// The same for any two values that differ by a constant.
    pub fn shape(&self, word: Word) -> Samples {
        let samples = self.get(word);
        samples.map(|sample| sample.wrapping_sub(samples[0]))
    }

    /// One sample of a 32-bit operation.
    pub fn apply_at(&self, alu: &Alu, sources: &[Word], sample: usize) -> u32 {
        let source = |index| {
            sources
                .get(index)
                .map_or(0, |word| self.get(*word)[sample].into())
        };
        alu.apply(std::array::from_fn::<_, MAX_SOURCES, _>(source))
            .0 as u32
    }

    pub fn apply(&mut self, alu: &Alu, sources: &[Word]) -> Word {
        self.intern(std::array::from_fn(|sample| {
            self.apply_at(alu, sources, sample)
        }))
    }

    /// `None` if the two are the same.
    pub fn counterexample(
        &self,
        sources: &[Word],
        found: Word,
        expected: Word,
    ) -> Option<Counterexample> {
        let sample = (0..SAMPLE_COUNT)
            .find(|sample| self.get(found)[*sample] != self.get(expected)[*sample])?;
        let at = |word: &Word| self.get(*word)[sample];
        Some(Counterexample {
            sources: sources.iter().take(3).map(at).collect(),
            found: at(&found),
            expected: at(&expected),
        })
    }
}
