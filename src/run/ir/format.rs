//! The formats of floats. Every one is held in an `f64` without loss while it is computed on.

use crate::run::signature::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub bits: u32,
    pub fraction_bits: u32,
    bias: i32,
}

/// 2 to a power that a normal `f64` can have.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The exponent of a normal `f64`.
pub fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Format {
    pub const HALF: Format = Format::new(16, 10, 15);
    pub const BFLOAT: Format = Format::new(16, 7, 127);
    pub const FLOAT: Format = Format::new(32, 23, 127);
    pub const DOUBLE: Format = Format::new(64, 52, 1023);
    /// The formats of 8 bits differ from IEEE's pattern in their highest exponent and in minus
    /// zero. Only matrix operations take them, and those count no such value as known.
    pub const FP8: Format = Format::new(8, 3, 7);
    pub const BF8: Format = Format::new(8, 2, 15);
    pub const FP8_OF_GFX942: Format = Format::new(8, 3, 8);
    pub const BF8_OF_GFX942: Format = Format::new(8, 2, 16);

    const fn new(bits: u32, fraction_bits: u32, bias: i32) -> Format {
        Format {
            bits,
            fraction_bits,
            bias,
        }
    }

    pub fn of(scalar: Scalar) -> Option<Format> {
        match scalar {
            Scalar::Half => Some(Format::HALF),
            Scalar::BFloat => Some(Format::BFLOAT),
            Scalar::Float => Some(Format::FLOAT),
            Scalar::Double => Some(Format::DOUBLE),
            Scalar::Integer { .. } | Scalar::Pointer { .. } => None,
        }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The bits of plus infinity.
    pub fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub fn is_denormal(self, bits: u64) -> bool {
        (1..1 << self.fraction_bits).contains(&self.magnitude(bits))
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias)
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self.bits {
            64 => f64::from_bits(bits),
            32 => f64::from(f32::from_bits(bits as u32)),
            _ => self.decode_narrow(bits),
        }
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let magnitude = self.magnitude(bits);
        let value = if magnitude > self.infinity() {
            f64::NAN
        } else if magnitude == self.infinity() {
            f64::INFINITY
        } else {
            let exponent = (magnitude >> self.fraction_bits).max(1);
            let significand = magnitude - ((exponent - 1) << self.fraction_bits);
            let scale = exponent as i32 - self.bias - self.fraction_bits as i32;
            significand as f64 * power_of_two(scale)
        };
        if bits & self.sign_bit() == 0 {
            value
        } else {
            -value
        }
    }

    /// Rounds to the nearest value of this format, and to the even one on a tie.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self.bits {
            64 => value.to_bits(),
            32 => u64::from((value as f32).to_bits()),
            _ => self.encode_narrow(value),
        }
    }

    fn encode_narrow(self, value: f64) -> u64 {
        let sign = u64::from(value.is_sign_negative()) * self.sign_bit();
        if value.is_nan() {
            return sign | self.infinity() | self.quiet_bit();
        }
        let exponent = exponent_of(value).clamp(1 - self.bias, self.bias + 1);
        let units = value.abs() * power_of_two(self.fraction_bits as i32 - exponent);
        // A significand that rounds up to the next power of two carries into the exponent.
        let below = ((exponent + self.bias - 1) as u64) << self.fraction_bits;
        let magnitude = below.saturating_add(units.round_ties_even() as u64);
        sign | magnitude.min(self.infinity())
    }

    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }
}
