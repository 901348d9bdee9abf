//! MFMA and WMMA. Their rounding is not fully documented, so only exact results are known.

use super::format::Format;
use super::integer::signed;
use super::registers::{Certainty, Datum, Registers, Slot, low_bits};

/// `D = A * B + C` on square blocks. The step takes the elements of A, B and C, a slot for each.
///
/// Lane `l` holds part of row `l % size` of A, and the same part of that column of B. So the order
/// in which the inner dimension is spread over lanes and registers does not matter.
#[derive(Debug)]
pub struct MatrixProduct {
    /// The number of rows and of columns of D.
    pub size: usize,
    /// How many elements of A, and of B, each lane holds.
    pub factors_per_lane: usize,
    /// The formats of A and B, or `None` for signed bytes.
    pub factor_formats: [Option<Format>; 2],
    /// The format of C and D, or `None` for `i32`.
    pub sum_format: Option<Format>,
    /// The rows of D are dealt in turn to the groups of `size` lanes, this many at a time.
    pub rows_per_turn: usize,
    /// Each group of 16 lanes must hold a copy of all of A and B, as on gfx11.
    pub factors_are_copied: bool,
}

/// The value of a factor, or NaN unless it is small and round enough to keep all sums exact.
fn factor(format: Option<Format>, datum: Datum) -> f64 {
    let value = match format {
        _ if datum.certainty == Certainty::Unknown => return f64::NAN,
        None => return signed(datum.bits.into(), 8) as f64,
        Some(format) if format.bits == 8 && datum.bits == 0x80 => return f64::NAN,
        Some(format) => format.decode(datum.bits),
    };
    let is_known = datum.certainty == Certainty::Exact || value == 0.;
    let is_round = value.abs() <= 64. && (value * 4.) as i32 as f64 == value * 4.;
    if is_known && is_round {
        value
    } else {
        f64::NAN
    }
}

impl MatrixProduct {
    pub fn run(
        &self,
        registers: &mut Registers,
        sources: &[Slot],
        first_result: Slot,
        active: u64,
    ) {
        let (width, size, per_lane) = (registers.width, self.size, self.factors_per_lane);
        let sums = &sources[2 * per_lane..];
        let blocks = (width * sums.len() / (size * size)).max(1);
        let groups = width / size;
        let [a, b] = [0, 1].map(|side| {
            let slots = &sources[side * per_lane..][..per_lane];
            let mut factors = Vec::with_capacity(width * per_lane);
            for lane in 0..width {
                let data = slots.iter().map(|slot| registers.get(*slot, lane));
                factors.extend(data.map(|datum| factor(self.factor_formats[side], datum)));
            }
            factors
        });
        let group_length = size * per_lane;
        let is_copied = |all: &[f64]| {
            all.chunks(group_length)
                .all(|copy| *copy == all[..group_length])
        };
        let is_defined = active == low_bits(width as u32)
            && (!self.factors_are_copied || is_copied(&a) && is_copied(&b));
        let summed_groups = if self.factors_are_copied { 1 } else { groups };

        for (register, sum) in sums.iter().enumerate() {
            for lane in 0..width {
                // The rows of all blocks are counted through.
                let (run, column) = (self.rows_per_turn, lane % size);
                let dealt = (register / run * groups + lane / size) * run + register % run;
                let (block, row) = (dealt / size, dealt % size);
                let mut total = 0.;
                for group in (block..summed_groups).step_by(blocks) {
                    let row = &a[(group * size + row) * per_lane..][..per_lane];
                    let column = &b[(group * size + column) * per_lane..][..per_lane];
                    total += row.iter().zip(column).map(|(a, b)| a * b).sum::<f64>();
                }
                let datum = match self.accumulate(total, registers.get(*sum, lane)) {
                    Some(datum) if is_defined => datum,
                    _ => Datum::UNKNOWN,
                };
                registers.set(first_result + register as Slot, lane, datum);
            }
        }
    }

    fn accumulate(&self, products: f64, sum: Datum) -> Option<Datum> {
        if products.is_nan() || sum.certainty == Certainty::Unknown {
            return None;
        }
        let Some(format) = self.sum_format else {
            let total = (sum.bits as i32).wrapping_add(products as i32);
            return Some(Datum::exact(u64::from(total as u32)));
        };
        // At most 128 products of up to 2^12, and this addend, stay below 2^20 in sixteenths.
        let addend = format.decode(sum.bits);
        let is_round = addend.abs() < 262_144. && (addend * 16.) as i32 as f64 == addend * 16.;
        if !is_round || sum.certainty == Certainty::Loose && addend != 0. {
            return None;
        }
        let total = products + addend;
        let datum = if total == 0. {
            Datum::loose
        } else {
            Datum::exact
        };
        Some(datum(format.encode(total)))
    }
}
