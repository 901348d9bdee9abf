//! The operations that read other lanes. What an inactive lane holds is unknown.

use super::float::FloatStep;
use super::integer::IntegerStep;
use super::registers::{Datum, Registers, Slot, lanes_in, low_bits};

#[derive(Clone, Copy, Debug)]
pub enum LaneOp {
    /// The value in active lanes, and the second source in the others.
    SetInactive,
    /// The value in active lanes, for a step in whole-wave mode that takes it from outside.
    Widen,
    /// The value, which must be the same in all lanes to be known, as it goes into an SGPR.
    Uniform,
    ReadFirst,
    /// Takes a value and a lane.
    Read,
    /// Takes a value, a lane and the value for the other lanes.
    Write,
    /// Takes a value and the one for lanes that get none.
    Dpp(Dpp),
    /// With three bits for each of eight lanes.
    Dpp8(u32),
    /// `ds_swizzle_b32`, with its pattern.
    Swizzle(u32),
    /// `ds_bpermute_b32`, which takes a value and four times a lane. Only a group of this many
    /// lanes is sure to be in reach.
    Gather {
        reach: usize,
    },
    /// `permlane16` and `permlanex16`, which take a value and two words of selectors.
    WithinRows {
        from_other_row: bool,
    },
    /// `permlane64`
    SwapHalves,
    /// One result of `permlane16.swap` or `permlane32.swap`, which trade the odd groups of lanes
    /// of their first source for the even groups of their second.
    SwapGroups {
        size: usize,
        is_second: bool,
    },
    /// Element `n` of a 4 by 16 matrix that 16 lanes hold by rows, and now get by columns.
    Transpose(usize),
    Ballot {
        bits: u32,
    },
    Reduce(IntegerStep),
    ReduceFloats(FloatStep),
}

#[derive(Clone, Copy, Debug)]
pub struct Dpp {
    pub control: u32,
    pub row_mask: u32,
    pub bank_mask: u32,
    /// `bound_ctrl`: a lane with no source gets zero.
    pub zero_fills: bool,
}

impl Dpp {
    /// Whether `source_lane` knows the control.
    pub fn is_known(self) -> bool {
        matches!(self.control, 0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f)
            || matches!(self.control, 0x130 | 0x134 | 0x138 | 0x13c | 0x140..=0x143 | 0x150..=0x16f)
    }

    fn source_lane(self, lane: usize) -> Option<usize> {
        let (row, column) = (lane & !15, lane & 15);
        let amount = self.control as usize & 15;
        match self.control {
            0..=0xff => Some(lane & !3 | self.control as usize >> (lane % 4 * 2) & 3),
            0x101..=0x10f => (column + amount < 16).then_some(lane + amount),
            0x111..=0x11f => column.checked_sub(amount).map(|column| row + column),
            0x121..=0x12f => Some(row + (column + 16 - amount) % 16),
            0x130 => (lane < 63).then_some(lane + 1),
            0x134 => Some((lane + 1) % 64),
            0x138 => lane.checked_sub(1),
            0x13c => Some((lane + 63) % 64),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 => row.checked_sub(1),
            0x143 => (lane >= 32).then_some(31),
            0x150..=0x15f => Some(row + amount),
            _ => Some(lane ^ amount),
        }
    }
}

/// A step's view of a wave.
struct Wave<'a> {
    registers: &'a Registers,
    sources: &'a [Slot],
    active: u64,
}

impl Wave<'_> {
    fn is_active(&self, lane: usize) -> bool {
        lane < 64 && self.active >> lane & 1 == 1
    }

    fn read(&self, source: usize, lane: usize) -> Option<Datum> {
        let slot = self.sources[source];
        self.is_active(lane).then(|| self.registers.get(slot, lane))
    }

    /// What all active lanes hold, if they agree.
    fn uniform(&self, source: usize) -> Option<Datum> {
        let mut values = lanes_in(self.active).map(|lane| self.read(source, lane));
        let first = values.next()?;
        if values.all(|value| value == first) {
            first
        } else {
            None
        }
    }

    fn uniform_bits(&self, source: usize) -> Option<usize> {
        Some(self.uniform(source)?.exact_bits()? as usize)
    }
}

impl LaneOp {
    /// Whether it leads into whole-wave mode, and so must know which lanes are really active.
    pub fn fills_inactive_lanes(self) -> bool {
        matches!(self, LaneOp::SetInactive | LaneOp::Widen)
    }

    /// Runs the step in the `active` lanes, which are all of them in whole-wave mode.
    pub fn run(self, registers: &mut Registers, sources: &[Slot], result: Slot, active: u64) {
        let all = low_bits(registers.width as u32);
        let written = if self.fills_inactive_lanes() {
            all
        } else {
            active
        };
        let wave = Wave {
            registers,
            sources,
            active,
        };
        let common = self.common_value(&wave);
        let mut values = [Datum::UNKNOWN; 64];
        for lane in lanes_in(written) {
            values[lane] = self.value(&wave, common, lane).unwrap_or(Datum::UNKNOWN);
        }
        for lane in lanes_in(written) {
            registers.set(result, lane, values[lane]);
        }
    }

    /// What is computed once for the wave: the result, or an operand that must be uniform.
    fn common_value(self, wave: &Wave) -> Option<Datum> {
        let bits_in = |lane| wave.read(0, lane)?.exact_bits();
        match self {
            LaneOp::Uniform => wave.uniform(0),
            LaneOp::ReadFirst => wave.read(0, wave.active.trailing_zeros() as usize),
            LaneOp::Read => wave.read(0, wave.uniform_bits(1)?),
            LaneOp::Write => {
                wave.uniform(0)?;
                let lane = wave.uniform_bits(1)?;
                (lane < wave.registers.width).then_some(Datum::exact(lane as u64))
            }
            LaneOp::WithinRows { .. } => {
                let selectors = wave.uniform_bits(1)? | wave.uniform_bits(2)? << 32;
                Some(Datum::exact(selectors as u64))
            }
            LaneOp::Ballot { bits } => {
                let votes = lanes_in(wave.active).map(|lane| Some(bits_in(lane)? << lane));
                Some(Datum::exact(votes.sum::<Option<u64>>()? & low_bits(bits)))
            }
            LaneOp::Reduce(step) => {
                let mut lanes = lanes_in(wave.active);
                let mut total = u128::from(bits_in(lanes.next()?)?);
                for lane in lanes {
                    total = step.evaluate(total, bits_in(lane)?.into(), 0)?;
                }
                Some(Datum::exact(total as u64))
            }
            LaneOp::ReduceFloats(step) => {
                let values = lanes_in(wave.active).filter_map(|lane| wave.read(0, lane));
                let total = values.reduce(|total, value| step.evaluate(&[total, value]))?;
                // Even a lone lane's value may meet the identity, which changes a NaN, a zero or a denormal.
                Some(match total.exact_bits() {
                    Some(bits)
                        if step.format.is_nan(bits) && bits & step.format.quiet_bit() == 0 =>
                    {
                        Datum::UNKNOWN
                    }
                    Some(bits) if step.format.is_nan(bits) || step.format.magnitude(bits) == 0 => {
                        Datum::loose(bits)
                    }
                    Some(bits)
                        if (1..1 << step.format.fraction_bits)
                            .contains(&step.format.magnitude(bits)) =>
                    {
                        Datum::UNKNOWN
                    }
                    _ => total,
                })
            }
            _ => None,
        }
    }

    fn value(self, wave: &Wave, common: Option<Datum>, lane: usize) -> Option<Datum> {
        match self {
            LaneOp::Uniform
            | LaneOp::ReadFirst
            | LaneOp::Read
            | LaneOp::Ballot { .. }
            | LaneOp::Reduce(_)
            | LaneOp::ReduceFloats(_) => common,
            LaneOp::Widen => wave.read(0, lane),
            LaneOp::SetInactive => {
                let source = usize::from(!wave.is_active(lane));
                Some(wave.registers.get(wave.sources[source], lane))
            }
            LaneOp::Write if common?.bits == lane as u64 => wave.read(0, lane),
            LaneOp::Write => wave.read(2, lane),
            LaneOp::Dpp(dpp) => {
                if dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 == 0 {
                    return wave.read(1, lane);
                }
                match dpp.source_lane(lane).and_then(|from| wave.read(0, from)) {
                    // The manuals do not say what a broadcast gives to the rows before its source.
                    None if matches!(dpp.control, 0x142 | 0x143) => None,
                    None if dpp.zero_fills => Some(Datum::exact(0)),
                    None => wave.read(1, lane),
                    value => value,
                }
            }
            LaneOp::Dpp8(selectors) => {
                wave.read(0, lane & !7 | selectors as usize >> (lane % 8 * 3) & 7)
            }
            LaneOp::Swizzle(pattern) => {
                let pattern = pattern as usize;
                let from = match pattern >> 8 {
                    0..0x80 => lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
                    0x80 => lane & !3 | pattern >> (lane % 4 * 2) & 3,
                    _ => return None,
                };
                wave.read(0, from)
            }
            LaneOp::Gather { reach } => {
                let address = wave.read(1, lane)?.exact_bits()? as usize;
                let from = address / 4 % wave.registers.width;
                if from / reach != lane / reach {
                    return None;
                }
                wave.read(0, from)
            }
            LaneOp::WithinRows { from_other_row } => {
                let row = (lane & !15) ^ (16 * usize::from(from_other_row));
                wave.read(0, row + (common?.bits >> (lane % 16 * 4) & 15) as usize)
            }
            LaneOp::SwapHalves => wave.read(0, lane ^ 32),
            LaneOp::SwapGroups { size, is_second } => {
                let (own, in_odd_group) = (usize::from(is_second), lane & size != 0);
                if in_odd_group == is_second {
                    wave.read(own, lane)
                } else {
                    wave.read(1 - own, lane ^ size)
                }
            }
            LaneOp::Transpose(row) => wave.read(lane % 4, lane & !15 | (4 * row + lane % 16 / 4)),
        }
    }
}
