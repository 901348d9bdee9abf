//! A short cut for sums and products of 32-bit floats that are neither tiny, infinite nor NaN, on
//! which the host's own arithmetic gives the only result that is allowed.

use super::float::{FloatOp, FloatStep};
use super::format::Format;
use super::registers::{Registers, Slot, lanes_in};
use crate::syntax::ir::Flags;

fn is_ordinary(value: f32) -> bool {
    value == 0. || value.abs() > f32::MIN_POSITIVE && value.is_finite()
}

impl FloatStep {
    /// Runs the step in those of the `active` lanes in which that is simple, and gives them.
    pub(super) fn run_ordinary(
        self,
        registers: &mut Registers,
        sources: &[Slot],
        result: Slot,
        active: u64,
    ) -> u64 {
        use FloatOp::*;
        if self.format != Format::FLOAT
            || !matches!(self.op, Add | Sub | Mul | Fma | MulAdd)
            || self.flags.contains(Flags::REASSOC)
        {
            return 0;
        }
        let (exact, mut done) = (active & !registers.inexact(sources), 0);
        let (earlier, results) = registers.split(result);
        let [a, b, c] = [0, 1, sources.len() - 1].map(|position| earlier.lanes(sources[position]));
        for lane in lanes_in(exact) {
            let float = |lanes: &[u64]| f32::from_bits(lanes[lane] as u32);
            if let Some(value) = self.of_ordinary(float(a), float(b), float(c)) {
                results[lane] = value.to_bits().into();
                done |= 1 << lane;
            }
        }
        let doubt = &mut registers.doubts[result as usize];
        doubt.unknown &= !done;
        doubt.loose &= !done;
        done
    }

    #[inline]
    fn of_ordinary(self, a: f32, b: f32, c: f32) -> Option<f32> {
        let product = a * b;
        // Whether such a product is fused into a sum makes no difference.
        let is_exact = is_ordinary(product) && f64::from(product) == f64::from(a) * f64::from(b);
        let value = match self.op {
            FloatOp::Add => a + b,
            FloatOp::Sub => a - b,
            FloatOp::Mul if is_exact || product != 0. && !self.flags.contains(Flags::CONTRACT) => {
                product
            }
            FloatOp::Fma | FloatOp::MulAdd if is_exact => product + c,
            _ => return None,
        };
        let has_open_sign = value == 0. && self.flags.contains(Flags::NSZ);
        (is_ordinary(a) && is_ordinary(b) && is_ordinary(c) && is_ordinary(value) && !has_open_sign)
            .then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::ir::registers::Datum;

    #[test]
    fn the_short_cut_gives_what_the_long_way_does() {
        let tiny = f32::MIN_POSITIVE;
        let values = [
            0.,
            -0.,
            1.,
            -1.,
            0.1,
            3.,
            1e-30,
            -1e-10,
            tiny,
            tiny * 1.5,
            -tiny * 2.,
            tiny / 2.,
            1e30,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
        ];
        let mut taken = 0;
        for (op, count) in [
            (FloatOp::Add, 2),
            (FloatOp::Sub, 2),
            (FloatOp::Mul, 2),
            (FloatOp::Fma, 3),
            (FloatOp::MulAdd, 3),
        ] {
            for flags in [Flags::empty(), Flags::CONTRACT, Flags::NSZ | Flags::NINF] {
                let step = FloatStep {
                    op,
                    format: Format::FLOAT,
                    flags,
                    may_flush: true,
                    may_stay_wide: false,
                };
                for index in 0..values.len().pow(3) {
                    let [a, b, c] = [1, 16, 256].map(|unit| values[index / unit % 16]);
                    if let Some(value) = step.of_ordinary(a, b, c) {
                        let [a, b, c, value] =
                            [a, b, c, value].map(|x| Datum::exact(x.to_bits().into()));
                        assert_eq!(
                            step.evaluate(&[a, b, c][..count]),
                            value,
                            "{step:?} on {a:x?} {b:x?} {c:x?}"
                        );
                        taken += 1;
                    }
                }
            }
        }
        assert!(taken > 1000);
    }
}
