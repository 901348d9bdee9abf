//! Interpolation of a pixel shader's 32-bit attributes, whose coefficients are made up.

use super::alu::operands::{Field, Source};
use super::wave::{M0, Register, Vgpr, Wave};
use super::{Result, unsupported};
use crate::code::{Control, Flags, Instruction, OutputScale, Role};
use crate::isa::{Class, Effects, Operation};
use crate::run::launch::{Coefficient, lanes_in};

/// The coefficient that a parameter load gives to each of the first lanes of a quad.
const IN_QUAD: [Coefficient; 3] = [Coefficient::P0, Coefficient::P10, Coefficient::P20];

#[derive(Clone, Debug)]
pub struct Interpolation {
    work: Work,
    result: Vgpr,
    attribute: (u8, u8),
}

#[derive(Clone, Debug)]
enum Work {
    LoadIntoQuads,
    Move(Coefficient),
    MultiplyAdd([Term; 3]),
}

#[derive(Clone, Copy, Debug)]
enum Term {
    Own(Source),
    /// From this lane of the quad, active or not.
    OfQuad(Source, usize),
    Coefficient(Coefficient),
}

impl Interpolation {
    pub fn decode(instruction: &Instruction) -> Result<Interpolation> {
        let Instruction {
            opcode, modifiers, ..
        } = instruction;
        let refuse = || unsupported(format!("`{}`", opcode.mnemonic));
        let source = |role| match instruction.operand(role) {
            Some(operand) => Source::new(
                operand,
                Field {
                    first_bit: 0,
                    bits: 32,
                },
                opcode.slots()[0].ty,
            ),
            None => unsupported(format!("`{}`", opcode.mnemonic)),
        };
        let attribute = match instruction.control {
            Control::Attribute { index, channel } => Some((index, channel)),
            _ => None,
        };
        let [first, second, third] = [0, 1, 2].map(Role::Source);
        // The forms for 16-bit attributes have neither of these.
        let is_wide = opcode.has(Effects::FIRST_STEP | Effects::SECOND_STEP);
        let work = match (opcode.operation, attribute) {
            _ if modifiers.has(Flags::CLAMP) || modifiers.output_scale != OutputScale::One => {
                return refuse();
            }
            (_, Some(_)) if instruction.class == Class::ParameterLoad => Work::LoadIntoQuads,
            (Operation::InterpolateMove, Some(_)) => {
                match instruction.constant().and_then(Coefficient::numbered) {
                    Some(which) => Work::Move(which),
                    None => return refuse(),
                }
            }
            _ if !is_wide => return refuse(),
            (Operation::InterpolateFirst, Some(_)) => Work::MultiplyAdd([
                Term::Coefficient(Coefficient::P10),
                Term::Own(source(first)?),
                Term::Coefficient(Coefficient::P0),
            ]),
            (Operation::InterpolateSecond, Some(_)) => Work::MultiplyAdd([
                Term::Coefficient(Coefficient::P20),
                Term::Own(source(first)?),
                Term::Own(source(Role::Result)?),
            ]),
            _ if opcode.has(Effects::FIRST_STEP) => Work::MultiplyAdd([
                Term::OfQuad(source(first)?, 1),
                Term::Own(source(second)?),
                Term::OfQuad(source(third)?, 0),
            ]),
            _ => Work::MultiplyAdd([
                Term::OfQuad(source(first)?, 2),
                Term::Own(source(second)?),
                Term::Own(source(third)?),
            ]),
        };
        Ok(Interpolation {
            work,
            result: Register::written_by(instruction, Role::Result)?.vector()?,
            attribute: attribute.unwrap_or_default(),
        })
    }

    pub fn run(&self, wave: &mut Wave) {
        let coefficient =
            |which: Coefficient| which.of(wave.scalars[M0], self.attribute.0, self.attribute.1);
        let mut results = *wave.lanes(self.result);
        for lane in lanes_in(wave.exec()) {
            let quad = lane & !3;
            let value = |term: Term| {
                f32::from_bits(match term {
                    Term::Own(source) => source.read(wave, lane) as u32,
                    Term::OfQuad(source, member) => source.read(wave, quad + member) as u32,
                    Term::Coefficient(which) => coefficient(which),
                })
            };
            match self.work {
                Work::LoadIntoQuads => {
                    results[quad..quad + 3].copy_from_slice(&IN_QUAD.map(coefficient))
                }
                Work::Move(which) => results[lane] = coefficient(which),
                Work::MultiplyAdd([a, b, c]) => {
                    results[lane] = value(a).mul_add(value(b), value(c)).to_bits()
                }
            }
        }
        *wave.lanes_mut(self.result) = results;
    }
}
