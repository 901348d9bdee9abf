//! Lowers the intrinsics that make and use buffer resources, and those that load straight to LDS.

use smallvec::smallvec;

use super::calls::Intrinsic;
use super::memory::{Place, address_space};
use super::values::{bits_of, unusual};
use super::{Builder, Result};
use crate::run::ir::addresses::{GLOBAL, LDS};
use crate::run::ir::buffer::{BufferAccess, ResourceLayout};
use crate::run::ir::integer::{Arithmetic, IntegerOp};
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::layout::{self, Part};
use crate::run::ir::routine::{Index, Op, Query, Slot, Slots};
use crate::run::signature::Scalar;
use crate::syntax::ir::{Flags, Operand, Primitive, Type};

const WORDS: Type = Type::Vector(4, Primitive::Integer(32));

/// How `atomicrmw` spells the operation of an atomic on a buffer or an image.
pub fn atomic_operation(name: &str) -> &str {
    match name {
        "swap" => "xchg",
        "smin" => "min",
        "smax" => "max",
        "inc" => "uinc_wrap",
        "dec" => "udec_wrap",
        "cmpswap" => "cmpxchg",
        "cond.sub.u32" => "usub_cond",
        "sub.clamp.u32" | "csub" => "usub_sat",
        same => same,
    }
}

impl Builder<'_, '_> {
    /// `offsets` are the offset, the scalar offset and the index, as far as the access has them.
    pub fn buffer_place(
        &mut self,
        resource: &[Slot],
        offsets: &[Slot],
        ty: &Type,
        is_formatted: bool,
    ) -> Result<Place> {
        if resource.len() != 4 {
            return unusual();
        }
        let size = layout::store_size(ty);
        let op = Op::BufferAddress(BufferAccess { size, is_formatted });
        let address = self.emit(op, &[resource, offsets].concat(), 2).collect();
        Place::new(GLOBAL, address, ty, size.next_power_of_two().min(4))
    }

    /// `name` is what follows `raw.`, `struct.ptr.` and the like, and `buffer.`.
    pub fn buffer_intrinsic(
        &mut self,
        call: &Intrinsic,
        name: &str,
        is_structured: bool,
    ) -> Result<Slots> {
        if name == "load.lds" {
            return self.buffer_to_lds(call, is_structured);
        }
        let operation = name.strip_prefix("atomic.").map(atomic_operation);
        let data_count = match (name, operation) {
            ("load" | "load.format", _) => 0,
            (_, Some("cmpxchg")) => 2,
            ("store" | "store.format", _) | (_, Some(_)) => 1,
            _ => return call.unsupported(),
        };
        let ty = if data_count == 0 {
            call.ty()
        } else {
            &call.operand(0)?.ty
        };
        // A formatted store writes all four components, whatever it is given.
        let is_formatted = name.ends_with(".format");
        if is_formatted && (bits_of(ty) != Ok(32) || data_count == 1 && ty.element_count() != 4)
            || ty.primitive().is_none()
        {
            return call.unsupported();
        }
        let resource = self.operand(call.operand(data_count)?)?;
        let first = data_count + 1 + usize::from(is_structured);
        let mut offsets = vec![
            self.slot(call.operand(first)?)?,
            self.slot(call.operand(first + 1)?)?,
        ];
        if is_structured {
            offsets.push(self.slot(call.operand(first - 1)?)?);
        }
        let place = self.buffer_place(&resource, &offsets, ty, is_formatted)?;
        let mut data = Slots::new();
        // `cmpswap` takes the new value before the expected one.
        for position in (0..data_count).rev() {
            data.extend(self.operand(call.operand(position)?)?);
        }
        match operation {
            Some(operation) => {
                let old = self.atomic_at(place, operation, &data, call.instruction)?;
                Ok(if *call.ty() == Type::Void {
                    Slots::new()
                } else {
                    old
                })
            }
            None if data_count == 0 => Ok(self.load_from(place)),
            None => self.store_to(place, &data),
        }
    }

    pub fn scalar_buffer_load(&mut self, call: &Intrinsic) -> Result<Slots> {
        let (resource, offset) = (
            self.operand(call.operand(0)?)?,
            self.slot(call.operand(1)?)?,
        );
        let mut place = self.buffer_place(&resource, &[offset], call.ty(), false)?;
        place.access.is_constant = true;
        Ok(self.load_from(place))
    }

    pub fn make_resource(&mut self, call: &Intrinsic) -> Result<Slots> {
        let layout = ResourceLayout::of(self.target.generation);
        let mut fields = [
            (0, layout.base_bits),
            (layout.stride_at, 16),
            (layout.records_at, layout.records_bits),
            (layout.flags_at, 128 - layout.flags_at),
        ]
        .into_iter()
        .zip(&call.instruction.operands)
        .collect::<Vec<_>>();
        fields.sort_by_key(|((first_bit, _), _)| *first_bit);
        let (mut slots, mut parts) = (Slots::new(), Vec::new());
        for ((first_bit, bits), operand) in fields {
            let value = self.operand(operand)?;
            slots.extend(self.reinterpret(&value, &operand.ty, &Type::integer(bits)));
            parts.push(Part {
                first_bit: first_bit.into(),
                scalar: Scalar::Integer { bits },
            });
        }
        let mut words = self.repack(&slots, &parts, &layout::parts(&WORDS));
        // A fat pointer has its offset first.
        if layout::parts(call.ty()).len() == 5 {
            words.insert(0, self.number(0));
        }
        Ok(words)
    }

    fn advanced(&mut self, pointer: &Operand, offset: i64) -> Result<Slot> {
        let op = Op::Offset {
            bits: bits_of(&pointer.ty)?,
            constant: offset,
            indices: Vec::new(),
            flags: Flags::empty(),
        };
        let base = self.slot(pointer)?;
        Ok(self.emit_one(op, &[base]))
    }

    fn words_of(call: &Intrinsic, size: u64) -> Result<Type> {
        match size {
            4 | 8 | 16 => Ok(Type::Vector(size as u32 / 4, Primitive::Integer(32))),
            _ => call.unsupported(),
        }
    }

    /// Stores each lane's data after that of the lane before, from a pointer that all share.
    fn store_by_lane(&mut self, source: Place, pointer: &Operand, offset: i64) -> Result<Slots> {
        let (ty, size) = (source.ty.clone(), source.access.size);
        let data = self.load_from(source);
        let base = self.advanced(pointer, offset)?;
        let base = self.emit_one(Op::Lanes(LaneOp::Uniform), &[base]);
        let lane = self.emit_one(Op::Query(Query::Lane), &[]);
        let op = Op::Offset {
            bits: 32,
            constant: 0,
            indices: vec![Index {
                bits: 32,
                scale: size,
            }],
            flags: Flags::empty(),
        };
        let address = self.emit_one(op, &[base, lane]);
        self.store_to(Place::new(LDS, smallvec![address], &ty, 4)?, &data)
    }

    fn buffer_to_lds(&mut self, call: &Intrinsic, is_structured: bool) -> Result<Slots> {
        let ty = Self::words_of(call, call.immediate(2)? as u64)?;
        let first = 3 + usize::from(is_structured);
        let constant = call.immediate(first + 2)?;
        let addends = [
            self.slot(call.operand(first)?)?,
            self.number(constant as u32 as u64),
        ];
        let offset = self.narrow(IntegerOp::Wrapping(Arithmetic::Add), 32, &addends);
        let mut offsets = vec![offset, self.slot(call.operand(first + 1)?)?];
        if is_structured {
            offsets.push(self.slot(call.operand(3)?)?);
        }
        let resource = self.operand(call.operand(0)?)?;
        let source = self.buffer_place(&resource, &offsets, &ty, false)?;
        self.store_by_lane(source, call.operand(1)?, constant)
    }

    fn global_source(&mut self, call: &Intrinsic, ty: &Type, offset: i64) -> Result<Place> {
        let pointer = call.operand(0)?;
        let address = self.advanced(pointer, offset)?;
        Place::new(address_space(&pointer.ty)?, smallvec![address], ty, 4)
    }

    pub fn global_to_lds(&mut self, call: &Intrinsic) -> Result<Slots> {
        let (ty, offset) = (
            Self::words_of(call, call.immediate(2)? as u64)?,
            call.immediate(3)?,
        );
        let source = self.global_source(call, &ty, offset)?;
        self.store_by_lane(source, call.operand(1)?, offset)
    }

    /// Each lane has an address in LDS of its own.
    pub fn global_to_lds_async(&mut self, call: &Intrinsic, size: u64) -> Result<Slots> {
        let (ty, offset) = (Self::words_of(call, size)?, call.immediate(2)?);
        let source = self.global_source(call, &ty, offset)?;
        let data = self.load_from(source);
        let address = self.advanced(call.operand(1)?, offset)?;
        self.store_to(Place::new(LDS, smallvec![address], &ty, 4)?, &data)
    }
}
