//! Lowers the intrinsics that use images, as [`texel`](crate::run::launch::texel) and
//! [`texel_address`](crate::run::launch::texel_address) model them.

use smallvec::smallvec;

use super::buffers::atomic_operation;
use super::calls::Intrinsic;
use super::memory::Place;
use super::values::{bits_of, format_of};
use super::{Builder, Result};
use crate::run::ir::addresses::GLOBAL;
use crate::run::ir::float::FloatOp;
use crate::run::ir::format::Format;
use crate::run::ir::registers::Datum;
use crate::run::ir::routine::{Op, Slots};
use crate::run::launch::{ImageResult, channels};
use crate::syntax::ir::{Flags, Primitive, Type};

/// The bits of the operand before the last that ask for a status after the result.
const STATUS_BITS: i64 = 3;

impl Builder<'_, '_> {
    /// `name` is what follows `image.`.
    pub fn image_intrinsic(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let mut words = name.split('.');
        match words.next() {
            Some("store") => self.image_store(call),
            Some("atomic") => self.image_atomic(words.next().unwrap_or(""), call),
            Some("gather4") => self.image_read(ImageResult::Gathered, call),
            Some("getresinfo") => self.image_read(ImageResult::Sizes, call),
            Some("load" | "sample" | "getlod") => self.image_read(ImageResult::Texel, call),
            _ => call.unsupported(),
        }
    }

    /// Four words of the resource, and the address's first operand, which is at this position.
    fn image_sources(&mut self, call: &Intrinsic, first: usize) -> Result<Slots> {
        let operands = call.instruction.operands.get(first..).unwrap_or_default();
        let resource_at = operands
            .iter()
            .position(|operand| matches!(operand.ty, Type::Vector(4 | 8, _)));
        let Some(resource_at @ 1..) = resource_at else {
            return call.unsupported();
        };
        let (first, is_narrow) = (&operands[0], bits_of(&operands[resource_at - 1].ty)? == 16);
        let mut operand = self.slot(first)?;
        match (bits_of(&first.ty)?, is_narrow) {
            (32, true) => {
                operand = self.reinterpret(
                    &[operand],
                    &first.ty,
                    &Type::Vector(2, Primitive::Integer(16)),
                )[0]
            }
            (16, false) => return call.unsupported(),
            _ => {}
        }
        let mut sources = self.operand(&operands[resource_at])?;
        sources.truncate(4);
        sources.push(operand);
        Ok(sources)
    }

    fn image_read(&mut self, kind: ImageResult, call: &Intrinsic) -> Result<Slots> {
        let control = call.immediate(call.instruction.operands.len().saturating_sub(2))?;
        let (data, has_status) = match call.ty() {
            Type::Struct { fields, .. } if fields.len() == 2 => (&fields[0], true),
            plain => (plain, false),
        };
        let is_half = format_of(data) == Ok(Format::HALF) && !matches!(kind, ImageResult::Sizes);
        if has_status != (control & STATUS_BITS != 0)
            || control > STATUS_BITS
            || !is_half && bits_of(data) != Ok(32)
        {
            return call.unsupported();
        }
        let sources = self.image_sources(call, 1)?;
        let narrow = self.float_step(FloatOp::Resize(Format::HALF), Format::FLOAT, Flags::empty());
        let mut results = self.unknown(data);
        let channels = channels(call.immediate(0)? as u64, kind);
        // Where the status then lies is not defined.
        if has_status && channels.len() > results.len() {
            return call.unsupported();
        }
        for (result, channel) in results.iter_mut().zip(channels) {
            *result = self.emit_one(Op::Texel(channel), &sources);
            if is_half {
                *result = self.emit_one(Op::Float(narrow), &[*result]);
            }
        }
        // Every texel is there.
        if has_status {
            results.push(self.number(0));
        }
        Ok(results)
    }

    fn image_place(
        &mut self,
        call: &Intrinsic,
        first: usize,
        mask: u32,
        ty: &Type,
    ) -> Result<Place> {
        let sources = self.image_sources(call, first)?;
        let address = self.emit_one(Op::TexelAddress(mask), &sources);
        Place::new(GLOBAL, smallvec![address], ty, 4)
    }

    /// A store of 16-bit data is not compared.
    fn image_store(&mut self, call: &Intrinsic) -> Result<Slots> {
        let (data, mask) = (call.operand(0)?, call.immediate(1)? as u32 & 15);
        let (Some(element), Ok(32), 1..) = (data.ty.primitive(), bits_of(&data.ty), mask) else {
            return Ok(Slots::new());
        };
        let mut values = self.operand(data)?;
        values.resize(mask.count_ones() as usize, self.constant(Datum::UNKNOWN));
        let place = self.image_place(call, 2, mask, &Type::Vector(mask.count_ones(), element))?;
        self.store_to(place, &values)
    }

    fn image_atomic(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        if !matches!(call.ty(), Type::Primitive(Primitive::Integer(32 | 64))) {
            return call.unsupported();
        }
        // The GPU takes the first operand of `cmpswap` for the new value.
        let count = if name == "cmpswap" { 2 } else { 1 };
        let mut operands = Slots::new();
        for position in (0..count).rev() {
            operands.push(self.slot(call.operand(position)?)?);
        }
        let place = self.image_place(call, count, 0, call.ty())?;
        self.atomic_at(place, atomic_operation(name), &operands, call.instruction)
    }
}
