//! What the IR asks for: the samples of each of its values.
//!
//! Control flow is not followed. A PHI takes its samples in turn from its forward edges, and what is
//! not modelled takes arbitrary ones.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::reverse_post_order;
use super::words::{SAMPLE_COUNT, Word, Words, input_sample, lanes_below, memory_word};
use crate::ir::{Binary, Operation, SelectionInput, Value, ValueId};
use crate::verify::lanes::{low_bits, noise, sign_extend};

pub type Element = [u64; SAMPLE_COUNT];

#[derive(Clone, Default)]
pub struct Sampled {
    /// Each zero-extended.
    pub elements: SmallVec<[Element; 1]>,
    /// As registers hold it.
    pub words: SmallVec<[Word; 2]>,
    /// It comes, by modelled operations alone, from inputs that the machine code's can be tied to.
    pub is_exact: bool,
    pub is_undefined: bool,
}

/// The samples of a work-item's or a work-group's number.
pub fn id_element(key: &str, bits: u32) -> Element {
    std::array::from_fn(|sample| input_sample(FxBuildHasher.hash_one(key), sample) & low_bits(bits))
}

pub fn sample_all(input: &SelectionInput, words: &mut Words) -> Vec<Sampled> {
    let successors: Vec<_> = input
        .blocks
        .iter()
        .map(|block| &block.successors[..])
        .collect();
    let mut is_done = vec![false; input.blocks.len()];
    let mut sampler = Sampler {
        input,
        sampled: vec![Sampled::default(); input.values.len()],
        turns: FxHashMap::default(),
    };
    let mut is_placed = vec![false; input.values.len()];
    input
        .blocks
        .iter()
        .flat_map(|block| &block.values)
        .for_each(|id| is_placed[*id] = true);
    (0..input.values.len())
        .filter(|id| !is_placed[*id])
        .for_each(|id| sampler.sample(id, &is_done, words));
    for block in reverse_post_order(&successors) {
        sampler.turns.clear();
        input.blocks[block]
            .values
            .iter()
            .for_each(|id| sampler.sample(*id, &is_done, words));
        is_done[block] = true;
    }
    sampler.sampled
}

struct Sampler<'a> {
    input: &'a SelectionInput,
    sampled: Vec<Sampled>,
    /// How many volatile loads of this block went through each pointer.
    turns: FxHashMap<ValueId, u64>,
}

type Elements = SmallVec<[Element; 1]>;

fn build(len: usize, value: impl Fn(usize, usize) -> u64) -> Elements {
    (0..len)
        .map(|index| std::array::from_fn(|sample| value(index, sample)))
        .collect()
}

impl Sampler<'_> {
    fn sample(&mut self, id: ValueId, is_done: &[bool], words: &mut Words) {
        let value = &self.input.values[id];
        let is_sampled = |operand: &ValueId| !self.sampled[*operand].elements.is_empty();
        let mut is_undefined = value.operation == Operation::Undefined;
        let modelled = match &value.operation {
            _ if value.ty.len == 0 => return,
            Operation::Phi(blocks) => {
                let mut incoming: Vec<_> = blocks
                    .iter()
                    .zip(&value.operands)
                    .filter(|(block, _)| is_done[**block])
                    .collect();
                incoming.sort_unstable();
                incoming.dedup();
                let incoming: Vec<_> = incoming
                    .iter()
                    .map(|(_, id)| &self.sampled[**id])
                    .filter(|from| !from.is_undefined)
                    .collect();
                is_undefined = incoming.is_empty();
                let merged = |index: usize, sample: usize| {
                    incoming[sample % incoming.len()]
                        .elements
                        .get(index)
                        .map_or(0, |element: &Element| element[sample])
                };
                (!is_undefined).then(|| {
                    (
                        build(value.ty.len, merged),
                        incoming.iter().all(|from| from.is_exact),
                    )
                })
            }
            Operation::Load {
                is_volatile,
                has_range: false,
                ..
            } => self.load(value, *is_volatile).map(|loaded| (loaded, true)),
            _ if value.operands.iter().all(is_sampled) => self.compute(id, value),
            _ => None,
        };
        let (mut elements, is_exact) = modelled.unwrap_or_else(|| (arbitrary(id, value), false));
        elements
            .iter_mut()
            .flatten()
            .for_each(|sample| *sample &= low_bits(value.ty.bits));
        let word_count = (value.ty.bits as usize * value.ty.len).div_ceil(32);
        let words = (0..word_count)
            .map(|word| {
                words
                    .build(|sample| bits_at(&elements, value.ty.bits, word * 32, 32, sample) as u32)
            })
            .collect();
        self.sampled[id] = Sampled {
            elements,
            words,
            is_exact,
            is_undefined,
        };
    }

    fn load(&mut self, load: &Value, is_volatile: bool) -> Option<Elements> {
        let pointer = *load.operands.first()?;
        let turn = self.turns.entry(pointer).or_default();
        *turn += u64::from(is_volatile);
        let (turn, size) = (
            if is_volatile { *turn } else { 0 },
            u64::from(load.ty.bits / 8),
        );
        let address = self.sampled[pointer]
            .elements
            .first()
            .filter(|_| !self.sampled[pointer].is_undefined && load.ty.bits.is_multiple_of(8))?;
        Some(build(load.ty.len, |index, sample| {
            let word = |offset| {
                u64::from(memory_word(
                    address[sample].wrapping_add(index as u64 * size + offset),
                    turn,
                    sample,
                ))
            };
            word(0) | if size > 4 { word(4) << 32 } else { 0 }
        }))
    }

    /// The elements, and whether they are exact.
    fn compute(&self, id: ValueId, value: &Value) -> Option<(Elements, bool)> {
        let operand = |position: usize| &self.sampled[value.operands[position]].elements;
        // A scalar condition stands for every element.
        let at = |position, index: usize, sample: usize| {
            operand(position)[index % operand(position).len()][sample]
        };
        let first_bits = value
            .operands
            .first()
            .map_or(0, |first| self.input.values[*first].ty.bits);
        let (bits, len) = (value.ty.bits, value.ty.len);
        let mut is_exact = value
            .operands
            .iter()
            .all(|operand| self.sampled[*operand].is_exact);
        let elements = match &value.operation {
            Operation::Constant(elements) => build(len, |index, _| elements[index]),
            Operation::Symbol => return Some((build(len, |_, _| 0), false)),
            Operation::Argument { .. } => arbitrary(id, value),
            Operation::DispatchData => build(len, |_, sample| noise(id as u64, sample as u64) << 8),
            Operation::Id { key, bits } => build(len, |_, sample| id_element(key, *bits)[sample]),
            Operation::Binary(binary) => {
                // Where the promise of `disjoint` fails, the IR asks for nothing.
                let overlaps = |(a, b): (&u64, &u64)| a & b != 0;
                is_exact &= *binary != Binary::DisjointOr
                    || !operand(0)
                        .iter()
                        .flatten()
                        .zip(operand(1).iter().flatten())
                        .any(overlaps);
                build(len, |index, sample| {
                    apply(*binary, at(0, index, sample), at(1, index, sample), bits)
                })
            }
            Operation::Compare {
                holds_if,
                is_signed,
            } => build(len, |index, sample| {
                let [a, b] = [0, 1].map(|position| at(position, index, sample));
                let order = if *is_signed {
                    sign_extend(a, first_bits).cmp(&sign_extend(b, first_bits))
                } else {
                    a.cmp(&b)
                };
                holds_if[(order as i8 + 1) as usize].into()
            }),
            Operation::Funnel { to_left } => build(len, |index, sample| {
                let [high, low, amount] =
                    [0, 1, 2].map(|position| u128::from(at(position, index, sample)));
                let amount = (amount % u128::from(bits)) as u32;
                ((high << bits | low) >> if *to_left { bits - amount } else { amount }) as u64
            }),
            Operation::SwapBytes => build(len, |index, sample| {
                at(0, index, sample).swap_bytes() >> (64 - bits)
            }),
            Operation::CountLanes { in_lower_half } => build(1, |_, sample| {
                let mask = if *in_lower_half {
                    at(0, 0, sample) as u32
                } else {
                    0
                };
                u64::from(lanes_below(mask, sample)) + at(1, 0, sample)
            }),
            Operation::Select => build(len, |index, sample| {
                at(if at(0, index, sample) != 0 { 1 } else { 2 }, index, sample)
            }),
            Operation::Resize { is_signed: false } => operand(0).clone(),
            Operation::Resize { is_signed: true } => build(len, |index, sample| {
                sign_extend(at(0, index, sample), first_bits).cast_unsigned()
            }),
            Operation::Reinterpret => build(len, |index, sample| {
                bits_at(operand(0), first_bits, index * bits as usize, bits, sample)
            }),
            Operation::Extract => build(1, |_, sample| at(0, at(1, 0, sample) as usize, sample)),
            Operation::Insert | Operation::Shuffle(_) => {
                // Vectors are built up from undefined ones, whose elements then go unread.
                let is_sound = |operand: &ValueId| {
                    self.sampled[*operand].is_exact || self.sampled[*operand].is_undefined
                };
                is_exact = value.operands.iter().all(is_sound);
                build(len, |index, sample| match &value.operation {
                    Operation::Shuffle(mask) => {
                        mask[index].map_or(0, |from| at(from / operand(0).len(), from, sample))
                    }
                    _ => at(
                        usize::from(at(2, 0, sample) as usize % len == index),
                        index,
                        sample,
                    ),
                })
            }
            Operation::Opaque
            | Operation::Undefined
            | Operation::Load { .. }
            | Operation::Phi(_) => {
                return None;
            }
        };
        Some((elements, is_exact))
    }
}

fn arbitrary(id: ValueId, value: &Value) -> Elements {
    // Small pointers would be equal too often.
    let draw = if value.is_address {
        |seed, sample| noise(seed, sample as u64)
    } else {
        input_sample
    };
    build(value.ty.len, |index, sample| {
        draw(noise(id as u64, index as u64), sample)
    })
}

/// `count` bits from `start` of the elements laid end to end.
fn bits_at(
    elements: &[Element],
    element_bits: u32,
    start: usize,
    count: u32,
    sample: usize,
) -> u64 {
    let width = element_bits as usize;
    let (first, skipped) = (start / width, start % width);
    let covering = elements
        .iter()
        .skip(first)
        .take((skipped + count as usize).div_ceil(width));
    let joined = covering.rev().fold(0u128, |joined, element| {
        joined << width | u128::from(element[sample])
    });
    (joined >> skipped) as u64 & low_bits(count)
}

/// A shift by too much is poison, and may do as the hardware does.
fn apply(binary: Binary, a: u64, b: u64, bits: u32) -> u64 {
    let (amount, signed) = (b % u64::from(bits), |value| sign_extend(value, bits));
    match binary {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::And => a & b,
        Binary::Or | Binary::DisjointOr => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << amount,
        Binary::LShr => a >> amount,
        Binary::AShr => (signed(a) >> amount).cast_unsigned(),
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMin => signed(a).min(signed(b)).cast_unsigned(),
        Binary::SMax => signed(a).max(signed(b)).cast_unsigned(),
    }
}
