//! The formats of floats in registers. An `f64` holds a value of any of them without loss.

use half::{bf16, f16};

use crate::isa::{Element, Type};
use crate::run::machine::ones;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
}

/// Rounds to a 32-bit float whose last bit tells whether anything was lost, so that rounding it
/// again to fewer bits gives what one rounding would.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

impl Format {
    /// Of a type or its elements.
    pub fn of(ty: Type) -> Option<Format> {
        match (ty.element, ty.bits) {
            (Element::Float, 16) => Some(Format::Half),
            (Element::BrainFloat, 16) => Some(Format::Brain),
            (Element::Float, 32) => Some(Format::Single),
            (Element::Float, 64) => Some(Format::Double),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Format::Half | Format::Brain => 16,
            Format::Single => 32,
            Format::Double => 64,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Format::Half => 10,
            Format::Brain => 7,
            Format::Single => 23,
            Format::Double => 52,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// With its bias.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & (self.sign() - 1)) >> self.fraction_bits()) as i32
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.sign() - (1 << self.fraction_bits())
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits >> (self.fraction_bits() - 1) & 1 == 0
    }

    /// A denormal becomes the zero of its sign.
    pub fn flushed(self, bits: u64) -> u64 {
        if self.exponent(bits) == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Format::Half => f16::from_bits(bits as u16).to_f32_const().into(),
            Format::Brain => bf16::from_bits(bits as u16).to_f32().into(),
            Format::Single => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        }
    }

    /// Rounds to the nearest, and to the even one on a tie.
    #[inline]
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Format::Half => f16::from_f32_const(rounded_to_odd(value)).to_bits().into(),
            Format::Brain => bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
            Format::Single => (value as f32).to_bits().into(),
            Format::Double => value.to_bits(),
        }
    }

    pub fn rounded(self, value: f64) -> f64 {
        self.value(self.nearest(value))
    }

    /// A NaN of another format, made quiet, with as much of its payload as fits. The host's own
    /// conversions need not keep that.
    pub fn converted_nan(self, from: Format, bits: u64) -> u64 {
        let payload = bits << (64 - from.fraction_bits()) >> (64 - self.fraction_bits());
        let quiet_nan = ones(self.bits() - 1) & !ones(self.fraction_bits() - 1);
        let sign = if bits & from.sign() == 0 {
            0
        } else {
            self.sign()
        };
        sign | quiet_nan | payload
    }

    /// The bit for a value in the mask that `v_cmp_class` takes.
    pub fn class(self, bits: u64) -> u32 {
        let value = self.value(bits);
        let from_infinity = match value.abs() {
            _ if self.is_nan(bits) => return u32::from(!self.is_signalling(bits)),
            f64::INFINITY => 0,
            0. => 3,
            _ if self.exponent(bits) == 0 => 2,
            _ => 1,
        };
        if value.is_sign_negative() {
            2 + from_infinity
        } else {
            9 - from_infinity
        }
    }
}

/// The fraction, from a half up to 1, and the exponent of a finite value that is not zero.
pub fn split(value: f64) -> (f64, i32) {
    if value.is_subnormal() {
        let (fraction, exponent) = split(value * 2f64.powi(60));
        return (fraction, exponent - 60);
    }
    let exponent = Format::Double.exponent(value.to_bits()) - 1022;
    (
        f64::from_bits(value.to_bits().wrapping_sub((exponent as u64) << 52)),
        exponent,
    )
}

/// `value` times 2 to the `exponent`, rounded once.
pub fn scaled(value: f64, exponent: i64) -> f64 {
    if value == 0. || !value.is_finite() {
        return value;
    }
    let (fraction, own) = split(value);
    let total = (exponent + i64::from(own)).clamp(-1100, 1100) as i32;
    let first = total.clamp(-900, 900);
    fraction * 2f64.powi(first) * 2f64.powi(total - first)
}
