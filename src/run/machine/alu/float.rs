//! Operations on floats, by the `MODE` register.
//!
//! They are done in the host's `f64` and rounded to the result's format. For a sum, a product, a
//! quotient and a root that is the correctly rounded result, as an `f64` has more than twice the
//! precision of a 32-bit float. A fused multiply-add is done in the format's own precision.

use std::cmp::Ordering;
use std::f64::consts::TAU;

use super::format::{Format, scaled, split};
use super::integer::range_of;
use super::operands::Column;
use super::{Calculation, division, truths};
use crate::code::OutputScale;
use crate::gpu::Generation;
use crate::isa::Operation;
use crate::run::launch::lanes_in;
use crate::run::machine::wave::Mode;

pub struct Floats<'c> {
    calculation: &'c Calculation,
    /// `None` for an integer.
    formats: [Option<Format>; 3],
    /// Of the result, or of the first source if the result is no float.
    format: Format,
    flushes_sources: [bool; 3],
    flushes_result: bool,
    /// `min` and `max` give a NaN if a source is a signalling one.
    heeds_signalling: bool,
    clamps_nan: bool,
    approximation_ulps: i32,
    pub approximated: bool,
}

/// Whether an operation flushes the denormals of 32-bit floats in every mode.
fn always_flushes(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        MultiplyAdd
            | MultiplyAddLegacy
            | MultiplyAddMixed
            | Reciprocal
            | Root
            | ReciprocalRoot
            | Exp
            | Log
    )
}

/// The lesser, with a negative zero below a positive one. A NaN gives way to a number.
fn lesser(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || a == b && a.is_sign_negative() {
        a
    } else {
        b
    }
}

fn greater(a: f64, b: f64) -> f64 {
    -lesser(-a, -b)
}

fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0. || b == 0. { 0. } else { a * b }
}

impl<'c> Floats<'c> {
    /// `None` for a format or a rounding mode that is not modelled.
    pub fn new(
        calculation: &'c Calculation,
        mode: Mode,
        generation: Generation,
        approximation_ulps: i32,
    ) -> Option<Self> {
        let types = calculation.source_types;
        let formats = types.map(Format::of);
        let result_format = Format::of(calculation.result_type);
        let is_known = formats[0].is_some() == types[0].is_float()
            && result_format.is_some() == calculation.result_type.is_float();
        if !is_known || mode.0 >> Mode::ROUNDING_AT & 0xf != 0 {
            return None;
        }
        let flushes = |format: Option<Format>, direction: u32| match format {
            None | Some(Format::Brain) => false,
            Some(Format::Single) => {
                always_flushes(calculation.operation)
                    || !mode.has(1 << (Mode::DENORMALS_AT + direction))
            }
            // The conversions of gfx6 and gfx7 keep 16-bit denormals in every mode.
            Some(Format::Half) if generation < Generation::Gfx8 => false,
            Some(_) => {
                calculation.operation == Operation::MultiplyAdd
                    || !mode.has(4 << (Mode::DENORMALS_AT + direction))
            }
        };
        let has_modes = generation < Generation::Gfx12;
        Some(Floats {
            calculation,
            formats,
            format: result_format.or(formats[0])?,
            flushes_sources: formats.map(|format| flushes(format, 0)),
            flushes_result: flushes(result_format, 1),
            heeds_signalling: has_modes && mode.has(Mode::IEEE),
            clamps_nan: !has_modes || mode.has(Mode::DX10_CLAMP),
            approximation_ulps,
            approximated: false,
        })
    }

    /// Fills `results` in these lanes, and gives each lane's flag.
    pub fn evaluate(
        &mut self,
        [a, b, c, d]: [&Column; 4],
        lanes: u64,
        results: &mut Column,
    ) -> Option<u64> {
        let mut flags = 0;
        for lane in lanes_in(lanes) {
            let (result, flag) = self.in_lane([a[lane], b[lane], c[lane]], d[lane] != 0)?;
            results[lane] = result;
            flags |= u64::from(flag) << lane;
        }
        Some(flags)
    }

    #[inline]
    fn source(&self, position: usize, bits: u64) -> f64 {
        match self.formats[position] {
            Some(format) if self.flushes_sources[position] => format.value(format.flushed(bits)),
            Some(format) => format.value(bits),
            None => bits as i64 as f64,
        }
    }

    fn in_lane(&mut self, bits: [u64; 3], is_scaled: bool) -> Option<(u64, bool)> {
        let (format, operation) = (self.format, self.calculation.operation);
        let (a, b, c) = (
            self.source(0, bits[0]),
            self.source(1, bits[1]),
            self.source(2, bits[2]),
        );
        let value = match operation {
            Operation::Compare(condition) => {
                let case = a
                    .partial_cmp(&b)
                    .map_or(3, |order| (order as i8 + 1) as usize);
                return Some((0, truths(condition)[case]));
            }
            Operation::Classify => return Some((0, bits[1] >> format.class(bits[0]) & 1 == 1)),
            Operation::Pack if self.flushes_sources[0] => {
                return Some((format.flushed(bits[0]), false));
            }
            Operation::Pack => return Some((bits[0], false)),
            _ if !self.calculation.result_type.is_float() => {
                return Some((self.integer_result(a)?, false));
            }
            Operation::Convert if a.is_nan() && !self.calculation.clamps => {
                return Some((format.converted_nan(self.formats[0]?, bits[0]), false));
            }
            Operation::MinLegacy | Operation::MaxLegacy if !self.calculation.clamps => {
                let takes_first = self.legacy_order(a, b)
                    == Some(if operation == Operation::MinLegacy {
                        Ordering::Less
                    } else {
                        Ordering::Greater
                    });
                return Some((bits[usize::from(!takes_first)], false));
            }
            Operation::DivideScale => {
                let (value, has_changed) = division::scale(format, a, b, c);
                return Some((format.nearest(value), has_changed));
            }
            Operation::DivideFmas if is_scaled => division::scaled_fma(format, a, b, c),
            Operation::Dot => self.dot(bits[0], bits[1], c)?,
            Operation::ConvertByte(index) => (bits[0] >> (8 * index) & 0xff) as f64,
            _ => match self.arithmetic(a, b, c) {
                Some(value) => value,
                None => self
                    .extreme(bits, a, b, c)
                    .or_else(|| self.approximation(a))?,
            },
        };
        Some((self.finished(value), false))
    }

    /// The manuals disagree on which of two zeros a legacy minimum or maximum takes, so a run that
    /// meets the case counts as approximate, and is tried each way.
    fn legacy_order(&mut self, a: f64, b: f64) -> Option<Ordering> {
        self.approximated |= a == b && a.to_bits() != b.to_bits();
        Some(a.partial_cmp(&b)?.then(self.approximation_ulps.cmp(&0)))
    }

    /// Rounds a result, and applies the output modifiers.
    #[inline]
    fn finished(&self, value: f64) -> u64 {
        let format = self.format;
        let mut value = match self.calculation.scale {
            OutputScale::One => value,
            OutputScale::Two => format.rounded(value) * 2.,
            OutputScale::Four => format.rounded(value) * 4.,
            OutputScale::Half => format.rounded(value) / 2.,
        };
        if self.calculation.clamps && (self.clamps_nan || !value.is_nan()) {
            value = lesser(greater(value, 0.), 1.);
        }
        let bits = format.nearest(value);
        if self.flushes_result {
            format.flushed(bits)
        } else {
            bits
        }
    }

    #[inline]
    fn arithmetic(&self, a: f64, b: f64, c: f64) -> Option<f64> {
        let format = self.format;
        let flushed = |format: Format, value| format.value(format.flushed(format.nearest(value)));
        let single_fma = || f64::from((a as f32).mul_add(b as f32, c as f32));
        let is_special = a == 0. || !a.is_finite();
        Some(match self.calculation.operation {
            Operation::Convert => a,
            Operation::Add => a + b,
            Operation::Subtract => a - b,
            Operation::Multiply => a * b,
            Operation::MultiplyLegacy => legacy_product(a, b),
            Operation::MultiplyAdd => flushed(format, a * b) + c,
            Operation::MultiplyAddLegacy => flushed(format, legacy_product(a, b)) + c,
            Operation::MultiplyAddMixed => {
                flushed(Format::Single, flushed(Format::Single, a * b) + c)
            }
            Operation::FmaLegacy if a == 0. || b == 0. => 0. + c,
            Operation::FmaMixed | Operation::FmaLegacy => single_fma(),
            Operation::Fma | Operation::DivideFmas if format == Format::Single => single_fma(),
            Operation::Fma | Operation::DivideFmas => a.mul_add(b, c),
            Operation::DivideFixup => division::fix_up(format, a, b, c),
            Operation::Floor => a.floor(),
            Operation::Ceil => a.ceil(),
            Operation::Truncate => a.trunc(),
            Operation::RoundEven => a.round_ties_even(),
            Operation::Fract if !a.is_finite() => f64::NAN,
            Operation::Fract => (a - a.floor()).min(format.value(format.nearest(1.) - 1)),
            Operation::Mantissa if is_special => a,
            Operation::Mantissa => split(a).0,
            Operation::Scale => scaled(a, b as i64),
            Operation::ConvertTowardZero => {
                let nearest = format.nearest(a);
                format.value(nearest - u64::from(format.value(nearest).abs() > a.abs()))
            }
            _ => return None,
        })
    }

    /// The minimums and maximums.
    fn extreme(&self, bits: [u64; 3], a: f64, b: f64, c: f64) -> Option<f64> {
        use Operation::*;
        let operation = self.calculation.operation;
        let poisons = |position: usize| match operation {
            Minimum | Maximum | Minimum3 | Maximum3 | MinimumMaximum | MaximumMinimum => {
                self.format.is_nan(bits[position])
            }
            _ => self.heeds_signalling && self.format.is_signalling(bits[position]),
        };
        type Choice = fn(f64, f64) -> f64;
        let (first, second): (Choice, Choice) = match operation {
            Median if !a.is_nan() && !b.is_nan() && !c.is_nan() => {
                return Some(greater(lesser(a, b), lesser(greater(a, b), c)));
            }
            Min | Minimum | Min3 | Minimum3 | Median => (lesser, lesser),
            Max | Maximum | Max3 | Maximum3 => (greater, greater),
            MinMax | MinimumMaximum => (lesser, greater),
            MaxMin | MaximumMinimum => (greater, lesser),
            _ => return None,
        };
        let is_nan = poisons(0) || poisons(1);
        let of_two = if is_nan { f64::NAN } else { first(a, b) };
        let spreads_nan = matches!(
            operation,
            Minimum3 | Maximum3 | MinimumMaximum | MaximumMinimum
        );
        Some(match self.formats[2] {
            None => of_two,
            Some(_) if poisons(2) || is_nan && spreads_nan => f64::NAN,
            Some(_) => second(of_two, c),
        })
    }

    /// The rounded true value stands for the hardware's, unless the run asks for a neighbour.
    fn approximation(&mut self, a: f64) -> Option<f64> {
        let value = match self.calculation.operation {
            Operation::Reciprocal => a.recip(),
            Operation::Root => a.sqrt(),
            Operation::ReciprocalRoot => a.sqrt().recip(),
            Operation::Exp => a.exp2(),
            Operation::Log => a.log2(),
            Operation::Sin => (a.fract() * TAU).sin(),
            Operation::Cos => (a.fract() * TAU).cos(),
            Operation::Tanh => a.tanh(),
            _ => return None,
        };
        let format = self.format;
        let rounded = format.rounded(value);
        let is_exact =
            rounded == value && (format != Format::Double || value as f32 as f64 == value);
        if is_exact || rounded == 0. || !rounded.is_finite() {
            return Some(value);
        }
        self.approximated = true;
        Some(
            format.value(
                format
                    .nearest(value)
                    .wrapping_add_signed(self.approximation_ulps.into()),
            ),
        )
    }

    /// How it rounds is not documented, so it is modelled only where no order of the sums does.
    fn dot(&self, a: u64, b: u64, addend: f64) -> Option<f64> {
        let format = self.formats[0]?;
        let [low, high] = [0, 16].map(|shift| format.value(a >> shift) * format.value(b >> shift));
        let sums = [low + high, low + addend, high + addend, low + high + addend];
        sums.iter()
            .all(|sum| self.format.rounded(*sum) == *sum)
            .then_some(sums[3])
    }

    /// A NaN gives zero, and what does not fit the nearest value that does.
    fn integer_result(&self, a: f64) -> Option<u64> {
        let (lowest, highest) = range_of(self.calculation.result_type);
        let value = match self.calculation.operation {
            Operation::Convert => a,
            Operation::ConvertFloor => a.floor(),
            Operation::ConvertNearest => self.format.rounded(a + 0.5).floor(),
            Operation::Exponent => match a.is_finite().then(|| a.partial_cmp(&0.)).flatten() {
                None | Some(Ordering::Equal) => 0.,
                Some(_) => split(a).1.into(),
            },
            _ => return None,
        };
        Some((value as i128).clamp(lowest, highest) as u64)
    }
}
