//! Constants, drawn from those that LLVM's combines and the hardware's encodings treat specially.

use super::types::{Element, Type};
use crate::rng::Rng;

/// Zeros, inline constants, their neighbours, and some that have no short encoding.
const FLOATS: [f64; 20] = [
    0.,
    0.,
    -0.,
    -0.,
    1.,
    1.,
    -1.,
    0.5,
    -0.5,
    2.,
    -2.,
    4.,
    3.,
    0.25,
    255.,
    256.,
    -128.,
    1.5,
    f64::INFINITY,
    f64::NEG_INFINITY,
];

/// Gives each element the value that `draw` makes, or all of them one such value.
fn filled(ty: Type, rng: &mut Rng, mut draw: impl FnMut(&mut Rng) -> String) -> String {
    let (element, first) = (Type::scalar(ty.element), draw(rng));
    if ty.length == 1 {
        return first;
    }
    if rng.percent(50) {
        return format!("splat ({element} {first})");
    }
    let all: Vec<_> = (0..ty.length)
        .map(|_| format!("{element} {}", draw(rng)))
        .collect();
    format!("<{}>", all.join(", "))
}

/// The low bits of `value`, as LLVM writes an integer of that width.
fn wrapped(value: i128, bits: u32) -> String {
    let unused = 128 - bits;
    (value << unused >> unused).to_string()
}

fn low_mask(bits: usize) -> i128 {
    (u128::MAX >> (128 - bits)).cast_signed()
}

/// A position among `bits`, most often the edge of a byte.
fn position(bits: u32, rng: &mut Rng) -> usize {
    let bits = bits as usize;
    match rng.below(10) {
        0..5 if bits > 8 => 8 * rng.within(1..=(bits - 1) / 8),
        5 => bits - 1,
        6 => 1 % bits,
        _ => rng.below(bits),
    }
}

fn mask(bits: u32, rng: &mut Rng) -> i128 {
    let low = low_mask(position(bits, rng).max(1));
    match rng.below(10) {
        0..6 => low,
        6 => !low,
        7 => 0xff << (position(bits, rng) / 8 * 8),
        8 => 1 << position(bits, rng),
        _ => low << position(bits, rng),
    }
}

fn integer(bits: u32, rng: &mut Rng) -> i128 {
    match rng.below(10) {
        0..3 => rng.pick(&[0, 1, -1, -1]),
        3 | 4 => rng.pick(&[2, 3, 4, 7, 10, 64, 65, 90, -2, -16, -17, 0x3f80_0000]),
        5 | 6 => mask(bits, rng),
        7 | 8 => (1_i128 << position(bits, rng)).wrapping_add(rng.pick(&[-1, 0, 0, 1])),
        _ => i128::from(rng.draw()),
    }
}

/// Every float type holds these exactly, so the bits of a double can stand for each.
fn float(value: f64) -> String {
    format!("0x{:016X}", value.to_bits())
}

pub fn any(ty: Type, rng: &mut Rng) -> String {
    filled(ty, rng, |rng| match ty.element {
        Element::Integer(bits) => wrapped(integer(bits, rng), bits),
        _ => float(rng.pick(&FLOATS)),
    })
}

pub fn any_mask(ty: Type, rng: &mut Rng) -> String {
    let bits = ty.element.bits();
    filled(ty, rng, |rng| wrapped(mask(bits, rng), bits))
}

pub fn any_shift(ty: Type, rng: &mut Rng) -> String {
    let bits = ty.element.bits();
    filled(ty, rng, |rng| wrapped(position(bits, rng) as i128, bits))
}

/// The same number in each element.
pub fn exactly(ty: Type, number: i128) -> String {
    let element = match ty.element {
        Element::Integer(bits) => wrapped(number, bits),
        _ => float(number as f64),
    };
    if ty.length == 1 {
        element
    } else {
        format!("splat ({} {element})", Type::scalar(ty.element))
    }
}

/// The mask of a `shufflevector` that makes `length` elements from two vectors of `source` each.
pub fn shuffle(length: u32, source: u32, rng: &mut Rng) -> String {
    let index = |_| format!("i32 {}", rng.below(2 * source as usize));
    let indices: Vec<_> = (0..length).map(index).collect();
    format!("<{length} x i32> <{}>", indices.join(", "))
}
