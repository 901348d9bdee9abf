//! Lowers what computes addresses and what accesses memory.

use smallvec::smallvec;

use super::values::{bits_of, format_of, scalar_of, unusual};
use super::{Builder, Result};
use crate::run::inputs::roles::Roles;
use crate::run::ir::addresses::{BUFFER_FAT_POINTER, CONSTANT, CONSTANT_32_BIT, SCRATCH};
use crate::run::ir::float::{FloatOp, FloatStep};
use crate::run::ir::integer::Arithmetic::{Add, Sub};
use crate::run::ir::integer::Sign::{Signed, Unsigned};
use crate::run::ir::integer::{IntegerOp, IntegerStep, signed};
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::routine::{Access, Atomic, Update};
use crate::run::ir::routine::{Index, Op, Promises, Slot, Slots};
use crate::run::ir::{layout, signature};
use crate::run::signature::Scalar;
use crate::syntax::ir::{Flags, Instruction, Operand, Predicate, Type};

/// An access, with the sources that say where it goes.
pub struct Place {
    pub access: Access,
    pub sources: Slots,
    pub ty: Type,
}

pub fn address_space(pointer: &Type) -> Result<u32> {
    match scalar_of(pointer)? {
        Scalar::Pointer { address_space, .. } => Ok(address_space),
        _ => unusual(),
    }
}

impl Place {
    pub fn new(address_space: u32, sources: Slots, ty: &Type, alignment: u64) -> Result<Place> {
        signature::check_size(ty)?;
        let access = Access {
            address_space,
            parts: layout::memory_parts(ty),
            size: layout::store_size(ty),
            alignment: alignment.max(1),
            is_guarded: sources.len() == 2,
            is_constant: matches!(address_space, CONSTANT | CONSTANT_32_BIT),
            promises: Promises::default(),
        };
        Ok(Place {
            access,
            sources,
            ty: ty.clone(),
        })
    }
}

impl Builder<'_, '_> {
    pub fn place(&mut self, pointer: &Operand, ty: &Type, alignment: Option<u64>) -> Result<Place> {
        let (space, slots) = (address_space(&pointer.ty)?, self.operand(pointer)?);
        self.check_address_space(space)?;
        let alignment = alignment.unwrap_or(layout::alignment(ty));
        if space == BUFFER_FAT_POINTER {
            let mut place = self.buffer_place(&slots[1..], &slots[..1], ty, false)?;
            place.access.alignment = alignment;
            return Ok(place);
        }
        let mut address = self.with_upper_word(slots[0], space)?;
        // LLVM loads through such a pointer as if all lanes had the same.
        if space == CONSTANT_32_BIT {
            address = self.emit_one(Op::Lanes(LaneOp::Uniform), &[address]);
        }
        Place::new(space, smallvec![address], ty, alignment)
    }

    pub fn load_from(&mut self, place: Place) -> Slots {
        let (parts, promises) = (place.access.parts.clone(), place.access.promises);
        let loaded: Slots = self
            .emit(Op::Load(place.access), &place.sources, parts.len())
            .collect();
        let value_parts = layout::parts(&place.ty);
        if value_parts == parts {
            return self.promised(loaded, &place.ty, promises);
        }
        self.repack(&loaded, &parts, &value_parts)
    }

    pub fn store_to(&mut self, place: Place, value: &[Slot]) -> Result<Slots> {
        let value = self.repack(value, &layout::parts(&place.ty), &place.access.parts);
        self.effect(
            Op::Store(place.access),
            &[&place.sources[..], &value].concat(),
        )
    }

    /// What an instruction's metadata promises of its result. Of several ranges, the first is kept.
    pub fn promises_in_metadata(&self, instruction: &Instruction) -> Promises {
        let integers = |kind| {
            instruction
                .attachments
                .get(kind)
                .map(|node| self.module.integers(node))
        };
        let mut promises = Promises::default();
        if let Some([low, end, ..]) = integers("range").as_deref() {
            promises.range = Some((*low as u64, *end as u64));
        } else if integers("nonnull").is_some() {
            promises.range = Some((1, 0));
        }
        if let Some([alignment @ (1..)]) = integers("align").as_deref() {
            promises.alignment = Some(*alignment as u64);
        }
        if let Some([classes]) = integers("nofpclass").as_deref() {
            promises.excluded_classes = *classes as u16;
        }
        promises
    }

    pub fn load(&mut self, load: &Instruction) -> Result<Slots> {
        let mut place = self.place(&load.operands[0], &load.ty, load.alignment)?;
        place.access.is_constant |= load.attachments.get("invariant.load").is_some();
        place.access.promises = self.promises_in_metadata(load);
        let slots = self.load_from(place);
        if let (true, [slot]) = (load.flags.contains(Flags::ATOMIC), &slots[..]) {
            self.add_role(*slot, Roles::EXPECTED);
        }
        Ok(slots)
    }

    pub fn store(&mut self, store: &Instruction) -> Result<Slots> {
        let value = self.operand(&store.operands[0])?;
        let place = self.place(&store.operands[1], &store.operands[0].ty, store.alignment)?;
        if place.access.is_constant {
            return Err("a store to constant memory".into());
        }
        self.store_to(place, &value)
    }

    pub fn alloca(&mut self, element: &Type, alloca: &Instruction) -> Result<Slots> {
        if address_space(&alloca.ty)? != SCRATCH {
            return Err("an `alloca` outside scratch".into());
        }
        let count = match alloca.operands.first() {
            Some(count) => self.slot(count)?,
            None => self.number(1),
        };
        let op = Op::Alloca {
            element_size: layout::size(element),
            alignment: alloca.alignment.unwrap_or(layout::alignment(element)),
        };
        Ok(smallvec![self.emit_one(op, &[count])])
    }

    pub fn element_pointer(&mut self, source: &Type, instruction: &Instruction) -> Result<Slots> {
        let base = self.elements(&instruction.operands[0])?;
        let is_fat = address_space(&instruction.ty)? == BUFFER_FAT_POINTER;
        let bits = if is_fat {
            32
        } else {
            bits_of(&instruction.ty)?
        };
        if bits > 64 {
            return unusual();
        }
        let mut ty = Type::Array(0, source.clone().into());
        let (mut constant, mut indices, mut index_values) = (0i64, Vec::new(), Vec::new());
        for operand in &instruction.operands[1..] {
            let (value, bits) = (operand.integer(), bits_of(&operand.ty)?);
            let member = ty
                .member(value.unwrap_or(0) as u64)
                .map_or_else(unusual, Ok)?;
            let scale = layout::size(&member);
            match value {
                _ if bits > 64 => return unusual(),
                Some(field) if matches!(ty, Type::Struct { .. }) => {
                    constant =
                        constant.wrapping_add(layout::member_offset(&ty, field as u64) as i64);
                }
                Some(index) => {
                    let index = signed(index as u128, bits) as i64;
                    constant = constant.wrapping_add(index.wrapping_mul(scale as i64));
                }
                None => {
                    indices.push(Index { bits, scale });
                    index_values.push(self.elements(operand)?);
                }
            }
            ty = member;
        }

        let mut slots = Slots::new();
        for element in 0..instruction.ty.element_count() {
            let mut pointer = Slots::from(base.get(element));
            if constant != 0 || !indices.is_empty() {
                let mut sources: Slots = smallvec![pointer[0]];
                sources.extend(index_values.iter().map(|index| index.get(element)[0]));
                let (indices, flags) = (indices.clone(), instruction.flags);
                pointer[0] = self.emit_one(
                    Op::Offset {
                        bits,
                        constant,
                        indices,
                        flags,
                    },
                    &sources,
                );
            }
            slots.extend(pointer);
        }
        Ok(slots)
    }

    /// The atomic that `atomicrmw` spells so. `is_used` tells whether the old value is.
    fn atomic_named(&self, operation: &str, ty: &Type, is_used: bool) -> Result<Atomic> {
        let bits = bits_of(ty)?;
        let integer = |op| Update::Integer(IntegerStep::new(op, bits));
        let float = |op| -> Result<Update> {
            // Some of the hardware's float atomics flush denormals in every mode.
            let step = self.float_step(op, format_of(ty)?, Flags::empty());
            Ok(Update::Float(FloatStep {
                may_flush: true,
                ..step
            }))
        };
        let (update, commuting) = match operation {
            "xchg" => (Update::Exchange, None),
            "cmpxchg" => (Update::CompareExchange, None),
            "add" => (integer(IntegerOp::Wrapping(Add)), Some("add")),
            "sub" => (integer(IntegerOp::Wrapping(Sub)), Some("add")),
            "and" => (integer(IntegerOp::And), Some("and")),
            "or" => (integer(IntegerOp::Or), Some("or")),
            "xor" => (integer(IntegerOp::Xor), Some("xor")),
            "min" => (integer(IntegerOp::Min(Signed)), Some("min")),
            "max" => (integer(IntegerOp::Max(Signed)), Some("max")),
            "umin" => (integer(IntegerOp::Min(Unsigned)), Some("umin")),
            "umax" => (integer(IntegerOp::Max(Unsigned)), Some("umax")),
            "usub_sat" => (
                integer(IntegerOp::Saturating(Sub, Unsigned)),
                Some("usub_sat"),
            ),
            "nand" => (Update::Nand, None),
            "uinc_wrap" => (Update::IncrementWrapping, None),
            "udec_wrap" => (Update::DecrementWrapping, None),
            "usub_cond" => (Update::SubtractIfFits, None),
            "fadd" => (float(FloatOp::Add)?, None),
            "fsub" => (float(FloatOp::Sub)?, None),
            "fmin" => (float(FloatOp::MinNum)?, Some("fmin")),
            "fmax" => (float(FloatOp::MaxNum)?, Some("fmax")),
            "fminimum" => (float(FloatOp::Minimum)?, Some("fminimum")),
            "fmaximum" => (float(FloatOp::Maximum)?, Some("fmaximum")),
            _ => return Err(format!("the atomic operation `{operation}`")),
        };
        if bits > 64 {
            return Err("an atomic of more than 64 bits".into());
        }
        Ok(Atomic {
            update,
            commuting,
            is_used,
        })
    }

    /// Gives the old value. An atomic is always aligned to its size.
    pub fn atomic_at(
        &mut self,
        mut place: Place,
        operation: &str,
        operands: &[Slot],
        instruction: &Instruction,
    ) -> Result<Slots> {
        let is_used = instruction
            .result
            .is_some_and(|local| self.is_used[local.0 as usize]);
        let atomic = self.atomic_named(operation, &place.ty, is_used)?;
        place.access.alignment = place
            .access
            .alignment
            .max(place.access.size.next_power_of_two());
        let (count, sources) = (
            place.access.parts.len(),
            [&place.sources[..], operands].concat(),
        );
        Ok(self
            .emit(Op::Atomic(place.access, atomic), &sources, count)
            .collect())
    }

    /// Also for the intrinsics that take the same two operands first.
    pub fn read_modify_write(
        &mut self,
        operation: &str,
        instruction: &Instruction,
    ) -> Result<Slots> {
        let [pointer, value, ..] = &instruction.operands[..] else {
            return unusual();
        };
        let place = self.place(pointer, &value.ty, instruction.alignment)?;
        let value = self.operand(value)?;
        self.atomic_at(place, operation, &value, instruction)
    }

    /// A weak one may fail for no reason, but no AMDGPU instruction does.
    pub fn compare_exchange(&mut self, instruction: &Instruction) -> Result<Slots> {
        let operands = &instruction.operands;
        let place = self.place(&operands[0], &operands[1].ty, instruction.alignment)?;
        let (expected, new) = (self.slot(&operands[1])?, self.slot(&operands[2])?);
        let mut slots = self.atomic_at(place, "cmpxchg", &[expected, new], instruction)?;
        self.add_role(slots[0], Roles::EXPECTED);
        let equal = IntegerOp::Compare(Predicate::EQUAL);
        slots.push(self.narrow(equal, bits_of(&operands[1].ty)?, &[slots[0], expected]));
        Ok(slots)
    }
}
