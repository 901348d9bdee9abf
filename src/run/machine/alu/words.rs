//! A short cut for the commonest vector instructions, whose operands are whole 32-bit integers.
//!
//! It keeps lanes at their own width, so that the host does several in one instruction.

use super::operands::Word;
use super::{Calculation, Flag, truths};
use crate::isa::{Element, Operation};
use crate::run::launch::lanes_in;
use crate::run::machine::ones;
use crate::run::machine::wave::{Lanes, Register, Sgpr, Vgpr, Wave};

/// Fills the results from the sources, in so many lanes.
type Kernel = fn(&mut Lanes, [&Lanes; 3], usize);

#[derive(Clone, Debug)]
pub struct WordCalculation {
    kernel: Kernel,
    /// Those that the operation takes, in its order.
    sources: [Input; 3],
    result: Outcome,
}

#[derive(Clone, Debug)]
enum Input {
    Vector(Vgpr),
    Constant(Box<Lanes>),
    /// `None` if the operation takes nothing here.
    Spread(Option<Scalar>),
}

#[derive(Clone, Copy, Debug)]
enum Scalar {
    Word(Sgpr),
    Mask(Sgpr),
}

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Words(Vgpr),
    /// The kernel gives 0 or 1 in each lane.
    Mask(Sgpr),
}

/// Room for scalar sources, spread over the lanes, and for the result.
pub struct WordSpace {
    spread: [Lanes; 3],
    result: Lanes,
}

impl Default for WordSpace {
    fn default() -> Self {
        WordSpace {
            spread: [[0; 64]; 3],
            result: [0; 64],
        }
    }
}

#[inline(always)]
fn each(
    results: &mut Lanes,
    [a, b, c]: [&Lanes; 3],
    count: usize,
    operation: impl Fn(u32, u32, u32) -> u32,
) {
    for (((result, a), b), c) in results[..count].iter_mut().zip(a).zip(b).zip(c) {
        *result = operation(*a, *b, *c);
    }
}

/// `is_scalar` tells which sources are the same in all lanes. Not every host can shift each lane
/// by an amount of its own, so only scalar amounts are taken.
fn kernel(calculation: &Calculation, is_scalar: [bool; 3]) -> Option<Kernel> {
    macro_rules! lanewise {
        ($operation:expr) => {
            |results, sources, count| each(results, sources, count, $operation)
        };
    }
    macro_rules! by_amount {
        ($position:literal, $operation:expr) => {
            |results, sources, count| {
                let (amount, operation): (u32, fn(u32, u32, u32, u32) -> u32) =
                    (sources[$position][0] & 31, $operation);
                each(results, sources, count, |a, b, c| {
                    operation(a, b, c, amount)
                })
            }
        };
    }
    let is_signed = calculation.source_types[0].element == Element::Signed;
    Some(match calculation.operation {
        _ if calculation
            .source_types
            .iter()
            .any(|ty| ty.bits != 32 && ty.element != Element::Mask) =>
        {
            return None;
        }
        Operation::Compare(condition) => match (&truths(condition)[..3], is_signed) {
            ([false, true, false], _) => lanewise!(|a, b, _| (a == b).into()),
            ([true, false, true], _) => lanewise!(|a, b, _| (a != b).into()),
            ([true, false, false], false) => lanewise!(|a, b, _| (a < b).into()),
            ([false, false, true], false) => lanewise!(|a, b, _| (a > b).into()),
            ([true, false, false], true) => lanewise!(|a, b, _| ((a as i32) < b as i32).into()),
            ([false, false, true], true) => lanewise!(|a, b, _| (a as i32 > b as i32).into()),
            _ => return None,
        },
        Operation::Select => lanewise!(|a, b, c| if c != 0 { a } else { b }),
        Operation::Move => lanewise!(|a, _, _| a),
        Operation::Not => lanewise!(|a, _, _| !a),
        Operation::Add => lanewise!(|a, b, _| a.wrapping_add(b)),
        Operation::Subtract => lanewise!(|a, b, _| a.wrapping_sub(b)),
        Operation::Multiply => lanewise!(|a, b, _| a.wrapping_mul(b)),
        Operation::Add3 => lanewise!(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        Operation::XorAdd => lanewise!(|a, b, c| (a ^ b).wrapping_add(c)),
        Operation::And => lanewise!(|a, b, _| a & b),
        Operation::Or => lanewise!(|a, b, _| a | b),
        Operation::Xor => lanewise!(|a, b, _| a ^ b),
        Operation::AndOr => lanewise!(|a, b, c| a & b | c),
        Operation::Or3 => lanewise!(|a, b, c| a | b | c),
        Operation::Xor3 => lanewise!(|a, b, c| a ^ b ^ c),
        Operation::AddShift if is_scalar[2] => by_amount!(2, |a, b, _, n| a.wrapping_add(b) << n),
        Operation::AlignBits if is_scalar[2] => {
            by_amount!(2, |a, b, _, n| a << 1 << (31 - n) | b >> n)
        }
        _ if !is_scalar[1] => return None,
        Operation::ShiftLeft => by_amount!(1, |a, _, _, n| a << n),
        Operation::ShiftRight if is_signed => by_amount!(1, |a, _, _, n| (a as i32 >> n) as u32),
        Operation::ShiftRight => by_amount!(1, |a, _, _, n| a >> n),
        Operation::ShiftAdd => by_amount!(1, |a, _, c, n| (a << n).wrapping_add(c)),
        Operation::ShiftOr => by_amount!(1, |a, _, c, n| a << n | c),
        _ => return None,
    })
}

/// Makes each lane zero unless its bit is set.
fn spread_mask(mask: u64, lanes: &mut Lanes) {
    for (half, bits) in lanes
        .as_chunks_mut::<32>()
        .0
        .iter_mut()
        .zip([mask, mask >> 32])
    {
        for (lane, bit) in half.iter_mut().zip(BITS) {
            *lane = bits as u32 & bit;
        }
    }
}

/// The lanes whose lowest bit is set.
fn gather_mask(lanes: &Lanes) -> u64 {
    let of_half = |half: &[u32]| {
        let bits = half
            .iter()
            .zip(BITS)
            .map(|(lane, bit)| (lane & 1).wrapping_neg() & bit);
        u64::from(bits.fold(0, |mask, bit| mask | bit))
    };
    of_half(&lanes[..32]) | of_half(&lanes[32..]) << 32
}

/// Each lane's bit in its half of a mask. The host can use a table for several lanes at once.
const BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

impl Input {
    fn of(word: Option<Word>) -> Input {
        match word {
            None => Input::Spread(None),
            Some(Word::Register(Register::Vector(register))) => Input::Vector(register),
            Some(Word::Register(Register::Scalar(register))) => {
                Input::Spread(Some(Scalar::Word(register)))
            }
            Some(Word::Mask(register)) => Input::Spread(Some(Scalar::Mask(register))),
            Some(Word::Constant(value)) => Input::Constant(Box::new([value; 64])),
        }
    }

    #[inline(always)]
    fn lanes<'a>(&'a self, wave: &'a Wave, room: &'a mut Lanes) -> &'a Lanes {
        match self {
            Input::Vector(register) => wave.lanes(*register),
            Input::Constant(lanes) => lanes,
            Input::Spread(scalar) => {
                match *scalar {
                    Some(Scalar::Word(register)) => room.fill(wave.scalars[register]),
                    Some(Scalar::Mask(register)) => spread_mask(wave.mask(register), room),
                    None => {}
                }
                room
            }
        }
    }
}

impl WordCalculation {
    /// `None` if the calculation needs the general way.
    pub fn of(calculation: &Calculation) -> Option<WordCalculation> {
        let is_plain = !calculation.is_scalar
            && !calculation.is_float
            && !calculation.clamps
            && !calculation.writes_exec
            && calculation.dpp.is_none()
            && calculation.indexed_operands == 0
            && calculation.sources.len() <= 3;
        if !is_plain {
            return None;
        }
        let mut sources = [None; 3];
        for (word, source) in sources.iter_mut().zip(&calculation.sources) {
            *word = Some(source.as_word()?);
        }
        if calculation.is_reversed {
            sources.swap(0, 1);
        }
        let is_scalar =
            sources.map(|word| !matches!(word, Some(Word::Register(Register::Vector(_)))));
        Some(WordCalculation {
            kernel: kernel(calculation, is_scalar)?,
            sources: sources.map(Input::of),
            result: match (calculation.result, calculation.flag, calculation.operation) {
                (Some(result), None, _) => Outcome::Words(result.as_whole_vgpr()?),
                (None, Some(Flag::Mask(register)), Operation::Compare(_)) => {
                    Outcome::Mask(register)
                }
                _ => return None,
            },
        })
    }

    #[inline]
    pub fn run(&self, wave: &mut Wave, space: &mut WordSpace) {
        let exec = wave.exec();
        let count = 64 - exec.leading_zeros() as usize;
        let ([a, b, c], [for_a, for_b, for_c]) = (&self.sources, &mut space.spread);
        let sources = [
            a.lanes(wave, for_a),
            b.lanes(wave, for_b),
            c.lanes(wave, for_c),
        ];
        (self.kernel)(&mut space.result, sources, count);
        let register = match self.result {
            Outcome::Words(register) => wave.lanes_mut(register),
            Outcome::Mask(register) => {
                return wave.set_mask(register, gather_mask(&space.result) & exec);
            }
        };
        if exec == u64::MAX {
            *register = space.result;
        } else if exec == ones(count as u32) {
            register[..count].copy_from_slice(&space.result[..count]);
        } else {
            for lane in lanes_in(exec) {
                register[lane] = space.result[lane];
            }
        }
    }
}
