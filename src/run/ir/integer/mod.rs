//! Arithmetic on integers of up to 128 bits.

pub mod hardware;

use self::hardware::HardwareOp;
use super::registers::{Datum, Doubt, Registers, Slot, lanes_in};
use crate::syntax::ir::{Flags, Predicate};

#[derive(Clone, Copy, Debug)]
pub struct IntegerStep {
    pub op: IntegerOp,
    /// The width of the operands. Above 64, each operand and the result take two slots.
    pub bits: u32,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Wrapping(Arithmetic),
    Saturating(Arithmetic, Sign),
    Overflows(Arithmetic, Sign),
    Divide(Sign),
    Remainder(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    FunnelLeft,
    FunnelRight,
    Compare(Predicate),
    /// -1, 0 or 1, in this many bits.
    Order(Sign, u32),
    Min(Sign),
    Max(Sign),
    /// These three take a flag that makes the result poison for the lowest value or for zero.
    Abs,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
    /// From this many bits.
    Extend(Sign, u32),
    /// To this many bits.
    Truncate(u32),
    Hardware(HardwareOp),
}

#[inline(always)]
fn wrap(value: u128, bits: u32) -> u128 {
    value & (u128::MAX >> (128 - bits))
}

#[inline(always)]
pub fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

/// The true result, if it fits in `bits`.
#[inline(always)]
fn checked(op: Arithmetic, sign: Sign, bits: u32, a: u128, b: u128) -> Option<u128> {
    if sign == Sign::Unsigned {
        let result = match op {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Sub => a.checked_sub(b),
            Arithmetic::Mul => a.checked_mul(b),
        }?;
        return (wrap(result, bits) == result).then_some(result);
    }
    let (a, b) = (signed(a, bits), signed(b, bits));
    let result = match op {
        Arithmetic::Add => a.checked_add(b),
        Arithmetic::Sub => a.checked_sub(b),
        Arithmetic::Mul => a.checked_mul(b),
    }?;
    (signed(result as u128, bits) == result).then_some(result as u128)
}

#[inline(always)]
fn is_less(sign: Sign, bits: u32, a: u128, b: u128) -> bool {
    let bias = u128::from(sign == Sign::Signed) << (bits - 1);
    a ^ bias < b ^ bias
}

impl IntegerStep {
    pub fn new(op: IntegerOp, bits: u32) -> IntegerStep {
        let flags = Flags::empty();
        IntegerStep { op, bits, flags }
    }

    /// The result, or `None` for poison and for a division that is undefined.
    #[inline(always)]
    pub fn evaluate(self, a: u128, b: u128, c: u128) -> Option<u128> {
        let IntegerStep { op, bits, flags } = self;
        let lowest = 1 << (bits - 1);
        let shift = (b < u128::from(bits)).then_some(b as u32);
        let result = match op {
            IntegerOp::Wrapping(Arithmetic::Add) => a.wrapping_add(b),
            IntegerOp::Wrapping(Arithmetic::Sub) => a.wrapping_sub(b),
            IntegerOp::Wrapping(Arithmetic::Mul) => a.wrapping_mul(b),
            IntegerOp::Saturating(op, sign) => {
                let limit = match sign {
                    Sign::Unsigned if op == Arithmetic::Sub => 0,
                    Sign::Unsigned => u128::MAX,
                    Sign::Signed => lowest - u128::from(a < lowest),
                };
                checked(op, sign, bits, a, b).unwrap_or(limit)
            }
            IntegerOp::Overflows(op, sign) => u128::from(checked(op, sign, bits, a, b).is_none()),
            IntegerOp::Divide(Sign::Unsigned) => a.checked_div(b)?,
            IntegerOp::Remainder(Sign::Unsigned) => a.checked_rem(b)?,
            IntegerOp::Divide(_) | IntegerOp::Remainder(_) if self.is_undefined(a, b) => {
                return None;
            }
            IntegerOp::Divide(Sign::Signed) => (signed(a, bits) / signed(b, bits)) as u128,
            IntegerOp::Remainder(Sign::Signed) => (signed(a, bits) % signed(b, bits)) as u128,
            IntegerOp::And => a & b,
            IntegerOp::Or => a | b,
            IntegerOp::Xor => a ^ b,
            IntegerOp::ShiftLeft => a << shift?,
            IntegerOp::ShiftRight(Sign::Unsigned) => a >> shift?,
            IntegerOp::ShiftRight(Sign::Signed) => (signed(a, bits) >> shift?) as u128,
            IntegerOp::FunnelLeft | IntegerOp::FunnelRight => {
                let amount = (c % u128::from(bits)) as u32;
                let is_left = op == IntegerOp::FunnelLeft;
                let left = if is_left { amount } else { bits - amount };
                a.unbounded_shl(left) | b.unbounded_shr(bits - left)
            }
            IntegerOp::Compare(predicate) => {
                let is_signed = predicate.contains(Predicate::SIGNED);
                let sign = if is_signed {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                let relation = if a == b {
                    Predicate::EQUAL
                } else if is_less(sign, bits, a, b) {
                    Predicate::LESS
                } else {
                    Predicate::GREATER
                };
                u128::from(predicate.contains(relation))
            }
            IntegerOp::Order(sign, to) if is_less(sign, bits, a, b) => return Some(wrap(!0, to)),
            IntegerOp::Order(..) => u128::from(a != b),
            IntegerOp::Min(sign) if is_less(sign, bits, a, b) => a,
            IntegerOp::Max(sign) if is_less(sign, bits, b, a) => a,
            IntegerOp::Min(_) | IntegerOp::Max(_) => b,
            IntegerOp::Abs if a == lowest && b != 0 => return None,
            IntegerOp::Abs => signed(a, bits).unsigned_abs(),
            IntegerOp::LeadingZeros | IntegerOp::TrailingZeros if a == 0 && b != 0 => return None,
            IntegerOp::LeadingZeros => u128::from(a.leading_zeros() - (128 - bits)),
            IntegerOp::TrailingZeros => u128::from(a.trailing_zeros().min(bits)),
            IntegerOp::CountOnes => u128::from(a.count_ones()),
            IntegerOp::SwapBytes => a.swap_bytes() >> (128 - bits),
            IntegerOp::ReverseBits => a.reverse_bits() >> (128 - bits),
            IntegerOp::Extend(Sign::Unsigned, _) => a,
            IntegerOp::Extend(Sign::Signed, from) => signed(a, from) as u128,
            IntegerOp::Truncate(to) => wrap(a, to),
            IntegerOp::Hardware(op) => u128::from(op.evaluate(a as u64, b as u64, c as u64)?),
        };
        let result = wrap(result, bits);
        (flags.is_empty() || self.keeps_promises(a, b, result)).then_some(result)
    }

    /// Whether the flags that would make the result poison all hold.
    fn keeps_promises(self, a: u128, b: u128, result: u128) -> bool {
        let IntegerStep { op, bits, flags } = self;
        let holds = |flag, condition: bool| condition || !flags.contains(flag);
        match op {
            IntegerOp::Wrapping(op) => {
                let fits = |sign| checked(op, sign, bits, a, b).is_some();
                (!flags.contains(Flags::NUW) || fits(Sign::Unsigned))
                    && (!flags.contains(Flags::NSW) || fits(Sign::Signed))
            }
            IntegerOp::ShiftLeft => {
                holds(Flags::NUW, result >> b == a)
                    && holds(Flags::NSW, signed(result, bits) >> b == signed(a, bits))
            }
            IntegerOp::Truncate(to) => {
                holds(Flags::NUW, result == a)
                    && holds(Flags::NSW, signed(result, to) == signed(a, bits))
            }
            IntegerOp::ShiftRight(_) => holds(Flags::EXACT, wrap(result << b, bits) == a),
            IntegerOp::Divide(_) => holds(Flags::EXACT, wrap(result.wrapping_mul(b), bits) == a),
            IntegerOp::Or => holds(Flags::DISJOINT, a & b == 0),
            IntegerOp::Extend(_, from) => holds(Flags::NNEG, a >> (from - 1) == 0),
            IntegerOp::Compare(_) => holds(Flags::SAMESIGN, (a ^ b) >> (bits - 1) == 0),
            _ => true,
        }
    }

    /// Whether a division by `b` has undefined behaviour.
    fn is_undefined(self, a: u128, b: u128) -> bool {
        let (IntegerOp::Divide(sign) | IntegerOp::Remainder(sign)) = self.op else {
            return false;
        };
        b == 0 || sign == Sign::Signed && a == 1 << (self.bits - 1) && signed(b, self.bits) == -1
    }

    /// Runs the step, and gives the lanes among `active` in which its behaviour is undefined.
    pub fn run(
        self,
        registers: &mut Registers,
        sources: &[Slot],
        result: Slot,
        active: u64,
    ) -> u64 {
        let is_division = matches!(self.op, IntegerOp::Divide(_) | IntegerOp::Remainder(_));
        if self.bits <= 64 && !is_division {
            self.run_narrow(registers, sources, result);
            return 0;
        }
        let limbs = self.bits.div_ceil(64) as usize;
        let inexact = registers.inexact(sources);
        let mut undefined = 0;
        if is_division {
            undefined = registers.inexact(&sources[limbs..]) & active;
        }
        for lane in lanes_in(active) {
            let mut operands = [0; 3];
            for (position, slot) in sources.iter().enumerate() {
                let limb = u128::from(registers.lanes(*slot)[lane]);
                operands[position / limbs] |= limb << (position % limbs * 64);
            }
            let [a, b, c] = operands;
            undefined |= u64::from(self.is_undefined(a, b)) << lane;
            let value = self.evaluate(a, b, c);
            for limb in 0..limbs {
                let datum = match value {
                    Some(value) if inexact >> lane & 1 == 0 => {
                        Datum::exact((value >> (64 * limb)) as u64)
                    }
                    _ => Datum::UNKNOWN,
                };
                registers.set(result + limb as Slot, lane, datum);
            }
        }
        undefined
    }

    /// Computes every lane, active or not. An inactive lane whose result is still needed still has
    /// the same sources, since their definitions dominate this step.
    pub fn run_narrow(self, registers: &mut Registers, sources: &[Slot], result: Slot) {
        let inexact = registers.inexact(sources);
        let (earlier, results) = registers.split(result);
        let source = |position: usize| earlier.lanes(sources[position.min(sources.len() - 1)]);
        let operands = [source(0), source(1), source(2)];
        // Each common operation gets a loop of its own, with no dispatch inside it.
        macro_rules! dispatch {
            ($($op:expr),*) => {
                $(if self.op == $op {
                    IntegerStep { op: $op, ..self }.each_lane(operands, results)
                } else)* {
                    self.each_lane(operands, results)
                }
            };
        }
        let poison = dispatch!(
            IntegerOp::Wrapping(Arithmetic::Add),
            IntegerOp::And,
            IntegerOp::Or,
            IntegerOp::Xor,
            IntegerOp::ShiftLeft,
            IntegerOp::ShiftRight(Sign::Unsigned)
        );
        let unknown = inexact | poison;
        registers.doubts[result as usize] = Doubt { unknown, loose: 0 };
    }

    /// Gives the lanes whose result is poison.
    #[inline(always)]
    fn each_lane(self, [a, b, c]: [&[u64]; 3], results: &mut [u64]) -> u64 {
        let mut poison = 0;
        for (lane, (((result, a), b), c)) in results.iter_mut().zip(a).zip(b).zip(c).enumerate() {
            match self.evaluate((*a).into(), (*b).into(), (*c).into()) {
                Some(value) => *result = value as u64,
                None => poison |= 1 << lane,
            }
        }
        poison
    }
}
