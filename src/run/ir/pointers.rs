//! The steps that compute pointers, or move bits between types.

use super::addresses::{self, REACH};
use super::buffer::{BufferAccess, ResourceLayout};
use super::float::class_of;
use super::format::Format;
use super::integer::{IntegerOp, IntegerStep, signed};
use super::registers::{Certainty, Datum, Doubt, lanes_in, low_bits};
use super::routine::{Index, Piece, Promises};
use super::trial::access::At;

use crate::run::signature::Scalar;
use crate::syntax::ir::{Flags, Predicate};

impl Promises {
    pub fn are_kept(self, scalar: Scalar, bits: u64) -> bool {
        let mask = low_bits(scalar.bits());
        let is_in =
            |(low, end): (u64, u64)| bits.wrapping_sub(low) & mask < end.wrapping_sub(low) & mask;
        self.range.is_none_or(is_in)
            && self
                .alignment
                .is_none_or(|alignment| bits.is_multiple_of(alignment))
            && Format::of(scalar).is_none_or(|f| class_of(f, bits) & self.excluded_classes == 0)
    }
}

impl At<'_> {
    /// Sets the result in each active lane from that lane's first source.
    pub fn map(&mut self, function: impl Fn(Datum) -> Datum) {
        for lane in lanes_in(self.active) {
            let value = function(self.registers.get(self.step.sources[0], lane));
            self.registers.set(self.step.results.start, lane, value);
        }
    }

    pub fn select(&mut self) {
        let [condition, yes, no] = [0, 1, 2].map(|position| self.step.sources[position]);
        let chosen = self.registers.lanes_equal(condition, 1);
        let [of_condition, of_yes, of_no] = [condition, yes, no].map(|s| self.registers.doubt(s));
        let (earlier, results) = self.registers.split(self.step.results.start);
        let arms = earlier.lanes(yes).iter().zip(earlier.lanes(no));
        for ((result, condition), (yes, no)) in
            results.iter_mut().zip(earlier.lanes(condition)).zip(arms)
        {
            *result = if *condition == 1 { *yes } else { *no };
        }
        self.registers.doubts[self.step.results.start as usize] = Doubt {
            unknown: of_condition.unknown | of_yes.unknown & chosen | of_no.unknown & !chosen,
            loose: of_yes.loose & chosen | of_no.loose & !chosen,
        };
    }

    pub fn repack(&mut self, pieces: &[Piece]) {
        let unknown = self.registers.inexact(&self.step.sources);
        let (earlier, results) = self.registers.split(self.step.results.start);
        results.fill(0);
        for (piece, source) in pieces.iter().zip(&self.step.sources) {
            let mask = low_bits(piece.bits);
            for (result, bits) in results.iter_mut().zip(earlier.lanes(*source)) {
                *result |= (bits >> piece.from_bit & mask) << piece.to_bit;
            }
        }
        self.registers.doubts[self.step.results.start as usize] = Doubt { unknown, loose: 0 };
    }

    pub fn offset(&mut self, bits: u32, constant: i64, indices: &[Index], flags: Flags) {
        let (base, index_slots) = (self.step.sources[0], &self.step.sources[1..]);
        let mut doubt = self.registers.doubt(base);
        doubt.unknown |= self.registers.inexact(index_slots);
        let in_bounds = flags.intersects(Flags::NSW | Flags::NUW);
        // No invented object is larger than this.
        let largest = if bits == 32 { 1 << 30 } else { 1 << 37 };
        let (earlier, results) = self.registers.split(self.step.results.start);
        for (lane, result) in results.iter_mut().enumerate() {
            let (mut offset, mut has_negative) = (i128::from(constant), constant < 0);
            for (index, slot) in indices.iter().zip(index_slots) {
                let value = signed(earlier.lanes(*slot)[lane].into(), index.bits) as i64;
                offset += i128::from(value) * i128::from(index.scale);
                has_negative |= value < 0;
            }
            let sum = i128::from(earlier.lanes(base)[lane]) + offset;
            *result = sum as u64 & low_bits(bits);
            let is_lost = doubt.loose >> lane & 1 == 1 && offset.unsigned_abs() > REACH.into()
                || in_bounds && (offset.abs() > largest || sum != i128::from(*result))
                || flags.contains(Flags::NUW) && has_negative;
            doubt.unknown |= u64::from(is_lost) << lane;
        }
        self.registers.doubts[self.step.results.start as usize] = doubt;
    }

    /// Loose pointers can be compared within one object, and a flat one with null.
    pub fn compare_pointers(&mut self, step: IntegerStep) {
        let unequal = Predicate::LESS | Predicate::GREATER;
        let is_equality = [Predicate::EQUAL, unequal]
            .map(IntegerOp::Compare)
            .contains(&step.op);
        for lane in lanes_in(self.active) {
            let [a, b] = [0, 1].map(|n| self.registers.get(self.step.sources[n], lane));
            let is_known = match (a.certainty, b.certainty) {
                (Certainty::Unknown, _) | (_, Certainty::Unknown) => false,
                (Certainty::Exact, Certainty::Exact) => true,
                (Certainty::Loose, Certainty::Loose) => a.bits.abs_diff(b.bits) < REACH / 2,
                _ => is_equality && step.bits == 64 && a.bits.min(b.bits) == 0,
            };
            let result = match step.evaluate(a.bits.into(), b.bits.into(), 0) {
                Some(holds) if is_known => Datum::exact(holds as u64),
                _ => Datum::UNKNOWN,
            };
            self.registers.set(self.step.results.start, lane, result);
        }
    }

    pub fn points_into(&mut self, address_space: u32) {
        self.map(|pointer| match pointer.certainty {
            Certainty::Unknown => pointer,
            _ => Datum::exact(
                (Some(pointer.bits >> 32) == addresses::aperture(address_space)).into(),
            ),
        });
    }

    /// Sets the result from four words of a resource and the first operand of an address.
    pub fn of_image(&mut self, function: impl Fn([u32; 4], u32) -> u64) {
        let (sources, result) = (&self.step.sources, self.step.results.start);
        let inexact = self.registers.inexact(sources);
        for lane in lanes_in(self.active) {
            let [resource @ .., operand] =
                [0, 1, 2, 3, 4].map(|n| self.registers.lanes(sources[n])[lane] as u32);
            let value = match inexact >> lane & 1 {
                0 => Datum::exact(function(resource, operand)),
                _ => Datum::UNKNOWN,
            };
            self.registers.set(result, lane, value);
        }
    }

    pub fn buffer_address(&mut self, layout: ResourceLayout, access: BufferAccess) {
        let (sources, result) = (&self.step.sources, self.step.results.start);
        let inexact = self.registers.inexact(sources);
        for lane in lanes_in(self.active) {
            let value = |n: usize| {
                sources
                    .get(n)
                    .map_or(0, |slot| self.registers.lanes(*slot)[lane])
            };
            let resource = (0..4).map(|n| u128::from(value(n)) << (32 * n)).sum();
            let [address, is_inside] = match layout.address(resource, access, [4, 5, 6].map(value))
            {
                Some(address) if inexact >> lane & 1 == 0 => {
                    [address.unwrap_or(0), address.is_some().into()].map(Datum::exact)
                }
                _ => [Datum::UNKNOWN; 2],
            };
            self.registers.set(result, lane, address);
            self.registers.set(result + 1, lane, is_inside);
        }
    }
}
