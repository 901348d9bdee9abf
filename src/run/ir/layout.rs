//! Sizes and offsets by AMDGPU's data layout, which `llc` imposes on every module.

use crate::run::signature::Scalar;
use crate::syntax::ir::{Primitive, Type};

/// A piece of a value that fits one slot. A vector has one for each element, an integer one for
/// each 64 bits, and a buffer pointer one for each word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// In the value's layout in memory.
    pub first_bit: u64,
    pub scalar: Scalar,
}

impl Part {
    pub fn end_bit(self) -> u64 {
        self.first_bit + u64::from(self.scalar.bits())
    }
}

pub fn scalar(primitive: Primitive) -> Scalar {
    match primitive {
        Primitive::Integer(bits) => Scalar::Integer { bits },
        Primitive::Half => Scalar::Half,
        Primitive::BFloat => Scalar::BFloat,
        Primitive::Float => Scalar::Float,
        Primitive::Double => Scalar::Double,
        Primitive::Pointer(address_space) => Scalar::Pointer {
            address_space,
            bits: match address_space {
                2 | 3 | 5 | 6 | 10..=15 => 32,
                7 => 160,
                8 => 128,
                9 => 192,
                _ => 64,
            },
        },
    }
}

/// The bytes that a store writes.
pub fn store_size(ty: &Type) -> u64 {
    match ty.primitive() {
        Some(element) => {
            (u64::from(scalar(element).bits()) * ty.element_count() as u64).div_ceil(8)
        }
        None => size(ty),
    }
}

pub fn alignment(ty: &Type) -> u64 {
    match ty {
        Type::Primitive(Primitive::Integer(_)) => store_size(ty).next_power_of_two().min(8),
        Type::Primitive(_) | Type::Vector(..) => store_size(ty).next_power_of_two(),
        Type::Array(_, element) => alignment(element),
        Type::Struct {
            packed: false,
            fields,
        } => fields.iter().map(alignment).max().unwrap_or(1),
        Type::Struct { packed: true, .. } | Type::Void | Type::Opaque => 1,
    }
}

/// The distance between two in an array.
pub fn size(ty: &Type) -> u64 {
    let unpadded = match ty {
        Type::Primitive(_) | Type::Vector(..) => store_size(ty),
        Type::Array(count, element) => return count.saturating_mul(size(element)).min(1 << 48),
        Type::Struct { fields, .. } => match fields.last() {
            Some(last) => member_offset(ty, fields.len() as u64 - 1) + size(last),
            None => 0,
        },
        Type::Void | Type::Opaque => 0,
    };
    unpadded.next_multiple_of(alignment(ty))
}

/// Where a field of a struct or an element of an array starts, in bytes.
pub fn member_offset(ty: &Type, index: u64) -> u64 {
    let Type::Struct { packed, fields } = ty else {
        return ty.member(index).map_or(0, |element| size(&element) * index);
    };
    let mut offset = 0u64;
    for (position, field) in (0..).zip(fields.iter()) {
        if !packed {
            offset = offset.next_multiple_of(alignment(field));
        }
        if position == index {
            break;
        }
        offset += size(field);
    }
    offset
}

/// The number of fields or elements of a struct or an array.
pub fn member_count(ty: &Type) -> u64 {
    match ty {
        Type::Array(count, _) => *count,
        Type::Struct { fields, .. } => fields.len() as u64,
        _ => 0,
    }
}

/// The parts of a value, in the order of their bits.
pub fn parts(ty: &Type) -> Vec<Part> {
    let mut parts = Vec::new();
    add_parts(ty, 0, false, &mut parts);
    parts
}

/// The same, but each starts on a byte: a vector such as `<8 x i1>` counts as one integer.
pub fn memory_parts(ty: &Type) -> Vec<Part> {
    let mut parts = Vec::new();
    add_parts(ty, 0, true, &mut parts);
    parts
}

fn add_parts(ty: &Type, first_bit: u64, on_bytes: bool, parts: &mut Vec<Part>) {
    let Some(element) = ty.primitive().map(scalar) else {
        for index in 0..member_count(ty) {
            if let Some(member) = ty.member(index) {
                let start = first_bit + member_offset(ty, index) * 8;
                add_parts(&member, start, on_bytes, parts);
            }
        }
        return;
    };
    let (bits, count) = (element.bits(), ty.element_count() as u32);
    if on_bytes && count > 1 && bits % 8 != 0 {
        return add_parts(&Type::integer(bits * count), first_bit, on_bytes, parts);
    }
    let limb = match element {
        Scalar::Pointer { bits: 65.., .. } => 32,
        _ => 64,
    };
    for index in 0..count {
        for low in (0..bits).step_by(limb as usize) {
            let scalar = if bits <= 64 {
                element
            } else {
                let bits = (bits - low).min(limb);
                Scalar::Integer { bits }
            };
            let first_bit = first_bit + u64::from(index * bits + low);
            parts.push(Part { first_bit, scalar });
        }
    }
}
