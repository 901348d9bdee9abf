//! Constants as bits, and the initial bytes of variables.

use super::format::Format;
use super::layout::{self, Part};
use super::registers::{Datum, low_bits};
use crate::syntax::ir::{Operand, Type, Value};

/// One part of a constant that is a number, all zeros or undefined. `first_bit` is within the
/// number.
pub fn literal(value: &Value, part: Part) -> Option<Datum> {
    let bits = match value {
        Value::Zero => 0,
        Value::Undefined => return Some(Datum::UNKNOWN),
        Value::Integer(value) => (value >> part.first_bit.min(127)) as u64,
        Value::FloatBits(bits) => *bits,
        Value::Real(value) => {
            let format = Format::of(part.scalar)?;
            let (bits, dropped) = (value.to_bits(), 52 - format.fraction_bits);
            if value.is_nan() {
                // A conversion would make a signalling NaN quiet.
                let sign = (bits >> 63) * format.sign_bit();
                sign | format.infinity() | (bits & low_bits(52)) >> dropped
            } else {
                format.encode(*value)
            }
        }
        _ => return None,
    };
    Some(Datum::exact(bits & low_bits(part.scalar.bits())))
}

/// Writes a constant as it lies in memory. Padding, and what is not a plain number or the address
/// of a symbol, is left as it is.
pub fn write_constant(
    constant: &Operand,
    bytes: &mut [Option<u8>],
    address_of: &mut dyn FnMut(&str) -> Datum,
) {
    let Operand { ty, value } = constant;
    let stride = match ty {
        Type::Vector(_, element) if !layout::scalar(*element).bits().is_multiple_of(8) => return,
        Type::Vector(_, element) => Some(u64::from(layout::scalar(*element).bits() / 8)),
        _ => None,
    };
    let mut write_member = |index: u64, member: &Operand| {
        let offset = stride.map_or_else(|| layout::member_offset(ty, index), |size| size * index);
        if let Some(rest) = bytes.get_mut(offset as usize..) {
            write_constant(member, rest, address_of);
        }
    };
    match value {
        Value::Members(members) => {
            for (index, member) in (0..).zip(members) {
                write_member(index, member);
            }
        }
        Value::Splat(element) => {
            for index in 0..ty.element_count() as u64 {
                write_member(index, element);
            }
        }
        Value::Bytes(text) => {
            for (byte, value) in bytes.iter_mut().zip(text) {
                *byte = Some(*value);
            }
        }
        Value::Zero => {
            for byte in bytes.iter_mut().take(layout::store_size(ty) as usize) {
                *byte = Some(0);
            }
        }
        _ if matches!(ty, Type::Primitive(_)) => {
            for part in layout::parts(ty) {
                let datum = match value {
                    Value::Global(name) => Some(address_of(name)),
                    _ => literal(value, part),
                };
                let Some(bits) = datum.and_then(Datum::exact_bits) else {
                    continue;
                };
                let values = &bits.to_le_bytes()[..part.scalar.bits().div_ceil(8) as usize];
                for (byte, value) in bytes
                    .iter_mut()
                    .skip(part.first_bit as usize / 8)
                    .zip(values)
                {
                    *byte = Some(*value);
                }
            }
        }
        _ => {}
    }
}
