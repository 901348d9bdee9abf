//! Operations on integers and bits.

use super::operands::Column;
use super::{Calculation, Flag, truths};
use crate::isa::{Element, Operation, Type};
use crate::run::machine::ones;

/// Fills `results`, and gives each lane's flag. `None` if the operation is not modelled.
pub fn evaluate(
    calculation: &Calculation,
    [a, b, c, _]: [&Column; 4],
    results: &mut [u64],
) -> Option<u64> {
    let Calculation {
        operation, flag, ..
    } = *calculation;
    let integers = Integers::of(calculation);
    if let Operation::Compare(condition) = operation {
        let [less, equal, greater, _] = truths(condition);
        let holds = |(a, b): (&u64, &u64)| {
            if a == b {
                equal
            } else if integers.is_less(*a, *b) {
                less
            } else {
                greater
            }
        };
        let pairs = a.iter().zip(b).take(results.len());
        return Some(
            pairs
                .rev()
                .fold(0, |flags, pair| flags << 1 | u64::from(holds(pair))),
        );
    }
    let saturates = calculation.clamps || operation == Operation::Convert;
    if (saturates || flag.is_some()) && integers.exact(operation, 0, 0, 0).is_some() {
        let (lowest, highest) = range_of(calculation.result_type);
        let mut overflows = 0;
        for (lane, result) in results.iter_mut().enumerate() {
            let exact = integers.exact(operation, a[lane], b[lane], c[lane])?;
            let nearest = exact.clamp(lowest, highest);
            overflows |= u64::from(nearest != exact) << lane;
            *result = if saturates { nearest } else { exact } as u64;
        }
        return Some(overflows);
    }
    // Each common operation gets a loop of its own, with no dispatch inside it.
    macro_rules! dispatch {
        ($($common:ident),*) => {
            match operation {
                $(Operation::$common => integers.each_lane(Operation::$common, [a, b, c], results),)*
                _ => integers.each_lane(operation, [a, b, c], results),
            }
        };
    }
    dispatch!(
        Move,
        Select,
        Add,
        Subtract,
        Multiply,
        MultiplyAdd,
        Add3,
        ShiftAdd,
        AddShift,
        XorAdd,
        And,
        Or,
        Xor,
        AndOr,
        Or3,
        Xor3,
        ShiftLeft,
        ShiftRight,
        ShiftOr,
        AlignBits
    )?;
    Some(match operation {
        _ if flag != Some(Flag::Scc) => 0,
        Operation::Min => integers.is_less(a[0], b[0]).into(),
        Operation::Max => integers.is_less(b[0], a[0]).into(),
        _ => (results[0] & ones(integers.result_bits) != 0).into(),
    })
}

pub fn range_of(ty: Type) -> (i128, i128) {
    match ty.element {
        Element::Signed => (-1 << (ty.bits - 1), (1 << (ty.bits - 1)) - 1),
        _ => (0, (1 << ty.bits) - 1),
    }
}

/// The element at `index` of a value of a type.
fn element(value: u64, ty: Type, index: u8) -> i64 {
    let bits = u32::from(ty.bits);
    let at_top = value >> (bits * u32::from(index)) << (64 - bits);
    if ty.element == Element::Signed {
        at_top as i64 >> (64 - bits)
    } else {
        (at_top >> (64 - bits)) as i64
    }
}

fn byte(value: u64, index: u32) -> u64 {
    value >> (8 * index) & 0xff
}

/// One byte of the result of `v_perm_b32`.
fn chosen_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..=7 => byte(bytes, selector as u32),
        8..=11 if byte(bytes, 2 * (selector as u32 - 8) + 1) >= 0x80 => 0xff,
        8..=12 => 0,
        _ => 0xff,
    }
}

/// For each group of four bits, 1 in its lowest if any of them is set.
fn quads_in_use(mask: u64) -> u64 {
    (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111
}

/// The position of a bit, or -1 if it is not among `bits`.
fn position_or_none(position: u32, bits: u32) -> u64 {
    if position < bits {
        position.into()
    } else {
        u64::MAX
    }
}

#[derive(Clone, Copy)]
struct Integers<'c> {
    calculation: &'c Calculation,
    /// These two are of the first source.
    bits: u32,
    is_signed: bool,
    result_bits: u32,
}

impl Integers<'_> {
    fn of(calculation: &Calculation) -> Integers<'_> {
        let first = calculation.source_types[0];
        Integers {
            calculation,
            bits: first.total_bits(),
            is_signed: first.element == Element::Signed,
            result_bits: calculation.result_type.total_bits(),
        }
    }

    #[inline(always)]
    fn is_less(self, a: u64, b: u64) -> bool {
        if self.is_signed {
            (a as i64) < b as i64
        } else {
            a < b
        }
    }

    fn min(self, a: u64, b: u64) -> u64 {
        if self.is_less(a, b) { a } else { b }
    }

    fn max(self, a: u64, b: u64) -> u64 {
        if self.is_less(a, b) { b } else { a }
    }

    #[inline(always)]
    fn wide(self, value: u64) -> i128 {
        if self.is_signed {
            (value as i64).into()
        } else {
            value.into()
        }
    }

    /// The result with no bound on its size, for the operations that can carry or saturate.
    #[inline(always)]
    fn exact(self, operation: Operation, a: u64, b: u64, c: u64) -> Option<i128> {
        let (x, y, z) = (self.wide(a), self.wide(b), self.wide(c));
        Some(match operation {
            Operation::Convert => x,
            Operation::Add | Operation::AddWithCarry => x + y + z,
            Operation::Subtract | Operation::SubtractWithBorrow => x - y - z,
            Operation::Multiply | Operation::MultiplyAdd => x.wrapping_mul(y).wrapping_add(z),
            Operation::ScaledAdd(amount) => (x << amount) + y,
            Operation::Dot | Operation::Sad | Operation::MaskedSad | Operation::SadHigh => {
                self.sum_of_elements(operation, a, b, c).into()
            }
            _ => return None,
        })
    }

    fn sum_of_elements(self, operation: Operation, a: u64, b: u64, c: u64) -> i64 {
        let [first, second, _] = self.calculation.source_types;
        let term = |index| {
            let (a, b) = (element(a, first, index), element(b, second, index));
            match operation {
                Operation::Dot => a * b,
                Operation::MaskedSad if b == 0 => 0,
                Operation::SadHigh => (a - b).abs() << 16,
                _ => (a - b).abs(),
            }
        };
        (0..first.count).map(term).sum::<i64>() + c as i64
    }

    #[inline(always)]
    fn each_lane(
        self,
        operation: Operation,
        [a, b, c]: [&Column; 3],
        results: &mut [u64],
    ) -> Option<()> {
        for (((result, a), b), c) in results.iter_mut().zip(a).zip(b).zip(c) {
            *result = self.wrapping(operation, *a, *b, *c)?;
        }
        Some(())
    }

    /// The result, with any bits above its type's.
    #[inline(always)]
    fn wrapping(self, operation: Operation, a: u64, b: u64, c: u64) -> Option<u64> {
        let amount = |value: u64| value as u32 & (self.bits - 1);
        Some(match operation {
            Operation::Move => a,
            Operation::Select if c != 0 => a,
            Operation::Select => b,
            Operation::Add => a.wrapping_add(b),
            Operation::Subtract => a.wrapping_sub(b),
            Operation::Multiply => a.wrapping_mul(b),
            Operation::MultiplyAdd => a.wrapping_mul(b).wrapping_add(c),
            Operation::Add3 => a.wrapping_add(b).wrapping_add(c),
            Operation::ShiftAdd => (a << amount(b)).wrapping_add(c),
            Operation::AddShift => a.wrapping_add(b) << amount(c),
            Operation::XorAdd => (a ^ b).wrapping_add(c),
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Xor => a ^ b,
            Operation::AndOr => a & b | c,
            Operation::Or3 => a | b | c,
            Operation::Xor3 => a ^ b ^ c,
            Operation::ShiftLeft => a << amount(b),
            Operation::ShiftRight if self.is_signed => (a as i64 >> amount(b)) as u64,
            Operation::ShiftRight => a >> amount(b),
            Operation::ShiftOr => a << amount(b) | c,
            Operation::AlignBits => (a << 32 | b) >> (c & 31),
            _ => return self.arithmetic(operation, a, b, c),
        })
    }

    fn arithmetic(self, operation: Operation, a: u64, b: u64, c: u64) -> Option<u64> {
        let saturated = |value: i64| {
            let (lowest, highest) = range_of(self.calculation.result_type);
            i128::from(value).clamp(lowest, highest) as u64 & 0xff
        };
        Some(match operation {
            Operation::MultiplyHigh => (a.wrapping_mul(b) as i64 >> 32) as u64,
            Operation::Absolute => (a as i64).unsigned_abs(),
            Operation::AbsoluteDifference => (a.wrapping_sub(b) as i32).unsigned_abs().into(),
            Operation::Min => self.min(a, b),
            Operation::Max => self.max(a, b),
            Operation::Min3 => self.min(self.min(a, b), c),
            Operation::Max3 => self.max(self.max(a, b), c),
            Operation::MinMax => self.max(self.min(a, b), c),
            Operation::MaxMin => self.min(self.max(a, b), c),
            Operation::Median => self.max(self.min(a, b), self.min(self.max(a, b), c)),
            Operation::AddMin | Operation::AddMax => {
                let (lowest, highest) = range_of(self.calculation.result_type);
                let sum = (self.wide(a) + self.wide(b)).clamp(lowest, highest) as u64;
                if operation == Operation::AddMin {
                    self.min(sum, c)
                } else {
                    self.max(sum, c)
                }
            }
            Operation::AverageBytes => (0..4)
                .map(|i| ((byte(a, i) + byte(b, i) + (byte(c, i) & 1)) >> 1) << (8 * i))
                .sum(),
            Operation::Saturate
                if self.result_bits == 16 && self.calculation.result_type.count == 2 =>
            {
                let ty = self.calculation.source_types[0];
                saturated(element(a, ty, 0)) | saturated(element(a, ty, 1)) << 8
            }
            Operation::ShiftAndPack => {
                saturated(a as i64 >> (c & 31)) | saturated(b as i64 >> (c & 31)) << 8
            }
            _ => match self.exact(operation, a, b, c) {
                Some(exact) => exact as u64,
                None => return self.on_bits(operation, a, b, c),
            },
        })
    }

    fn on_bits(self, operation: Operation, a: u64, b: u64, c: u64) -> Option<u64> {
        let bits = self.bits;
        let in_result = |position: u64| position as u32 & (self.result_bits - 1);
        Some(match operation {
            Operation::Not => !a,
            Operation::Nand => !(a & b),
            Operation::Nor => !(a | b),
            Operation::Xnor => !(a ^ b),
            Operation::AndNot => a & !b,
            Operation::OrNot => a | !b,
            Operation::InsertField => a & b | !a & c,
            Operation::TruthTable => {
                let row = |index: u8| {
                    0u64.wrapping_sub((self.calculation.truth_table >> index & 1).into())
                };
                let choose =
                    |selector: u64, clear: u64, set: u64| !selector & clear | selector & set;
                let quarter = |first| choose(c, row(first), row(first + 1));
                choose(
                    a,
                    choose(b, quarter(0), quarter(2)),
                    choose(b, quarter(4), quarter(6)),
                )
            }
            Operation::AlignBytes => (a << 32 | b) >> (8 * (c & 3)),
            Operation::PermuteBytes => (0..4)
                .map(|i| chosen_byte(a << 32 | b, byte(c, i)) << (8 * i))
                .sum(),
            // The scalar instruction has the width in the upper half of its second source.
            Operation::ExtractField if self.calculation.is_scalar => {
                self.field(a, in_result(b), (b >> 16 & 0x7f) as u32)
            }
            Operation::ExtractField => self.field(a, in_result(b), in_result(c)),
            Operation::FieldMask => ones(in_result(a)) << in_result(b),
            Operation::SetBit => b | 1 << in_result(a),
            Operation::ClearBit => b & !(1 << in_result(a)),
            Operation::TestBitSet => a >> in_result(b) & 1,
            Operation::TestBitClear => !a >> in_result(b) & 1,
            Operation::CountOnes => u64::from(a.count_ones()) + b,
            Operation::CountZeros => (bits - a.count_ones()).into(),
            Operation::CountLowLanes => u64::from((a & c).count_ones()) + b,
            Operation::CountHighLanes => u64::from((a & c >> 32).count_ones()) + b,
            Operation::FirstOne => position_or_none(a.trailing_zeros(), bits),
            Operation::FirstZero => position_or_none(a.trailing_ones(), bits),
            Operation::LeadingBits => {
                let magnitude = if self.is_less(a, 0) { !a } else { a };
                position_or_none(magnitude.leading_zeros() - (64 - bits), bits)
            }
            Operation::ReverseBits => a.reverse_bits() >> (64 - bits),
            Operation::ReplicateBits => (0..64).map(|bit| (a >> (bit / 2) & 1) << bit).sum(),
            Operation::WholeQuads => quads_in_use(a) * 0xf,
            Operation::QuadMask => (0..16)
                .map(|quad| (quads_in_use(a) >> (4 * quad) & 1) << quad)
                .sum(),
            _ => return None,
        })
    }

    fn field(self, value: u64, first_bit: u32, width: u32) -> u64 {
        let unused = 64 - width.min(64);
        match width {
            0 => 0,
            _ if self.is_signed => ((value as i64 >> first_bit) << unused >> unused) as u64,
            _ => value >> first_bit << unused >> unused,
        }
    }
}
