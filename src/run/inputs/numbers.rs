//! Invents integers and floats. Uniform random bits seldom show a bug, so most are edge values.

use super::plan::{Floats, Integers, Style};
use super::roles::Roles;
use super::steering::Clues;
use crate::rng::Rng;
use crate::run::ir::format::{Format, power_of_two};
use crate::run::ir::registers::low_bits;

/// What one work-item's next number is drawn from.
pub struct Numbers<'a> {
    pub rng: &'a mut Rng,
    pub style: Style,
    pub clues: &'a Clues,
    /// The constants of a branch that this input may turn towards a block not yet reached.
    pub wanted: Option<&'a [u64]>,
    pub is_tamed: bool,
    /// Some faults need all operands at the very ends of their types at once.
    pub is_extreme: bool,
    /// The number before, as two inputs often matter most when they are equal or adjacent.
    pub last: u64,
}

const FLOAT_ROLES: [(Roles, Format); 4] = [
    (Roles::DOUBLES, Format::DOUBLE),
    (Roles::FLOATS, Format::FLOAT),
    (Roles::HALVES, Format::HALF),
    (Roles::BFLOATS, Format::BFLOAT),
];

impl Numbers<'_> {
    fn below(&mut self, bound: usize) -> u64 {
        self.rng.below(bound) as u64
    }

    /// The value, or one just beside it.
    fn near(&mut self, value: u64) -> u64 {
        value.wrapping_add_signed(self.rng.pick(&[0, 0, 0, 0, 1, -1, 1, -1, 2, -2]))
    }

    pub fn integer(&mut self, bits: u32, roles: Roles) -> u64 {
        let value = self.integer_of_any_width(bits, roles) & low_bits(bits);
        if value == 0 && roles.contains(Roles::DIVISOR) {
            1
        } else {
            value
        }
    }

    fn integer_of_any_width(&mut self, bits: u32, roles: Roles) -> u64 {
        if bits == 1 {
            return self.rng.draw();
        }
        if let Some(constants) = self.wanted
            && self.rng.percent(if self.is_tamed { 0 } else { 75 })
        {
            let constant = self.rng.pick(constants);
            return self.near(constant);
        }
        if roles.contains(Roles::EXPECTED) && (self.is_tamed || self.rng.percent(50)) {
            return self.last;
        }
        if roles.contains(Roles::POINTER) && !roles.intersects(Roles::INDEX | Roles::BOUND) {
            // It is part of an address.
            return 64 * self.below(256);
        }
        let is_magnitude = roles.intersects(Roles::INDEX | Roles::BOUND);
        match self.style.integers {
            Integers::Multiples(unit) if is_magnitude => return unit * (1 + self.below(3)),
            Integers::Edges
                if roles.contains(Roles::INDEX) && !self.is_tamed && self.rng.percent(4) =>
            {
                return self.edge(bits);
            }
            // A negative index shows whether it is widened with its sign.
            Integers::Edges
                if roles.contains(Roles::INDEX) && !self.is_tamed && self.rng.percent(12) =>
            {
                return self.magnitude(roles).wrapping_neg();
            }
            _ if is_magnitude => return self.magnitude(roles),
            // A division that is done in fewer bits overflows on the lowest value of that width.
            Integers::Edges
                if roles.contains(Roles::DIVISOR) && !self.is_tamed && self.rng.percent(20) =>
            {
                return u64::MAX;
            }
            Integers::Edges if roles.contains(Roles::DIVIDEND) && self.rng.percent(25) => {
                return u64::MAX << (self.rng.pick(&[7, 15, 23, 23, 31, 31, 31]) % bits);
            }
            _ => {}
        }
        if roles.contains(Roles::ELEMENT) && !self.clues.constants.is_empty() {
            // The position of each element is among the constants.
            let constant = self.rng.pick(&self.clues.constants);
            if constant < 256 && !self.is_tamed && self.rng.percent(60) {
                return constant;
            }
            let count = self.rng.pick(&[2, 4, 8, 16]);
            return self.below(count);
        } else if roles.contains(Roles::SHIFT) && self.rng.percent(90) {
            let count = self.rng.pick(&[bits, bits, 32, 8]);
            return self.below(count as usize);
        } else if self.is_tamed && self.rng.percent(75) || self.style.integers == Integers::Small {
            return 1 + self.below(7);
        }
        let bitcast = FLOAT_ROLES.iter().find(|(role, _)| roles.contains(*role));
        let format = match (bitcast, self.style.floats) {
            (Some((_, format)), _) => Some(*format),
            (None, Floats::Edges) => None,
            (None, _) => self.clues.factor_format,
        };
        match format {
            Some(format) if bits >= format.bits => {
                let places = (0..bits).step_by(format.bits as usize);
                places.map(|place| self.float(format) << place).sum()
            }
            _ => self.edge(bits),
        }
    }

    /// A value that keeps an address near its object, and a loop short.
    fn magnitude(&mut self, roles: Roles) -> u64 {
        let is_small = self.is_tamed || self.style.integers == Integers::Small;
        let value = match (roles.contains(Roles::BOUND), is_small) {
            (_, true) => u64::from(roles.contains(Roles::BOUND)) + self.below(3),
            (true, false) => {
                let count = self.rng.pick(&[4, 4, 10, 70]);
                self.below(count)
            }
            (false, false) => {
                let count = self.rng.pick(&[4, 16, 64, 256]);
                self.below(count)
            }
        };
        if roles.contains(Roles::BYTE_OFFSET) && (is_small || self.style.aligns_offsets) {
            return value * 16;
        }
        value
    }

    fn edge(&mut self, bits: u32) -> u64 {
        if self.is_extreme {
            let sign = 1 << (bits - 1);
            return self
                .rng
                .pick(&[0, 1, u64::MAX, u64::MAX, sign, sign, sign - 1]);
        }
        let constants = &self.clues.constants;
        match self.below(16) {
            0..3 => self.rng.draw(),
            3 => self.rng.draw() >> (63 - self.below(bits as usize)),
            4 => self.below(17).wrapping_sub(8),
            5..7 => self.near(self.last),
            7..10 if !constants.is_empty() => {
                let constant = self.rng.pick(constants);
                self.near(constant)
            }
            10 => {
                let byte =
                    |place| u64::from(self.rng.pick(&[0u8, 0, 1, 0x7f, 0x80, 0xff, 0xff])) << place;
                (0..64).step_by(8).map(byte).sum()
            }
            // The borders of the types that an operation may be narrowed to matter most.
            choice => {
                let exponent = if choice % 2 == 0 {
                    self.rng.pick(&[0, 0, 7, 8, 15, 16, 23, 24, 31, 31, 32, 63]) % bits
                } else {
                    self.below(bits as usize) as u32
                };
                let value = self.near(1 << exponent);
                if self.rng.percent(50) {
                    value
                } else {
                    value.wrapping_neg()
                }
            }
        }
    }

    pub fn float(&mut self, format: Format) -> u64 {
        if let Some(constants) = self.wanted
            && self.rng.percent(50)
        {
            let constant = self.rng.pick(constants);
            return self.near(constant) & low_bits(format.bits);
        }
        let small = match self.style.floats {
            Floats::Edges if !self.is_tamed => return self.edge_float(format),
            Floats::Sparse if self.rng.percent(90) => 0.,
            Floats::Sparse => 1.,
            _ if self.clues.factor_format.is_some() => self.below(5) as f64 - 2.,
            _ => self
                .rng
                .pick(&[1., 2., 3., 4., 5., 7., 0., 0.5, -1., -2., -3., -6.]),
        };
        format.encode(small)
    }

    fn edge_float(&mut self, format: Format) -> u64 {
        let constants = &self.clues.constants;
        let (infinity, smallest_normal) = (format.infinity(), 1 << format.fraction_bits);
        let magnitude = match self.below(16) {
            _ if self.is_extreme => self.rng.pick(&[
                0,
                0,
                format.encode(1.),
                infinity,
                infinity | format.quiet_bit(),
            ]),
            0..2 => 0,
            2 => self.rng.pick(&[infinity, infinity | format.quiet_bit()]),
            3 => self.rng.pick(&[
                1,
                smallest_normal - 1,
                smallest_normal,
                infinity - 1,
                infinity | format.quiet_bit() | 1,
            ]),
            4..6 => format.encode(self.below(33) as f64 / 2.),
            6 => {
                let exponent = self.rng.pick(&[
                    -24, -14, -1, 0, 0, 7, 8, 11, 15, 16, 23, 24, 31, 32, 52, 63, 64,
                ]);
                self.near(format.encode(power_of_two(exponent)))
            }
            7 => self.near(self.last),
            8..10 if !constants.is_empty() => {
                let constant = self.rng.pick(constants);
                self.near(constant)
            }
            10 => self.rng.draw(),
            11 => {
                // Beside the middle between two values of a narrower format, where rounding twice goes wrong.
                let kept = self.rng.pick(&[7, 10, 23]).min(format.fraction_bits - 1);
                let middle = (self.rng.draw() << 1 | 1) << (format.fraction_bits - kept - 1);
                self.near(format.encode(1.) | middle & (smallest_normal - 1))
            }
            _ => {
                let exponent = self.below(12) as i32 - 5;
                format.encode(power_of_two(exponent)) | self.rng.draw() & (smallest_normal - 1)
            }
        };
        let bits = format.magnitude(magnitude) | self.rng.draw() & format.sign_bit();
        // Little is known of what any operation makes of a signalling NaN.
        if format.is_nan(bits) && self.rng.percent(90) {
            bits | format.quiet_bit()
        } else {
            bits
        }
    }
}
