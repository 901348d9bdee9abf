//! A memory instruction to a transfer.

use super::addressing::Addressing;
use super::{Direction, Transfer};
use crate::code::{self, Flags, Instruction, Rest, Role};
use crate::gpu::{Generation, Half};
use crate::isa::{Atomic, Class, Effects, Element, Operation, Place, Type, Unit};
use crate::run::machine::alu::operands::{Destination, Field, Source};
use crate::run::machine::wave::Register;
use crate::run::machine::{Result, unsupported};

fn refuse<T>(instruction: &Instruction) -> Result<T> {
    unsupported(format!("`{}`", instruction.opcode.mnemonic))
}

/// The type of what a lane moves, or of each of a pair.
fn moved_type(instruction: &Instruction) -> Result<Type> {
    let mut slots = instruction.opcode.slots().iter();
    let slot = slots.find(|slot| slot.is_result() || slot.place == Place::Data);
    match (instruction.opcode.operation, slot) {
        // An image's mask counts the words, which for a compare-and-swap are those of both operands.
        (operation, Some(slot)) if matches!(instruction.class, Class::Memory(Unit::Image, _)) => {
            let words = (instruction.modifiers.field(code::Field::Dmask) & 15).count_ones() as u16;
            match operation {
                Operation::Atomic(_) if slot.ty.is_float() || words == 0 => refuse(instruction),
                Operation::Atomic(Atomic::CompareSwap) => Ok(Type {
                    bits: 16 * words.max(2),
                    ..slot.ty
                }),
                Operation::Atomic(_) => Ok(Type {
                    bits: 32 * words.min(2),
                    ..slot.ty
                }),
                _ => Ok(Type {
                    count: words as u8,
                    ..slot.ty
                }),
            }
        }
        (Operation::LoadToLds(ty), _) => Ok(ty),
        (Operation::CopyToLds(bits), _) => Ok(Type {
            bits: bits.into(),
            ..Type::WORD
        }),
        (Operation::LoadPair, Some(slot)) => Ok(Type {
            count: 1,
            ..slot.ty
        }),
        (_, Some(slot)) => Ok(slot.ty),
        (_, None) => refuse(instruction),
    }
}

/// The first register of an operand, and the half of it that is meant.
fn register(instruction: &Instruction, role: Role) -> Option<(Register, Option<Half>)> {
    let span = instruction.operand(role)?.span()?;
    Some((
        Register::first_of(span),
        if span.is_vector() {
            span.range().half
        } else {
            None
        },
    ))
}

fn direction(instruction: &Instruction, ty: Type) -> Result<Direction> {
    let opcode = instruction.opcode;
    let words = ty.total_bits().div_ceil(32) as usize;
    let data =
        |index| register(instruction, Role::Data(index)).map_or_else(|| refuse(instruction), Ok);
    let result = register(instruction, Role::Result);
    // The resources that trials invent have a format that converts nothing.
    let is_plain_format = ty.bits == 32;
    Ok(match opcode.operation {
        Operation::LoadFormatted | Operation::StoreFormatted if !is_plain_format => {
            return refuse(instruction);
        }
        Operation::LoadToLds(_) | Operation::Load
            if result.is_none() && words == ty.bits as usize / 32 =>
        {
            Direction::ToLds(None)
        }
        Operation::CopyToLds(_) => {
            Direction::ToLds(Some(Source::of_role(instruction, Role::LdsAddress, 32)?))
        }
        Operation::Load | Operation::LoadPair | Operation::LoadFormatted => match result {
            Some((register, half)) if ty.total_bits() < 32 => {
                let first_bit = if half == Some(Half::High) { 16 } else { 0 };
                let field = Field {
                    first_bit,
                    bits: if half.is_some() { 16 } else { 32 },
                };
                Direction::LoadNarrow(
                    Destination::new(register, field, Rest::Kept),
                    ty.element == Element::Signed,
                )
            }
            Some((register, _)) => Direction::Load(register),
            None => return refuse(instruction),
        },
        Operation::LoadTransposed(16)
            if ty.bits == 64
                && opcode.class == Class::Memory(Unit::Lds, crate::isa::Action::Load) =>
        {
            Direction::LoadTransposed(Register::written_by(instruction, Role::Result)?.vector()?)
        }
        Operation::LoadBlock => {
            Direction::LoadBlock(Register::written_by(instruction, Role::Result)?)
        }
        Operation::StoreBlock => Direction::StoreBlock(data(0)?.0),
        Operation::Store | Operation::StoreFormatted => {
            let (first, half) = data(0)?;
            Direction::Store([first; 2], if half == Some(Half::High) { 2 } else { 0 })
        }
        Operation::StorePair => Direction::Store([data(0)?.0, data(1)?.0], 0),
        Operation::Atomic(atomic) => {
            let first = data(0)?.0;
            let mut operands = [
                first,
                register(instruction, Role::Data(1))
                    .map_or(first.plus(words), |(second, _)| second),
            ];
            if opcode.has(Effects::REVERSED) {
                operands.reverse();
            }
            Direction::Atomic {
                atomic,
                ty,
                operands,
                result: result.map(|(register, _)| register),
            }
        }
        _ => return refuse(instruction),
    })
}

impl Transfer {
    pub fn decode(instruction: &Instruction, generation: Generation) -> Result<Transfer> {
        let Instruction {
            opcode,
            modifiers,
            class,
            ..
        } = instruction;
        if modifiers.has(Flags::INCOMPLETE | Flags::TFE | Flags::GDS) {
            return refuse(instruction);
        }
        let ty = moved_type(instruction)?;
        let size = ty.total_bits() as usize / 8;
        let is_scalar = matches!(class, Class::Memory(Unit::Scalar, _));
        let is_pair = matches!(opcode.operation, Operation::LoadPair | Operation::StorePair);
        let stride = if opcode.has(Effects::WIDE_STRIDE) {
            64
        } else {
            1
        };
        let unit = if is_pair { stride * size as i64 } else { 1 };
        let offset = if is_scalar && generation < Generation::Gfx8 {
            // It counts words there, and has no sign.
            4 * i64::from(modifiers.offset as u32)
        } else {
            i64::from(modifiers.offset) * unit
        };
        Ok(Transfer {
            mnemonic: opcode.mnemonic,
            direction: direction(instruction, ty)?,
            addressing: Addressing::decode(instruction, size, generation)?,
            size,
            offset,
            second_offset: is_pair.then_some(i64::from(modifiers.second_offset) * unit),
            is_scalar,
        })
    }
}
