//! Arithmetic on floats, with all the latitude that LLVM has in it.
//!
//! Operations are done in the host's `f64` and rounded once more. For `+`, `-`, `*`, `/` and
//! square roots that gives the correctly rounded result in each narrower format, as an `f64` has
//! more than twice their precision. The host's choice of NaN never matters: a computed NaN is loose.

use std::f64::consts::TAU;

use super::format::{Format, exponent_of, power_of_two};
use super::integer::{Sign, signed};
use super::registers::{Certainty, Datum, Registers, Slot, lanes_in, low_bits};
use crate::syntax::ir::{Flags, Predicate};

#[derive(Clone, Copy, Debug)]
pub struct FloatStep {
    pub op: FloatOp,
    /// The format of the operands, or of the result if the operand is an integer.
    pub format: Format,
    pub flags: Flags,
    /// Denormals may be flushed, so no result that meets one is known.
    pub may_flush: bool,
    /// The result may be kept in a wider format, so it is known only if it is exact.
    pub may_stay_wide: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Negate,
    Abs,
    CopySign,
    /// Only applies the flags, for a `select` or a `phi` that has some.
    Pass,
    /// Takes a mask of classes.
    IsClass,
    Add,
    Sub,
    Mul,
    /// A product that is zero if either factor is.
    MulLegacy,
    Div,
    Rem,
    Fma,
    /// `fmuladd`, which may be fused or not.
    MulAdd,
    Sqrt,
    Canonicalize,
    /// These three give way to a number if the other operand is a NaN.
    MinNum,
    MaxNum,
    Median,
    Minimum,
    Maximum,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundEven,
    Fract,
    /// Takes an `i32`.
    Ldexp,
    Mantissa,
    /// As an integer of this many bits.
    Exponent(u32),
    Compare(Predicate),
    Resize(Format),
    /// To half, rounding toward zero.
    NarrowTowardZero,
    ToInteger {
        sign: Sign,
        bits: u32,
        saturates: bool,
    },
    FromInteger(Sign, u32),
    /// A function that one instruction approximates. Its rounded true value stands for it.
    Native(Function),
    /// A function that LLVM expands, with some error.
    Expanded(Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Reciprocal,
    ReciprocalSqrt,
    Sqrt,
    Exp2,
    Exp,
    Exp10,
    Log2,
    Log,
    Log10,
    Sin,
    Cos,
    /// These two take their angle in turns.
    SinOfTurns,
    CosOfTurns,
    Pow,
}

enum Answer {
    Float(f64),
    /// A zero of either sign, or a value near this one.
    Loose(f64),
    Integer(u64),
}

/// The bit of a float's class in a mask of `llvm.is.fpclass`.
pub fn class_of(format: Format, bits: u64) -> u16 {
    let magnitude = format.magnitude(bits);
    if format.is_nan(bits) {
        return if format.is_signalling(bits) { 1 } else { 2 };
    }
    let from_zero = if magnitude == format.infinity() {
        3
    } else if format.is_denormal(bits) {
        1
    } else {
        2 * u32::from(magnitude != 0)
    };
    if magnitude == bits {
        64 << from_zero
    } else {
        32 >> from_zero
    }
}

/// Whether sums and products of such values are exact in whatever order they are taken.
fn is_small_and_round(format: Format, value: f64) -> bool {
    let (limit, steps_per_unit) = match format.fraction_bits {
        ..10 => (8., 1.),
        10 => (32., 1.),
        _ => (1024., 4.),
    };
    value.abs() <= limit && (value * steps_per_unit).fract() == 0.
}

/// Whether a value is zero, infinite, a NaN, or of a size at which approximations do well.
fn is_moderate(value: f64) -> bool {
    !value.is_finite() || value == 0. || (1. / 1024. ..=1024.).contains(&value.abs())
}

/// The fraction in [0.5, 1) and the exponent of a finite value that is not zero.
fn split_exponent(value: f64) -> (f64, i32) {
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let value = value * power_of_two(boost);
    let fraction = f64::from_bits(value.to_bits() & !(0x7ff << 52) | 1022 << 52);
    (fraction, exponent_of(value) + 1 - boost)
}

/// `value` times 2 to the `exponent`, rounded at most once.
fn scale(value: f64, exponent: i64) -> f64 {
    if value == 0. || !value.is_finite() {
        return value;
    }
    let (fraction, own) = split_exponent(value);
    let total = (exponent + i64::from(own)).clamp(-1200, 1200) as i32;
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

impl Function {
    fn true_value(self, a: f64, b: f64) -> f64 {
        match self {
            Function::Reciprocal => a.recip(),
            Function::ReciprocalSqrt => a.sqrt().recip(),
            Function::Sqrt => a.sqrt(),
            Function::Exp2 => a.exp2(),
            Function::Exp => a.exp(),
            Function::Exp10 => 10f64.powf(a),
            Function::Log2 => a.log2(),
            Function::Log => a.ln(),
            Function::Log10 => a.log10(),
            Function::Sin => a.sin(),
            Function::Cos => a.cos(),
            Function::SinOfTurns => (a * TAU).sin(),
            Function::CosOfTurns => (a * TAU).cos(),
            Function::Pow => a.powf(b),
        }
    }

    /// The value, where any sound expansion comes near it.
    fn approximate(self, a: f64, b: f64) -> Option<Answer> {
        use Function::*;
        let value = self.true_value(a, b);
        let is_trusted = match self {
            Reciprocal | ReciprocalSqrt | Sqrt => a.is_finite() && a != 0.,
            Exp2 | Exp | Exp10 => a.abs() <= 4. || !a.is_finite(),
            Log2 | Log | Log10 => true,
            Sin | Cos | SinOfTurns | CosOfTurns => a.abs() <= 4. && value.abs() >= 0.25,
            Pow => a > 0. && a.is_finite() && b.abs() <= 4. && value != 0.,
        };
        (is_trusted && is_moderate(a) && is_moderate(value)).then_some(Answer::Loose(value))
    }
}

impl FloatStep {
    pub fn run(self, registers: &mut Registers, sources: &[Slot], result: Slot, active: u64) {
        for lane in lanes_in(active & !self.run_ordinary(registers, sources, result, active)) {
            let mut operands = [Datum::UNKNOWN; 3];
            for (operand, slot) in operands.iter_mut().zip(sources) {
                *operand = registers.get(*slot, lane);
            }
            registers.set(result, lane, self.evaluate(&operands[..sources.len()]));
        }
    }

    pub fn evaluate(self, operands: &[Datum]) -> Datum {
        self.try_evaluate(operands).unwrap_or(Datum::UNKNOWN)
    }

    fn try_evaluate(self, operands: &[Datum]) -> Option<Datum> {
        let format = self.format;
        let floats = match self.op {
            FloatOp::FromInteger(..) => 0,
            FloatOp::Ldexp | FloatOp::IsClass => 1,
            _ => operands.len(),
        };
        let mut bits = [0; 3];
        let mut open_zeros = 0u32;
        for (position, operand) in operands.iter().enumerate() {
            bits[position] = operand.bits;
            if operand.certainty == Certainty::Unknown {
                return None;
            } else if position >= floats {
                continue;
            } else if self.is_poison(format, operand.bits) {
                return None;
            }
            let is_loose = operand.certainty == Certainty::Loose;
            if format.magnitude(operand.bits) == 0 {
                open_zeros |= u32::from(is_loose || self.flags.contains(Flags::NSZ)) << position;
            } else if is_loose && !self.takes_loose(position, operand.bits) {
                return None;
            }
        }

        let mut result = self.of_bits(bits, floats)?;
        if self.only_moves_bits() && format.magnitude(bits[0]) != 0 {
            result.certainty = operands[0].certainty;
        }
        // A zero of open sign is tried with both signs.
        for flipped in (1..=open_zeros).filter(|flipped| flipped & !open_zeros == 0) {
            let flip = |i: usize| bits[i] ^ (u64::from(flipped >> i & 1) * format.sign_bit());
            let other = self.of_bits([flip(0), flip(1), flip(2)], floats)?;
            result.certainty = result.certainty.max(other.certainty);
            if other.bits != result.bits {
                let to = self.result_format()?;
                let both_zero = to.magnitude(other.bits | result.bits) == 0;
                let both_nan = to.is_nan(other.bits) && to.is_nan(result.bits);
                if !both_zero && !both_nan {
                    return None;
                }
                result.certainty = Certainty::Loose;
            }
        }
        Some(result)
    }

    fn only_moves_bits(self) -> bool {
        use FloatOp::*;
        matches!(self.op, Negate | Abs | CopySign | Pass)
    }

    /// Whether anything can be said of the result if this operand, which is not a zero, is loose.
    fn takes_loose(self, position: usize, bits: u64) -> bool {
        match self.op {
            FloatOp::IsClass => false,
            _ if self.only_moves_bits() => position == 0,
            _ => self.format.is_nan(bits),
        }
    }

    fn is_poison(self, format: Format, bits: u64) -> bool {
        self.flags.contains(Flags::NNAN) && format.is_nan(bits)
            || self.flags.contains(Flags::NINF) && format.magnitude(bits) == format.infinity()
    }

    fn result_format(self) -> Option<Format> {
        match self.op {
            FloatOp::Resize(to) => Some(to),
            FloatOp::NarrowTowardZero => Some(Format::HALF),
            FloatOp::IsClass
            | FloatOp::Compare(_)
            | FloatOp::Exponent(_)
            | FloatOp::ToInteger { .. } => None,
            _ => Some(self.format),
        }
    }

    /// The result for exact operands, of which the first `floats` are floats.
    fn of_bits(self, bits: [u64; 3], floats: usize) -> Option<Datum> {
        let format = self.format;
        let (sign, magnitude) = (format.sign_bit(), format.magnitude(bits[0]));
        let meets_denormal =
            self.may_flush && bits[..floats].iter().any(|b| format.is_denormal(*b));
        match self.op {
            FloatOp::Pass => return Some(Datum::exact(bits[0])),
            FloatOp::Negate => return Some(Datum::exact(bits[0] ^ sign)),
            FloatOp::Abs => return Some(Datum::exact(magnitude)),
            FloatOp::CopySign => return Some(Datum::exact(magnitude | bits[1] & sign)),
            FloatOp::IsClass => {
                let is_member = class_of(format, bits[0]) & bits[1] as u16 != 0;
                return Some(Datum::exact(is_member.into()));
            }
            _ if meets_denormal => return None,
            FloatOp::Compare(_) => {}
            // LLVM need not quiet a signalling NaN, and its versions differ on the minimum of one.
            _ if bits[..floats].iter().any(|b| format.is_signalling(*b)) => return None,
            _ => {}
        }

        let operands = bits.map(|bits| format.decode(bits));
        let integer = bits[floats.min(2)];
        let (value, is_loose) = match self.answer(operands, integer)? {
            Answer::Integer(value) => return Some(Datum::exact(value)),
            Answer::Float(value) => (value, false),
            Answer::Loose(value) => (value, true),
        };
        let to = self.result_format()?;
        let result = to.encode(value);
        let is_tiny = value != 0. && value.abs() <= to.smallest_normal();
        let may_differ =
            self.may_stay_wide && !is_loose && !value.is_nan() && to.decode(result) != value;
        if self.is_poison(to, result) || may_differ || is_tiny && (self.may_flush || is_loose) {
            return None;
        }
        if self.flags.contains(Flags::REASSOC) && self.may_be_regrouped() {
            let mut values = operands[..floats].iter().chain([&value]);
            if !values.all(|value| is_small_and_round(format, *value)) {
                return None;
            }
        }
        let sign_is_open = self.flags.intersects(Flags::NSZ | Flags::REASSOC);
        if is_loose || value.is_nan() || to.magnitude(result) == 0 && sign_is_open {
            return Some(Datum::loose(result));
        }
        Some(Datum::exact(result))
    }

    fn may_be_regrouped(self) -> bool {
        use FloatOp::*;
        matches!(self.op, Add | Sub | Mul | Div | Fma | MulAdd)
    }

    fn answer(self, [a, b, c]: [f64; 3], integer: u64) -> Option<Answer> {
        let format = self.format;
        let is_approximate = self.flags.intersects(Flags::AFN | Flags::ARCP);
        let may_fuse = self.flags.contains(Flags::CONTRACT);
        let is_special = a == 0. || !a.is_finite();
        Some(Answer::Float(match self.op {
            // A value that is added to itself may become a product, and be fused before it overflows.
            FloatOp::Add
                if may_fuse && a == b && !is_special && format.round(a + b).is_infinite() =>
            {
                return None;
            }
            FloatOp::Add => a + b,
            FloatOp::Sub => a - b,
            FloatOp::MulLegacy if a == 0. || b == 0. => return Some(Answer::Loose(0.)),
            FloatOp::Mul if may_fuse && !self.is_exact_product(a, b) => return None,
            FloatOp::Mul | FloatOp::MulLegacy => a * b,
            FloatOp::Div if is_approximate => return self.approximate_quotient(a, b),
            FloatOp::Div => a / b,
            // LLVM expands this as a - trunc(a / b) * b, which is right only for such operands.
            FloatOp::Rem => {
                let is_simple = is_small_and_round(format, a) && is_small_and_round(format, b);
                return (is_simple && a % b != 0. && b != 0.).then_some(Answer::Float(a % b));
            }
            FloatOp::Fma => self.fused(a, b, c)?,
            FloatOp::MulAdd => {
                let fused = self.fused(a, b, c)?;
                let apart = format.round(a * b) + c;
                let is_tiny = a != 0. && b != 0. && (a * b).abs() <= format.smallest_normal();
                let agree = format.encode(fused) == format.encode(apart)
                    || fused.is_nan() && apart.is_nan();
                return (agree && !is_tiny).then_some(Answer::Float(fused));
            }
            FloatOp::Sqrt if is_approximate || may_fuse => return Function::Sqrt.approximate(a, b),
            FloatOp::Sqrt => a.sqrt(),
            FloatOp::MinNum | FloatOp::MaxNum if a == 0. && b == 0. => {
                return Some(Answer::Loose(0.));
            }
            FloatOp::MinNum => a.min(b),
            FloatOp::MaxNum => a.max(b),
            FloatOp::Median if a.is_nan() || b.is_nan() || c.is_nan() => return None,
            FloatOp::Median => match a.min(b).max(a.max(b).min(c)) {
                0. => return Some(Answer::Loose(0.)),
                median => median,
            },
            FloatOp::Minimum | FloatOp::Maximum if a.is_nan() || b.is_nan() => f64::NAN,
            FloatOp::Minimum => std::cmp::min_by(a, b, f64::total_cmp),
            FloatOp::Maximum => std::cmp::max_by(a, b, f64::total_cmp),
            FloatOp::Floor => a.floor(),
            FloatOp::Ceil => a.ceil(),
            FloatOp::Trunc => a.trunc(),
            FloatOp::Round => a.round(),
            FloatOp::RoundEven => a.round_ties_even(),
            FloatOp::Fract if !a.is_finite() || format.round(a - a.floor()) == 1. => return None,
            FloatOp::Fract => a - a.floor(),
            FloatOp::Ldexp => scale(a, i64::from(integer as i32)),
            FloatOp::Mantissa if a.is_infinite() => return None,
            FloatOp::Mantissa if !is_special => split_exponent(a).0,
            FloatOp::NarrowTowardZero => {
                let nearest = Format::HALF.encode(a);
                let overshoots = Format::HALF.decode(nearest).abs() > a.abs();
                Format::HALF.decode(nearest - u64::from(overshoots))
            }
            // With `afn` a double may reach 16 bits by way of a float.
            FloatOp::Resize(to) if is_approximate && to.bits == 16 => rounded_either_way(to, a)?,
            // LLVM may fuse across a conversion, and so round only once.
            FloatOp::Resize(to) if may_fuse && to.round(a) != a => return None,
            FloatOp::FromInteger(sign, bits) => self.convert_integer(sign, bits, integer)?,
            FloatOp::Native(function) if format == Format::FLOAT => function.true_value(a, b),
            FloatOp::Native(function) | FloatOp::Expanded(function) => {
                return function.approximate(a, b);
            }
            FloatOp::Compare(_) | FloatOp::Exponent(_) | FloatOp::ToInteger { .. } => {
                return self.integer_answer(a, b).map(Answer::Integer);
            }
            _ => a,
        }))
    }

    fn integer_answer(self, a: f64, b: f64) -> Option<u64> {
        match self.op {
            FloatOp::Compare(predicate) => {
                let relation = match a.partial_cmp(&b) {
                    None => Predicate::UNORDERED,
                    Some(std::cmp::Ordering::Less) => Predicate::LESS,
                    Some(std::cmp::Ordering::Equal) => Predicate::EQUAL,
                    Some(std::cmp::Ordering::Greater) => Predicate::GREATER,
                };
                Some(predicate.contains(relation).into())
            }
            FloatOp::Exponent(_) if a == 0. => Some(0),
            FloatOp::Exponent(bits) if a.is_finite() => {
                Some(split_exponent(a).1 as u64 & low_bits(bits))
            }
            FloatOp::ToInteger {
                sign,
                bits,
                saturates,
            } => {
                let (lowest, highest) = match sign {
                    Sign::Unsigned => (0, (1 << bits) - 1),
                    Sign::Signed => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
                };
                let value = (a as i128).clamp(lowest, highest);
                let fits = value == a as i128 && !a.is_nan();
                (fits || saturates).then_some(value as u64 & low_bits(bits))
            }
            _ => None,
        }
    }

    /// Whether fusing the product into a sum cannot change that sum.
    fn is_exact_product(self, a: f64, b: f64) -> bool {
        let product = self.format.round(a * b);
        let is_trivial = a == 0. || b == 0. || !a.is_finite() || !b.is_finite();
        is_trivial || product.abs() > 1e-280 && a.mul_add(b, -product) == 0.
    }

    fn fused(self, a: f64, b: f64, c: f64) -> Option<f64> {
        let single = || f64::from((a as f32).mul_add(b as f32, c as f32));
        match self.format {
            Format::DOUBLE => Some(a.mul_add(b, c)),
            Format::FLOAT => {
                // A result that rounds to zero must still be seen to be tiny.
                let wide = a.mul_add(b, c);
                Some(if single() == 0. { wide } else { single() })
            }
            // A GPU that lacks the instruction computes in floats, and so rounds twice.
            narrow => rounded_either_way(narrow, a.mul_add(b, c)),
        }
    }

    /// A quotient that may be computed with an approximate reciprocal.
    fn approximate_quotient(self, a: f64, b: f64) -> Option<Answer> {
        let quotient = a / b;
        if ![a, b, quotient]
            .into_iter()
            .all(|x| x.is_finite() && is_moderate(x))
        {
            return None;
        }
        let reciprocal_is_exact = split_exponent(b).0.abs() == 0.5;
        // The reciprocal of a root may become one instruction, which never sees the root.
        if reciprocal_is_exact && a != 0. && a.abs() != 1. {
            return Some(Answer::Float(quotient));
        }
        Some(Answer::Loose(quotient))
    }

    fn convert_integer(self, sign: Sign, bits: u32, integer: u64) -> Option<f64> {
        let value = match sign {
            Sign::Unsigned => i128::from(integer),
            Sign::Signed => signed(integer.into(), bits),
        };
        match self.format {
            _ if value < 0 && self.flags.contains(Flags::NNEG) => None,
            Format::DOUBLE => Some(value as f64),
            Format::FLOAT => Some(f64::from(value as f32)),
            narrow => rounded_either_way(narrow, value as f64),
        }
    }
}

/// `value`, if rounding it to a float first makes no difference to its rounding to `format`.
fn rounded_either_way(format: Format, value: f64) -> Option<f64> {
    let twice = format.encode(Format::FLOAT.round(value));
    (value.is_nan() || twice == format.encode(value)).then_some(value)
}
