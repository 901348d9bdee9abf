//! The slots that hold a program's state, and values of any type made from them and put back.

use anyhow::Result;
use inkwell::IntPredicate;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, IntValue};

use super::Writer;

#[derive(Clone)]
pub struct Slots<'c> {
    /// May differ between lanes.
    pub vector: Vec<IntValue<'c>>,
    /// The same in the whole work-group, so they may decide whether a barrier is reached.
    pub uniform: Vec<IntValue<'c>>,
}

fn bits(ty: BasicTypeEnum) -> u32 {
    match ty {
        BasicTypeEnum::IntType(integer) => integer.get_bit_width(),
        BasicTypeEnum::FloatType(float) => float.get_bit_width(),
        BasicTypeEnum::VectorType(vector) => vector.get_size() * bits(vector.get_element_type()),
        _ => unreachable!("only numbers and vectors of them go through slots"),
    }
}

impl<'c> Writer<'_, 'c> {
    pub fn vector(&mut self) -> IntValue<'c> {
        self.rng.pick(&self.slots.vector)
    }

    pub fn uniform(&mut self) -> IntValue<'c> {
        self.rng.pick(&self.slots.uniform)
    }

    pub fn either(&mut self, is_divergent: bool) -> IntValue<'c> {
        if is_divergent {
            self.vector()
        } else {
            self.uniform()
        }
    }

    /// Some bits of a slot. A load that races or finds no earlier store gives `undef`, hence the freeze.
    pub fn masked(&mut self, is_divergent: bool, mask: i64) -> Result<IntValue<'c>> {
        let value = self.either(is_divergent);
        let value = if is_divergent {
            crate::llvm::freeze(self.code, value)
        } else {
            value
        };
        Ok(self.code.build_and(value, self.ir.i32(mask), "")?)
    }

    pub fn condition(&mut self, is_divergent: bool) -> Result<IntValue<'c>> {
        let mask = 1 << self.rng.below(6);
        let bit = self.masked(is_divergent, mask)?;
        let predicate = self.rng.pick(&[IntPredicate::EQ, IntPredicate::NE]);
        Ok(self
            .code
            .build_int_compare(predicate, bit, self.ir.i32(0), "")?)
    }

    /// A value of any type, made of the bits of vector slots.
    pub fn value(&mut self, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let raw: BasicValueEnum = match bits(ty) {
            1 => self.condition(true)?.into(),
            8 => self
                .code
                .build_int_truncate(self.vector(), self.context.i8_type(), "")?
                .into(),
            16 => self
                .code
                .build_int_truncate(self.vector(), self.context.i16_type(), "")?
                .into(),
            32 => self.vector().into(),
            wide => {
                let mut words = self.context.i32_type().vec_type(wide / 32).const_zero();
                for index in 0..(wide / 32).min(4) {
                    words = self.code.build_insert_element(
                        words,
                        self.vector(),
                        self.ir.i32(index.into()),
                        "",
                    )?;
                }
                words.into()
            }
        };
        Ok(self.code.build_bit_cast(raw, ty, "")?)
    }

    /// Puts a result into vector slots. Of a wide one, some words stay dead.
    pub fn keep(&mut self, value: impl BasicValue<'c>) -> Result<()> {
        let (value, word) = (value.as_basic_value_enum(), self.context.i32_type());
        if let BasicValueEnum::StructValue(fields) = value {
            return self.keep(self.code.build_extract_value(fields, 0, "")?);
        }
        match bits(value.get_type()) {
            1 | 8 => self.assign(
                self.code
                    .build_int_z_extend(value.into_int_value(), word, "")?,
            ),
            16 => self.keep_half(value),
            32 => self.assign(self.code.build_bit_cast(value, word, "")?.into_int_value()),
            wide => {
                let (count, last) = (wide / 32, i64::from(wide / 32) - 1);
                let words = self
                    .code
                    .build_bit_cast(value, word.vec_type(count), "")?
                    .into_vector_value();
                // With both ends alive, LLVM cannot narrow the load.
                for index in 0..=last {
                    if index == 0 || index == last || count <= 4 && self.rng.percent(40) {
                        let element =
                            self.code
                                .build_extract_element(words, self.ir.i32(index), "")?;
                        self.assign(element.into_int_value())?;
                    }
                }
                Ok(())
            }
        }
    }

    /// Replaces one half of a slot, which after a load makes a d16 instruction.
    fn keep_half(&mut self, value: BasicValueEnum<'c>) -> Result<()> {
        let (slot, half) = (
            self.rng.below(self.slots.vector.len()),
            self.context.i16_type(),
        );
        let pair = self
            .code
            .build_bit_cast(self.slots.vector[slot], half.vec_type(2), "")?
            .into_vector_value();
        let (value, position) = (
            self.code.build_bit_cast(value, half, "")?,
            self.ir.i32(self.rng.pick(&[0, 1])),
        );
        let pair = self.code.build_insert_element(pair, value, position, "")?;
        self.slots.vector[slot] = self
            .code
            .build_bit_cast(pair, self.context.i32_type(), "")?
            .into_int_value();
        Ok(())
    }

    /// Takes a slot whose value has been read. If there is none, mixes the two, so that neither dies.
    fn assign(&mut self, value: IntValue<'c>) -> Result<()> {
        let slots = &mut self.slots.vector;
        let first = self.rng.below(slots.len());
        let mut in_turn = (first..slots.len()).chain(0..first);
        match in_turn.find(|slot| slots[*slot].get_first_use().is_some()) {
            Some(slot) => slots[slot] = value,
            None => slots[first] = self.code.build_int_add(slots[first], value, "")?,
        }
        Ok(())
    }

    pub fn keep_uniform(&mut self, value: IntValue<'c>) {
        let slot = self.rng.below(self.slots.uniform.len());
        self.slots.uniform[slot] = value;
    }
}
