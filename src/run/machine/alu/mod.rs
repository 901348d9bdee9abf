//! Scalar and vector arithmetic.
//!
//! An instruction is one [`Calculation`], or two if it is packed or dual. Each reads its sources
//! into columns of lanes, applies its operation to them, and writes the result back. A scalar
//! instruction is the same on one lane.

mod decode;
mod division;
mod float;
pub mod format;
mod integer;
pub mod operands;
mod words;

pub use decode::decode;
use smallvec::SmallVec;

use self::float::Floats;
use self::operands::{Column, Destination, Source};
use self::words::{WordCalculation, WordSpace};
use super::cross_lane;
use super::wave::{EXEC, M0, SCC, Sgpr, Wave};
use super::{Result, unsupported};
use crate::code::{Dpp, OutputScale};
use crate::gpu::Generation;
use crate::isa::{Condition, Operation, Type};

#[derive(Clone, Debug)]
pub struct Calculation {
    mnemonic: &'static str,
    operation: Operation,
    /// In the order of assembly, and then the accumulator and the implicit ones.
    sources: SmallVec<[Source; 4]>,
    is_reversed: bool,
    /// In the order in which the operation takes its sources.
    source_types: [Type; 3],
    result_type: Type,
    result: Option<Destination>,
    /// Where a carry or the outcome of a comparison goes.
    flag: Option<Flag>,
    writes_exec: bool,
    is_scalar: bool,
    is_float: bool,
    clamps: bool,
    scale: OutputScale,
    truth_table: u8,
    dpp: Option<Dpp>,
    /// As `Wave::indexed_operands`, for the moves that are always indexed.
    indexed_operands: u8,
    /// A quicker way to the same result, if it is the only calculation of its instruction.
    on_words: Option<WordCalculation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flag {
    Scc,
    Mask(Sgpr),
}

/// The bit of `indexed_operands` that stands for the result.
const RESULT: usize = 3;

/// Room to work in, and what a run's arithmetic shares.
pub struct Alu {
    sources: [Column; 4],
    results: [Column; 2],
    word_space: WordSpace,
    generation: Generation,
    approximation_ulps: i32,
    pub approximated: bool,
}

impl Alu {
    pub fn new(generation: Generation, approximation_ulps: i32) -> Alu {
        Alu {
            sources: [[0; 64]; 4],
            results: [[0; 64]; 2],
            word_space: WordSpace::default(),
            generation,
            approximation_ulps,
            approximated: false,
        }
    }

    #[inline]
    pub fn run(&mut self, wave: &mut Wave, calculations: &[Calculation]) -> Result<()> {
        if let [only] = calculations
            && only.indexed_operands | wave.indexed_operands == 0
        {
            if let Some(on_words) = &only.on_words {
                on_words.run(wave, &mut self.word_space);
                return Ok(());
            } else if only.is_scalar
                && !only.writes_exec
                && !matches!(only.flag, Some(Flag::Mask(_)))
            {
                return self.run_scalar(wave, only);
            }
        }
        self.run_in_columns(wave, calculations)
    }

    fn run_scalar(&mut self, wave: &mut Wave, calculation: &Calculation) -> Result<()> {
        for (source, column) in calculation.sources.iter().zip(&mut self.sources) {
            column[0] = source.read(wave, 0);
        }
        let flags = self.evaluate(wave, calculation, 1, 0)?;
        if let Some(result) = &calculation.result {
            result.write(wave, 0, self.results[0][0]);
        }
        if calculation.flag.is_some() {
            wave.scalars[SCC] = flags as u32 & 1;
        }
        Ok(())
    }

    /// All read before any writes.
    fn run_in_columns(&mut self, wave: &mut Wave, calculations: &[Calculation]) -> Result<()> {
        let mut outcomes = [(0, 0); 2];
        for (position, calculation) in calculations.iter().enumerate() {
            let lanes = self.read(wave, calculation);
            let flags = self.evaluate(wave, calculation, lanes, position)?;
            outcomes[position] = (lanes, flags & lanes);
        }
        for ((calculation, (lanes, flags)), column) in
            calculations.iter().zip(outcomes).zip(&self.results)
        {
            if let Some(result) = calculation.result {
                let result = result.moved(calculation.index(wave, RESULT, result.is_vector()));
                result.write_column(wave, lanes, column);
            }
            match calculation.flag {
                Some(Flag::Scc) => wave.scalars[SCC] = flags as u32,
                Some(Flag::Mask(register)) => wave.set_mask(register, flags),
                None => {}
            }
            if calculation.writes_exec {
                wave.set_mask(EXEC, flags);
            }
        }
        Ok(())
    }

    /// Gives the lanes that take part.
    fn read(&mut self, wave: &Wave, calculation: &Calculation) -> u64 {
        let mut lanes = if calculation.is_scalar {
            1
        } else {
            wave.exec()
        };
        let count = 64 - lanes.leading_zeros() as usize;
        let is_indexed = calculation.indexed_operands | wave.indexed_operands != 0;
        for (position, (source, column)) in calculation
            .sources
            .iter()
            .zip(&mut self.sources)
            .enumerate()
        {
            if is_indexed && position < RESULT {
                let source = source.moved(calculation.index(wave, position, source.is_vector()));
                source.read_column(wave, &mut column[..count]);
            } else {
                source.read_column(wave, &mut column[..count]);
            }
        }
        if let Some(dpp) = calculation.dpp {
            lanes =
                cross_lane::read_with_dpp(wave, dpp, &calculation.sources[0], &mut self.sources[0]);
        }
        lanes
    }

    /// Fills a column of results, and gives each lane's flag.
    #[inline]
    fn evaluate(
        &mut self,
        wave: &Wave,
        calculation: &Calculation,
        lanes: u64,
        position: usize,
    ) -> Result<u64> {
        match self.evaluate_if_modelled(wave, calculation, lanes, position) {
            Some(flags) => Ok(flags),
            None => unsupported(format!("`{}`", calculation.mnemonic)),
        }
    }

    #[inline]
    fn evaluate_if_modelled(
        &mut self,
        wave: &Wave,
        calculation: &Calculation,
        lanes: u64,
        position: usize,
    ) -> Option<u64> {
        static ZEROS: Column = [0; 64];
        let column = |index| {
            if index < calculation.sources.len() {
                &self.sources[index]
            } else {
                &ZEROS
            }
        };
        let mut sources = [column(0), column(1), column(2), column(3)];
        if calculation.is_reversed {
            sources.swap(0, 1);
        }
        let results = &mut self.results[position];
        if !calculation.is_float {
            let count = 64 - lanes.leading_zeros() as usize;
            return integer::evaluate(calculation, sources, &mut results[..count]);
        }
        let mut floats = Floats::new(
            calculation,
            wave.mode,
            self.generation,
            self.approximation_ulps,
        )?;
        let flags = floats.evaluate(sources, lanes, results);
        self.approximated |= floats.approximated;
        flags
    }
}

impl Calculation {
    /// What is added to the number of an operand's register.
    fn index(&self, wave: &Wave, operand: usize, is_vector: bool) -> usize {
        if self.indexed_operands >> operand & 1 == 1 {
            wave.scalars[M0] as usize
        } else if is_vector && wave.indexed_operands >> operand & 1 == 1 {
            wave.scalars[M0] as usize & 0xff
        } else {
            0
        }
    }
}

/// Whether a condition holds for operands that are less, equal, greater and unordered.
fn truths(condition: Condition) -> [bool; 4] {
    // The conditions are in the order of their encodings, which have one bit for each case.
    [0, 1, 2, 3].map(|case| condition as u8 >> case & 1 == 1)
}
