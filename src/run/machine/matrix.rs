//! MFMA and WMMA. Their rounding is not fully documented: sums are taken in an `f64` and rounded
//! once, which is right whenever the result is exact.

use super::alu::format::Format;
use super::alu::operands::Source;
use super::wave::{Register, Vgpr, Wave};
use super::{Result, Target, ones, unsupported};
use crate::code::{Field, Flags, Instruction, Role};
use crate::gpu::Generation;
use crate::isa::{Element, Operation, Place, Shape, Type};

#[derive(Clone, Debug)]
pub struct Product {
    shape: Shape,
    factors: [Factor; 2],
    addend: Source,
    result: Vgpr,
    is_float: bool,
    /// How many elements of a row of A, or a column of B, one lane holds.
    run: usize,
    /// How many neighbouring rows of the result lie in one lane.
    rows_together: usize,
}

#[derive(Clone, Debug)]
struct Factor {
    first: Source,
    ty: Type,
    has_ocp_floats: bool,
}

impl Factor {
    fn get(&self, wave: &Wave, lane: usize, index: usize) -> f64 {
        let bits = usize::from(self.ty.bits);
        let word = self.first.moved(index * bits / 32).read(wave, lane);
        let element = word >> (index * bits % 32) & ones(bits as u32);
        match (Format::of(self.ty), self.ty.element) {
            (Some(format), _) => format.value(element),
            (None, Element::Float) => self.small_float(element, 3),
            (None, Element::BrainFloat) => self.small_float(element, 2),
            (None, Element::Signed) => ((element << (64 - bits)) as i64 >> (64 - bits)) as f64,
            (None, _) => element as f64,
        }
    }

    /// An 8-bit float. Its infinities and NaNs are read as large numbers, since no result that
    /// comes of them is compared.
    fn small_float(&self, byte: u64, fraction_bits: i32) -> f64 {
        let bias = (1 << (6 - fraction_bits)) - i32::from(self.has_ocp_floats);
        let (exponent, fraction) = (
            (byte as i32 & 0x7f) >> fraction_bits,
            byte & ones(fraction_bits as u32),
        );
        let significand = fraction | u64::from(exponent > 0) << fraction_bits;
        let magnitude = significand as f64 * 2f64.powi(exponent.max(1) - bias - fraction_bits);
        if byte < 0x80 { magnitude } else { -magnitude }
    }
}

impl Product {
    pub fn decode(instruction: &Instruction, shape: Shape, target: &Target) -> Result<Product> {
        let Instruction {
            opcode, modifiers, ..
        } = instruction;
        let types: Vec<Type> = opcode
            .slots()
            .iter()
            .filter(|slot| slot.place == Place::Source)
            .map(|slot| slot.ty)
            .collect();
        let is_negated = |index: u8| {
            instruction
                .operand(Role::Source(index))
                .is_some_and(|source| source.neg)
        };
        let is_mfma = matches!(opcode.operation, Operation::Mfma(_));
        let is_gfx11 = target.generation() == Generation::Gfx11;
        let has_modifiers = [Field::Cbsz, Field::Abid, Field::Blgp]
            .iter()
            .any(|field| modifiers.field(*field) != 0)
            || modifiers.neg_hi != 0
            || modifiers.has(Flags::CLAMP)
            || (0..3).any(|index| {
                is_negated(index) && types[usize::from(index)].element != Element::EitherSign
            });
        let has_plain_types = types.len() == 3
            && types[0].element != Element::Bits
            && types[2].bits == 32
            && opcode.slots()[0].ty.bits == 32;
        if has_modifiers
            || !has_plain_types
            || shape.m != shape.n
            || !is_mfma && !is_gfx11 && target.wave_size() == 64
        {
            return unsupported(format!("`{}`", opcode.mnemonic));
        }
        let factor = |index: u8| {
            let mut ty = types[usize::from(index)];
            if ty.element == Element::EitherSign && is_negated(index) {
                ty.element = Element::Signed;
            }
            Ok(Factor {
                first: Source::of_role(instruction, Role::Source(index), 32)?,
                ty,
                has_ocp_floats: target.has_ocp_floats(),
            })
        };
        let lanes_for_a_row =
            target.wave_size() as usize / (usize::from(shape.m) * usize::from(shape.blocks));
        Ok(Product {
            shape,
            factors: [factor(0)?, factor(1)?],
            addend: Source::of_role(instruction, Role::Source(2), 32)?,
            result: Register::written_by(instruction, Role::Result)?.vector()?,
            is_float: types[2].is_float(),
            // On gfx11 each lane has a whole row, and the lanes from 16 on repeat the first.
            run: if is_gfx11 {
                shape.k.into()
            } else {
                usize::from(shape.k) / lanes_for_a_row
            },
            rows_together: if is_mfma {
                4
            } else if is_gfx11 {
                1
            } else {
                8
            },
        })
    }

    pub fn run(&self, wave: &mut Wave) {
        let [size, depth, blocks] =
            [self.shape.m, self.shape.k, self.shape.blocks].map(usize::from);
        // The rows of A and the columns of B, for all blocks in turn.
        let lines = size * blocks;
        let [a, b] = self.factors.each_ref().map(|factor| {
            let mut elements = Vec::with_capacity(lines * depth);
            for line in 0..lines {
                elements.extend(
                    (0..depth)
                        .map(|k| factor.get(wave, line + lines * (k / self.run), k % self.run)),
                );
            }
            elements
        });
        let (exec, groups) = (wave.exec(), wave.size as usize / size);
        let mut results = vec![[0; 64]; lines / groups];
        for (line, row) in a.chunks(depth).enumerate() {
            let turn = line / self.rows_together;
            let register = turn / groups * self.rows_together + line % self.rows_together;
            let addends = self.addend.moved(register);
            for (column, factors) in b
                .chunks(depth)
                .skip(line / size * size)
                .take(size)
                .enumerate()
            {
                let lane = turn % groups * size + column;
                let products: f64 = row.iter().zip(factors).map(|(a, b)| a * b).sum();
                let addend = addends.read(wave, lane);
                results[register][lane] = if self.is_float {
                    Format::Single.nearest(products + Format::Single.value(addend)) as u32
                } else {
                    (addend as u32).wrapping_add(products as i64 as u32)
                };
            }
        }
        for (register, values) in results.iter().enumerate() {
            let lanes = wave.lanes_mut(self.result.plus(register));
            for lane in crate::run::launch::lanes_in(exec) {
                lanes[lane] = values[lane];
            }
        }
    }
}
