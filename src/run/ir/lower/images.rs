//! Lowers the intrinsics that use images. A store has no effect, as images are not compared.

use super::calls::Intrinsic;
use super::values::bits_of;
use super::{Builder, Result};
use crate::run::ir::routine::{Op, Slots};
use crate::run::launch::{ImageResult, channels};
use crate::syntax::ir::{Primitive, Type};

impl Builder<'_, '_> {
    /// `name` is what follows `image.`.
    pub fn image_intrinsic(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let operation = name.split('.').next().unwrap_or(name);
        if operation == "store" {
            return Ok(Slots::new());
        }
        let operands = &call.instruction.operands;
        let resource_at = operands
            .iter()
            .position(|operand| matches!(operand.ty, Type::Vector(4 | 8, _)));
        let is_read = matches!(
            operation,
            "load" | "sample" | "gather4" | "getresinfo" | "getlod"
        );
        let asks_for_status = call.immediate(operands.len().saturating_sub(2))? != 0;
        let (true, Some(resource_at @ 2..), false, Ok(32)) =
            (is_read, resource_at, asks_for_status, bits_of(call.ty()))
        else {
            return call.unsupported();
        };
        let address = &operands[1..resource_at];
        let (first, is_narrow) = (&address[0], bits_of(&address[address.len() - 1].ty)? == 16);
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
        let kind = match operation {
            "gather4" => ImageResult::Gathered,
            "getresinfo" => ImageResult::Sizes,
            _ => ImageResult::Texel,
        };
        let mut results = self.unknown(call.ty());
        for (result, channel) in results
            .iter_mut()
            .zip(channels(call.immediate(0)? as u64, kind))
        {
            *result = self.emit_one(Op::Texel(channel), &sources);
        }
        Ok(results)
    }
}
