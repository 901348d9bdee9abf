//! Operands as slots, and the steps that all kinds of instruction use.

use std::ops::Range;

use smallvec::smallvec;

use super::{Builder, Result};
use crate::gpu::Generation;
use crate::run::inputs::roles::Roles;
use crate::run::ir::float::{FloatOp, FloatStep};
use crate::run::ir::format::Format;
use crate::run::ir::integer::{IntegerOp, IntegerStep};
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::layout::{self, Part};
use crate::run::ir::registers::Datum;
use crate::run::ir::routine::{Op, Piece, Promises, Slot, Slots, Step};
use crate::run::ir::{signature, statics};
use crate::run::launch::CODE_SEGMENT;
use crate::run::signature::Scalar;
use crate::syntax::ir::{Flags, Operand, Type, Value};

pub fn unusual<T>() -> Result<T> {
    Err("an operation on an unusual type".into())
}

/// The type itself, or a vector's element.
pub fn scalar_of(ty: &Type) -> Result<Scalar> {
    ty.primitive().map(layout::scalar).map_or_else(unusual, Ok)
}

pub fn bits_of(ty: &Type) -> Result<u32> {
    scalar_of(ty).map(Scalar::bits)
}

pub fn format_of(ty: &Type) -> Result<Format> {
    Format::of(scalar_of(ty)?).map_or_else(unusual, Ok)
}

/// An operand's slots, with the number of elements that share them.
pub struct Elements {
    pub slots: Slots,
    pub count: usize,
}

impl Elements {
    /// A scalar stands for every element.
    pub fn get(&self, index: usize) -> &[Slot] {
        let length = self.slots.len() / self.count;
        &self.slots[index % self.count * length..][..length]
    }
}

impl Builder<'_, '_> {
    pub fn new_slots(&mut self, count: usize) -> Range<Slot> {
        let start = self.routine.roles.len();
        self.routine.roles.resize(start + count, Roles::empty());
        start as Slot..(start + count) as Slot
    }

    pub fn emit(&mut self, op: Op, sources: &[Slot], results: usize) -> Range<Slot> {
        let results = self.new_slots(results);
        self.routine.steps.push(Step {
            op,
            sources: sources.into(),
            results: results.clone(),
            in_whole_wave: self.is_in_whole_wave,
            line: self.line,
        });
        results
    }

    pub fn emit_one(&mut self, op: Op, sources: &[Slot]) -> Slot {
        self.emit(op, sources, 1).start
    }

    /// A step that has no result.
    pub fn effect(&mut self, op: Op, sources: &[Slot]) -> Result<Slots> {
        Ok(self.emit(op, sources, 0).collect())
    }

    pub fn add_role(&mut self, slot: Slot, roles: Roles) {
        self.routine.roles[slot as usize] |= roles;
    }

    pub fn constant(&mut self, datum: Datum) -> Slot {
        if let Some(slot) = self.constants.get(&datum) {
            return *slot;
        }
        let slot = self.new_slots(1).start;
        self.constants.insert(datum, slot);
        self.routine.constants.push((slot, datum));
        slot
    }

    pub fn number(&mut self, bits: u64) -> Slot {
        self.constant(Datum::exact(bits))
    }

    pub fn unknown(&mut self, ty: &Type) -> Slots {
        smallvec![self.constant(Datum::UNKNOWN); layout::parts(ty).len()]
    }

    pub fn operand(&mut self, operand: &Operand) -> Result<Slots> {
        self.value(&operand.value, &operand.ty)
    }

    pub fn elements(&mut self, operand: &Operand) -> Result<Elements> {
        let (slots, count) = (self.operand(operand)?, operand.ty.element_count());
        if count == 0 || slots.is_empty() {
            return unusual();
        }
        Ok(Elements { slots, count })
    }

    /// An operand that fits one slot.
    pub fn slot(&mut self, operand: &Operand) -> Result<Slot> {
        match self.operand(operand)?[..] {
            [slot] => Ok(slot),
            _ => unusual(),
        }
    }

    pub fn value(&mut self, value: &Value, ty: &Type) -> Result<Slots> {
        let slots = match value {
            Value::Local(local) => {
                let slots = self.values[local.0 as usize].clone();
                let mut slots = slots.ok_or("a value that is used before it is defined")?;
                if self.is_in_whole_wave && !self.in_whole_wave[local.0 as usize] {
                    for slot in &mut slots {
                        *slot = self.emit_one(Op::Lanes(LaneOp::Widen), &[*slot]);
                    }
                }
                return Ok(slots);
            }
            Value::Global(name) => smallvec![self.reference(name)?],
            Value::Members(members) => {
                let mut slots = Slots::new();
                for member in members {
                    slots.extend(self.operand(member)?);
                }
                slots
            }
            Value::Splat(element) => self.operand(element)?.repeat(ty.element_count()).into(),
            Value::Bytes(bytes) => bytes
                .iter()
                .map(|byte| self.number((*byte).into()))
                .collect(),
            Value::Expression(expression) => self.instruction(expression)?,
            Value::Metadata(_) => Slots::new(),
            _ => {
                signature::check_size(ty)?;
                let mut slots = Slots::new();
                for part in layout::parts(ty) {
                    let mut datum = statics::literal(value, part).map_or_else(unusual, Ok)?;
                    // LLVM takes one NaN for another, as when it folds a select of one into a square root.
                    if Format::of(part.scalar).is_some_and(|format| format.is_nan(datum.bits)) {
                        datum = Datum::loose(datum.bits);
                    }
                    slots.push(self.constant(datum));
                }
                slots
            }
        };
        Ok(slots)
    }

    fn reference(&mut self, name: &str) -> Result<Slot> {
        let symbol = self
            .module
            .position(name)
            .ok_or("a symbol that the IR lacks")?;
        if let Some((slot, _)) = self
            .routine
            .references
            .iter()
            .find(|(_, known)| *known == symbol)
        {
            return Ok(*slot);
        }
        let slot = self.new_slots(1).start;
        self.routine.references.push((slot, symbol));
        Ok(slot)
    }

    /// The same bits, divided into other parts. Bits that no source has are zero.
    pub fn repack(&mut self, slots: &[Slot], from: &[Part], to: &[Part]) -> Slots {
        let mut results = Slots::new();
        for target in to {
            let first = from.partition_point(|part| part.end_bit() <= target.first_bit);
            let end = from.partition_point(|part| part.first_bit < target.end_bit());
            let slot = match from[first..end] {
                [] => self.number(0),
                [only]
                    if self.program_counter == Some(slots[first])
                        && target.first_bit == only.first_bit + 32
                        && target.scalar.bits() == 32 =>
                {
                    self.number(CODE_SEGMENT.into())
                }
                [only] if only == *target || Self::fits_unchanged(only, *target) => slots[first],
                ref overlapping => {
                    let piece = |part: &Part| {
                        let low = part.first_bit.max(target.first_bit);
                        Piece {
                            from_bit: (low - part.first_bit) as u32,
                            to_bit: (low - target.first_bit) as u32,
                            bits: (part.end_bit().min(target.end_bit()) - low) as u32,
                        }
                    };
                    let pieces = overlapping.iter().map(piece).collect();
                    self.emit_one(Op::Repack(pieces), &slots[first..end])
                }
            };
            self.add_role(slot, Roles::of_bits_of(target.scalar));
            results.push(slot);
        }
        results
    }

    /// An integer is never loose, so its slot serves for any type that is wide enough.
    fn fits_unchanged(source: Part, target: Part) -> bool {
        matches!(source.scalar, Scalar::Integer { .. })
            && source.first_bit == target.first_bit
            && source.end_bit() <= target.end_bit()
    }

    /// A `bitcast`, which also truncates or extends with zeros.
    pub fn reinterpret(&mut self, slots: &[Slot], from: &Type, to: &Type) -> Slots {
        self.repack(slots, &layout::parts(from), &layout::parts(to))
    }

    /// The result of an operation that keeps only the upper word of the program counter.
    fn of_program_counter(&mut self, op: IntegerOp, operands: &[&[Slot]]) -> Option<Slot> {
        let &[&[value], &[constant]] = operands else {
            return None;
        };
        if self.program_counter != Some(value) {
            return None;
        }
        let (_, datum) = self
            .routine
            .constants
            .iter()
            .find(|(slot, _)| *slot == constant)?;
        let (upper, operand) = (u64::from(CODE_SEGMENT) << 32, datum.exact_bits()?);
        match op {
            IntegerOp::And if operand as u32 == 0 => Some(self.number(upper & operand)),
            IntegerOp::ShiftRight(_) if (32..64).contains(&operand) => {
                Some(self.number(upper >> operand))
            }
            _ => None,
        }
    }

    /// An integer operation on one element, whose result has `result_bits`.
    pub fn integer(
        &mut self,
        step: IntegerStep,
        operands: &[&[Slot]],
        result_bits: u32,
    ) -> Result<Slots> {
        if let Some(slot) = self.of_program_counter(step.op, operands) {
            return Ok(smallvec![slot]);
        }
        let limbs = step.bits.div_ceil(64) as usize;
        if limbs > 2 {
            let (IntegerOp::And | IntegerOp::Or | IntegerOp::Xor, [a, b]) = (step.op, operands)
            else {
                return Err("arithmetic on more than 128 bits".into());
            };
            let op = || Op::Integer(IntegerStep { bits: 64, ..step });
            return Ok(a
                .iter()
                .zip(*b)
                .map(|(a, b)| self.emit_one(op(), &[*a, *b]))
                .collect());
        }
        let mut sources = Slots::new();
        for operand in operands {
            sources.extend_from_slice(operand);
            if operand.len() < limbs {
                sources.push(self.number(0));
            }
        }
        let results = self.emit(Op::Integer(step), &sources, limbs);
        Ok(results.take(result_bits.div_ceil(64) as usize).collect())
    }

    /// The same for operands that each fit one slot.
    pub fn narrow(&mut self, op: IntegerOp, bits: u32, sources: &[Slot]) -> Slot {
        self.emit_one(Op::Integer(IntegerStep::new(op, bits)), sources)
    }

    /// Applies an integer operation to each element of the operands.
    pub fn each_integer(
        &mut self,
        step: IntegerStep,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Slots> {
        let operands = operands.iter().map(|operand| self.elements(operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        if !(1..=3).contains(&operands.len()) {
            return unusual();
        }
        let mut slots = Slots::new();
        for index in 0..result.element_count() {
            let elements: Vec<_> = operands.iter().map(|operand| operand.get(index)).collect();
            slots.extend(self.integer(step, &elements, bits_of(result)?)?);
        }
        Ok(slots)
    }

    pub fn float_step(&self, op: FloatOp, format: Format, flags: Flags) -> FloatStep {
        let flushes = |format: Format| match format {
            // Before gfx8 there is no arithmetic on halves, and they are computed as floats.
            Format::HALF if self.target.generation < Generation::Gfx8 => {
                self.float_mode.flushes_f16_and_f64 || self.float_mode.flushes_f32
            }
            Format::HALF | Format::DOUBLE => self.float_mode.flushes_f16_and_f64,
            _ => self.float_mode.flushes_f32 || self.float_mode.flushes_f16_and_f64,
        };
        let may_flush = match op {
            FloatOp::Native(_) => true,
            FloatOp::Resize(to) => flushes(format) || flushes(to),
            FloatOp::NarrowTowardZero => flushes(format) || flushes(Format::HALF),
            _ => flushes(format),
        };
        FloatStep {
            op,
            format,
            flags: flags | self.float_flags,
            may_flush,
            may_stay_wide: self.target.widens_halves
                && format == Format::HALF
                && !matches!(op, FloatOp::Resize(_)),
        }
    }

    /// Applies a float operation to each element of the operands.
    pub fn each_float(&mut self, step: FloatStep, operands: &[Operand]) -> Result<Slots> {
        let operands = operands.iter().map(|operand| self.elements(operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        if !(1..=3).contains(&operands.len()) || operands.iter().any(|o| o.slots.len() != o.count) {
            return Err("a conversion of more than 64 bits".into());
        }
        let results = (0..operands[0].count).map(|index| {
            let sources: Slots = operands
                .iter()
                .map(|operand| operand.get(index)[0])
                .collect();
            self.emit_one(Op::Float(step), &sources)
        });
        Ok(results.collect())
    }

    /// Applies the fast-math flags of an instruction that only passes a value on.
    pub fn with_float_flags(&mut self, mut slots: Slots, ty: &Type, flags: Flags) -> Slots {
        if (flags | self.float_flags).intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            for (slot, part) in slots.iter_mut().zip(layout::parts(ty)) {
                if let Some(format) = Format::of(part.scalar) {
                    let step = self.float_step(FloatOp::Pass, format, flags);
                    *slot = self.emit_one(Op::Float(step), &[*slot]);
                }
            }
        }
        slots
    }

    /// Makes poison of each part that breaks a promise.
    pub fn promised(&mut self, mut slots: Slots, ty: &Type, promises: Promises) -> Slots {
        if promises.range.is_some()
            || promises.alignment.is_some()
            || promises.excluded_classes != 0
        {
            for (slot, part) in slots.iter_mut().zip(layout::parts(ty)) {
                *slot = self.emit_one(Op::Promise(part.scalar, promises), &[*slot]);
            }
        }
        slots
    }
}
