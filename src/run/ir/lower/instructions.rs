//! Lowers the instructions that compute values.

use super::values::{bits_of, format_of, scalar_of, unusual};
use super::{Builder, Result};
use crate::run::inputs::roles::Roles;
use crate::run::ir::addresses::{BUFFER_FAT_POINTER, BUFFER_RESOURCE, CONSTANT_32_BIT};
use crate::run::ir::float::FloatOp;
use crate::run::ir::integer::Arithmetic::{Add, Mul, Sub};
use crate::run::ir::integer::Sign::{Signed, Unsigned};
use crate::run::ir::integer::{IntegerOp, IntegerStep};
use crate::run::ir::registers::Datum;
use crate::run::ir::routine::{Op, Promises, Slot, Slots};
use crate::run::ir::{layout, signature};
use crate::run::signature::Scalar;
use crate::syntax::ir::{
    Binary, Cast, Flags, Instruction, Opcode, Operand, Predicate, Type, Value,
};

/// How many steps before a select its comparison is looked for.
const LOOK_BACK: usize = 256;

/// The slots of a member of an aggregate, among the aggregate's own.
fn member_range(aggregate: &Type, indices: &[u64]) -> Result<std::ops::Range<usize>> {
    let (mut ty, mut start) = (aggregate.clone(), 0);
    for index in indices {
        let earlier = (0..*index).map_while(|earlier| ty.member(earlier));
        start += earlier
            .map(|member| layout::parts(&member).len())
            .sum::<usize>();
        ty = ty.member(*index).map_or_else(unusual, Ok)?;
    }
    Ok(start..start + layout::parts(&ty).len())
}

impl Builder<'_, '_> {
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<Slots> {
        let Instruction {
            operands,
            ty,
            flags,
            ..
        } = instruction;
        match &instruction.opcode {
            Opcode::Binary(binary) => self.binary(*binary, instruction),
            Opcode::FNeg => self.float(FloatOp::Negate, instruction),
            Opcode::FCmp(predicate) => self.float(FloatOp::Compare(*predicate), instruction),
            Opcode::ICmp(predicate) => self.compare(*predicate, *flags, &operands[..2], ty),
            Opcode::Cast(cast) => self.cast(*cast, instruction),
            Opcode::Select => self.select(instruction),
            // What is frozen stays unknown, as the code may pick any value for it.
            Opcode::Freeze => self.operand(&operands[0]),
            Opcode::Phi(_) => Ok(self.unknown(ty)),
            Opcode::ExtractElement => self.extract_element(&operands[0], &operands[1], ty),
            Opcode::InsertElement => self.insert_element(&operands[0], &operands[1], &operands[2]),
            Opcode::ShuffleVector => self.shuffle(instruction),
            Opcode::ExtractValue(indices) => {
                let range = member_range(&operands[0].ty, indices)?;
                self.operand(&operands[0])?
                    .get(range)
                    .map_or_else(unusual, |slots| Ok(slots.into()))
            }
            Opcode::InsertValue(indices) => {
                let (range, slots) = (member_range(ty, indices)?, self.operand(&operands[0])?);
                let (Some(before), Some(after)) =
                    (slots.get(..range.start), slots.get(range.end..))
                else {
                    return unusual();
                };
                Ok([before, &self.operand(&operands[1])?, after]
                    .concat()
                    .into())
            }
            Opcode::Alloca(element) => self.alloca(element, instruction),
            Opcode::GetElementPtr(source) => self.element_pointer(source, instruction),
            Opcode::Load => self.load(instruction),
            Opcode::Store => self.store(instruction),
            Opcode::Fence => self.effect(Op::WaveBarrier, &[]),
            Opcode::CmpXchg => self.compare_exchange(instruction),
            Opcode::AtomicRmw(operation) => self.read_modify_write(operation, instruction),
            Opcode::Call(call) => self.call(call, instruction),
            Opcode::Return | Opcode::Branch(_) | Opcode::Switch(_) | Opcode::Unreachable => {
                unusual()
            }
        }
    }

    /// A float operation in the format of the first operand, on all operands but metadata.
    pub fn float(&mut self, op: FloatOp, instruction: &Instruction) -> Result<Slots> {
        let mut operands = instruction.operands.iter();
        let count = operands.position(|operand| operand.ty == Type::Opaque);
        let operands = &instruction.operands[..count.unwrap_or(instruction.operands.len())];
        let mut flags = instruction.flags;
        if instruction.attachments.get("fpmath").is_some() {
            flags |= Flags::AFN;
        }
        let typed = match (op, operands.first()) {
            (FloatOp::FromInteger(..), _) | (_, None) => &instruction.ty,
            (_, Some(first)) => &first.ty,
        };
        let step = self.float_step(op, format_of(typed)?, flags);
        self.each_float(step, operands)
    }

    /// An integer operation as wide as the first operand.
    pub fn integer_op(&mut self, op: IntegerOp, instruction: &Instruction) -> Result<Slots> {
        let Instruction {
            operands,
            flags,
            ty,
            ..
        } = instruction;
        let bits = bits_of(operands.first().map_or(ty, |first| &first.ty))?;
        self.each_integer(
            IntegerStep {
                op,
                bits,
                flags: *flags,
            },
            operands,
            ty,
        )
    }

    fn binary(&mut self, binary: Binary, instruction: &Instruction) -> Result<Slots> {
        let op = match binary {
            Binary::FAdd => return self.float(FloatOp::Add, instruction),
            Binary::FSub => return self.float(FloatOp::Sub, instruction),
            Binary::FMul => return self.float(FloatOp::Mul, instruction),
            Binary::FDiv => return self.float(FloatOp::Div, instruction),
            Binary::FRem => return self.float(FloatOp::Rem, instruction),
            Binary::Add => IntegerOp::Wrapping(Add),
            Binary::Sub => IntegerOp::Wrapping(Sub),
            Binary::Mul => IntegerOp::Wrapping(Mul),
            Binary::UDiv => IntegerOp::Divide(Unsigned),
            Binary::SDiv => IntegerOp::Divide(Signed),
            Binary::URem => IntegerOp::Remainder(Unsigned),
            Binary::SRem => IntegerOp::Remainder(Signed),
            Binary::Shl => IntegerOp::ShiftLeft,
            Binary::LShr => IntegerOp::ShiftRight(Unsigned),
            Binary::AShr => IntegerOp::ShiftRight(Signed),
            Binary::And => IntegerOp::And,
            Binary::Or => IntegerOp::Or,
            Binary::Xor => IntegerOp::Xor,
        };
        self.integer_op(op, instruction)
    }

    pub fn compare(
        &mut self,
        predicate: Predicate,
        flags: Flags,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Slots> {
        let scalar = scalar_of(&operands[0].ty)?;
        let (op, bits) = (IntegerOp::Compare(predicate), scalar.bits());
        let step = IntegerStep { op, bits, flags };
        match scalar {
            Scalar::Pointer { bits: 65.., .. } => Err("a comparison of buffer pointers".into()),
            Scalar::Pointer { .. } => {
                let (a, b) = (self.operand(&operands[0])?, self.operand(&operands[1])?);
                let pairs = a.into_iter().zip(b);
                Ok(pairs
                    .map(|(a, b)| self.emit_one(Op::ComparePointers(step), &[a, b]))
                    .collect())
            }
            _ => self.each_integer(step, operands, result),
        }
    }

    pub fn cast(&mut self, cast: Cast, instruction: &Instruction) -> Result<Slots> {
        let Instruction {
            operands,
            ty,
            flags,
            ..
        } = instruction;
        let source = operands.first().map_or_else(unusual, Ok)?;
        let (from, to) = (bits_of(&source.ty)?, bits_of(ty)?);
        let integer = |op, bits| IntegerStep {
            op,
            bits,
            flags: *flags,
        };
        let step = match cast {
            Cast::FpResize => return self.float(FloatOp::Resize(format_of(ty)?), instruction),
            Cast::UiToFp => return self.float(FloatOp::FromInteger(Unsigned, from), instruction),
            Cast::SiToFp => return self.float(FloatOp::FromInteger(Signed, from), instruction),
            Cast::FpToUi | Cast::FpToSi => {
                let sign = if cast == Cast::FpToSi {
                    Signed
                } else {
                    Unsigned
                };
                return self.float_to_integer(sign, false, instruction);
            }
            Cast::Bits => {
                let slots = self.operand(source)?;
                return Ok(self.reinterpret(&slots, &source.ty, ty));
            }
            Cast::AddressSpace => return self.cast_pointers(source, ty),
            Cast::SExt => integer(IntegerOp::Extend(Signed, from), to),
            Cast::ZExt if !flags.is_empty() => integer(IntegerOp::Extend(Unsigned, from), to),
            Cast::Trunc if !flags.is_empty() => integer(IntegerOp::Truncate(to), from),
            Cast::ZExt | Cast::Trunc | Cast::PtrToInt | Cast::IntToPtr => {
                let elements = self.elements(source)?;
                let element = |ty: &Type| ty.primitive().map_or(Type::Void, Type::Primitive);
                let (from, to) = (
                    layout::parts(&element(&source.ty)),
                    layout::parts(&element(ty)),
                );
                let resized = (0..elements.count).map(|n| self.repack(elements.get(n), &from, &to));
                return Ok(resized.flatten().collect());
            }
        };
        self.each_integer(step, &operands[..1], ty)
    }

    pub fn float_to_integer(
        &mut self,
        sign: crate::run::ir::integer::Sign,
        saturates: bool,
        instruction: &Instruction,
    ) -> Result<Slots> {
        let bits = bits_of(&instruction.ty)?;
        if bits > 64 {
            return Err("a conversion of more than 64 bits".into());
        }
        self.float(
            FloatOp::ToInteger {
                sign,
                bits,
                saturates,
            },
            instruction,
        )
    }

    fn cast_pointers(&mut self, source: &Operand, ty: &Type) -> Result<Slots> {
        let (from, to) = (
            super::memory::address_space(&source.ty)?,
            super::memory::address_space(ty)?,
        );
        let elements = self.elements(source)?;
        let mut slots = Slots::new();
        for index in 0..elements.count {
            match (elements.get(index), from, to) {
                (resource, BUFFER_RESOURCE, BUFFER_FAT_POINTER) => {
                    slots.push(self.number(0));
                    slots.extend_from_slice(resource);
                }
                (&[pointer], _, ..BUFFER_FAT_POINTER) => {
                    self.check_address_space(from)?;
                    let pointer = self.with_upper_word(pointer, from)?;
                    slots.push(self.emit_one(Op::CastPointer { from, to }, &[pointer]));
                }
                _ => return Err("a cast of a buffer pointer".into()),
            }
        }
        Ok(slots)
    }

    pub fn check_address_space(&self, address_space: u32) -> Result<()> {
        match address_space {
            2 => Err("GDS".into()),
            BUFFER_RESOURCE.. => Err(format!("an access in address space {address_space}")),
            _ => Ok(()),
        }
    }

    /// A pointer of 32 bits into constant memory gets its upper word from the function.
    pub fn with_upper_word(&mut self, pointer: Slot, address_space: u32) -> Result<Slot> {
        let attributes = &self.function.header.attributes;
        let (CONSTANT_32_BIT, Some(text)) = (
            address_space,
            attributes.string("amdgpu-32bit-address-high-bits"),
        ) else {
            return Ok(pointer);
        };
        let Some(upper) = signature::number(text) else {
            return unusual();
        };
        let upper = self.number(upper << 32);
        Ok(self.narrow(IntegerOp::Or, 64, &[pointer, upper]))
    }

    fn choose(&mut self, condition: Slot, yes: &[Slot], no: &[Slot]) -> Slots {
        let pairs = yes.iter().zip(no);
        pairs
            .map(|(yes, no)| self.emit_one(Op::Select, &[condition, *yes, *no]))
            .collect()
    }

    fn select(&mut self, instruction: &Instruction) -> Result<Slots> {
        let conditions = self.operand(&instruction.operands[0])?;
        let mut arms = Vec::new();
        for arm in &instruction.operands[1..] {
            arms.push(self.operand(arm)?);
        }
        let length = (arms[0].len() / conditions.len().max(1)).max(1);
        // LLVM lets the `nsz` of a comparison stand for its select.
        let mut steps = self.routine.steps.iter().rev().take(LOOK_BACK);
        let comparison = steps.find(|step| {
            conditions
                .first()
                .is_some_and(|slot| step.results.contains(slot))
        });
        let flags = match comparison.map(|step| &step.op) {
            Some(Op::Float(step)) => instruction.flags | step.flags & Flags::NSZ,
            _ => instruction.flags,
        };
        let mut slots = Slots::new();
        for ((condition, yes), no) in conditions
            .into_iter()
            .zip(arms[0].chunks(length))
            .zip(arms[1].chunks(length))
        {
            slots.extend(self.choose(condition, yes, no));
        }
        Ok(self.with_float_flags(slots, &instruction.ty, flags))
    }

    /// For each of `count` elements, whether a computed index names it. One that names none makes
    /// all of them poison.
    fn index_tests(&mut self, index: &Operand, count: usize) -> Result<Vec<Slot>> {
        let (slot, bits) = (self.slot(index)?, bits_of(&index.ty)?);
        self.add_role(slot, Roles::ELEMENT);
        let promises = Promises {
            range: Some((0, count as u64)),
            ..Promises::default()
        };
        let slot = self.emit_one(Op::Promise(Scalar::Integer { bits: 64 }, promises), &[slot]);
        let tests = (0..count as u64).map(|position| {
            let position = self.number(position);
            self.narrow(
                IntegerOp::Compare(Predicate::EQUAL),
                bits.max(32),
                &[slot, position],
            )
        });
        Ok(tests.collect())
    }

    fn extract_element(&mut self, vector: &Operand, index: &Operand, ty: &Type) -> Result<Slots> {
        let elements = self.elements(vector)?;
        match index.integer().map(usize::try_from) {
            Some(Ok(index)) if index < elements.count => return Ok(elements.get(index).into()),
            Some(_) => return Ok(self.unknown(ty)),
            None => {}
        }
        let mut result = self.unknown(ty);
        for (position, test) in self
            .index_tests(index, elements.count)?
            .into_iter()
            .enumerate()
        {
            result = self.choose(test, elements.get(position), &result);
        }
        Ok(result)
    }

    fn insert_element(
        &mut self,
        vector: &Operand,
        element: &Operand,
        index: &Operand,
    ) -> Result<Slots> {
        let (elements, new) = (self.elements(vector)?, self.operand(element)?);
        let mut slots = Slots::new();
        match index.integer().map(usize::try_from) {
            Some(Ok(index)) if index < elements.count => {
                for position in 0..elements.count {
                    slots.extend_from_slice(if position == index {
                        &new
                    } else {
                        elements.get(position)
                    });
                }
            }
            Some(_) => return Ok(self.unknown(&vector.ty)),
            None => {
                let tests = self.index_tests(index, elements.count)?;
                // With an index beyond the end, LLVM's code overwrites other registers. That is more
                // than poison allows, but it would be reported for nearly every such function.
                if let Some(&test) = tests.first() {
                    let is_known =
                        self.narrow(IntegerOp::Compare(Predicate::EQUAL), 1, &[test, test]);
                    self.effect(Op::Assume, &[is_known])?;
                }
                for (position, test) in tests.into_iter().enumerate() {
                    slots.extend(self.choose(test, &new, elements.get(position)));
                }
            }
        }
        Ok(slots)
    }

    fn shuffle(&mut self, instruction: &Instruction) -> Result<Slots> {
        let (first, second) = (
            self.elements(&instruction.operands[0])?,
            self.elements(&instruction.operands[1])?,
        );
        let mask = &instruction.operands[2];
        let mut slots = Slots::new();
        for position in 0..mask.ty.element_count() {
            let index = match &mask.value {
                Value::Members(indices) => indices.get(position).and_then(Operand::integer),
                _ => mask.integer(),
            };
            match index.map(|index| index as usize) {
                Some(index) if index < first.count => slots.extend_from_slice(first.get(index)),
                Some(index) => slots.extend_from_slice(second.get(index)),
                None => slots.extend(first.get(0).iter().map(|_| self.constant(Datum::UNKNOWN))),
            }
        }
        Ok(slots)
    }
}
