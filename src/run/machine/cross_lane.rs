//! The instructions through which a lane reads another's register.

use super::alu::operands::{Column, Source};
use super::wave::{Lanes, Register, Vgpr, Wave};
use super::{Result, unsupported};
use crate::code::{Dpp, Field, Instruction, LanePattern, Role};
use crate::gpu::Generation;
use crate::isa::Operation;
use crate::run::launch::lanes_in;

fn has(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

/// The lane that `lane` reads, if there is one.
fn dpp_source(pattern: LanePattern, lane: usize) -> Option<usize> {
    let (row, in_row) = (lane / 16, lane % 16);
    let within_row = |place: isize| (0..16).contains(&place).then(|| row * 16 + place as usize);
    let place = in_row as isize;
    match pattern {
        LanePattern::Quad(selectors) => {
            Some(lane / 4 * 4 + usize::from(selectors >> (2 * (lane % 4)) & 3))
        }
        LanePattern::Octet(selectors) => {
            Some(lane / 8 * 8 + (selectors >> (3 * (lane % 8)) & 7) as usize)
        }
        LanePattern::RowShiftLeft(count) => within_row(place + isize::from(count)),
        LanePattern::RowShiftRight(count) => within_row(place - isize::from(count)),
        LanePattern::RowRotateRight(count) => {
            within_row((place - isize::from(count)).rem_euclid(16))
        }
        LanePattern::WaveShiftLeft => Some(lane + 1).filter(|from| *from < 64),
        LanePattern::WaveRotateLeft => Some((lane + 1) & 63),
        LanePattern::WaveShiftRight => lane.checked_sub(1),
        LanePattern::WaveRotateRight => Some(lane.wrapping_sub(1) & 63),
        LanePattern::RowMirror => within_row(15 - place),
        LanePattern::RowHalfMirror => Some(lane / 8 * 8 + 7 - lane % 8),
        LanePattern::RowBroadcast(15) => (row > 0).then(|| row * 16 - 1),
        LanePattern::RowBroadcast(_) => (row > 1).then_some(31),
        LanePattern::RowShare(from) => within_row(from.into()),
        LanePattern::RowXor(mask) => within_row(place ^ isize::from(mask)),
    }
}

/// Reads the first source of a DPP instruction, and gives the lanes that take part in it.
pub fn read_with_dpp(wave: &Wave, dpp: Dpp, source: &Source, column: &mut Column) -> u64 {
    let (exec, mut lanes) = (wave.exec(), 0);
    for lane in lanes_in(exec) {
        if !has(dpp.row_mask.into(), lane / 16) || !has(dpp.bank_mask.into(), lane % 16 / 4) {
            continue;
        }
        let from =
            dpp_source(dpp.pattern, lane).filter(|from| dpp.fetches_inactive || has(exec, *from));
        column[lane] = match from {
            Some(from) => source.read(wave, from),
            None if dpp.reads_zero => source.modified(0),
            None => continue,
        };
        lanes |= 1 << lane;
    }
    lanes
}

/// The lane that `ds_swizzle_b32` reads.
fn swizzle_source(pattern: usize, lane: usize) -> Option<usize> {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    match pattern >> 13 {
        0..4 => Some(lane / 32 * 32 + ((lane & and | or) ^ xor)),
        4 | 5 => dpp_source(LanePattern::Quad(pattern as u8), lane),
        _ => None,
    }
}

#[derive(Clone, Debug)]
pub struct Exchange {
    operation: Operation,
    sources: [Source; 3],
    result: Register,
    /// The other register of a swap.
    partner: Option<Vgpr>,
    /// Each lane has a selector of its own.
    has_lane_selectors: bool,
    offset: usize,
    fetches_inactive: bool,
    reads_zero: bool,
    /// The number of lanes within which an LDS permute stays.
    reach: usize,
}

impl Exchange {
    pub fn decode(
        instruction: &Instruction,
        generation: Generation,
        wave_size: u32,
    ) -> Result<Exchange> {
        let source = |index| Source::of_role(instruction, Role::Source(index), 32);
        let (modifiers, operation) = (&instruction.modifiers, instruction.opcode.operation);
        let partner = instruction
            .operand(Role::SecondResult)
            .map(|_| Register::written_by(instruction, Role::SecondResult)?.vector());
        let has_halves = matches!(generation, Generation::Gfx10 | Generation::Gfx11);
        Ok(Exchange {
            operation,
            sources: [source(0)?, source(1)?, source(2)?],
            result: Register::written_by(instruction, Role::Result)?,
            partner: partner.transpose()?,
            has_lane_selectors: instruction.operand(Role::Source(2)).is_none(),
            offset: modifiers.offset as usize,
            fetches_inactive: modifiers.op_sel & 1 != 0
                || modifiers.field(Field::Fi) != 0
                || operation == Operation::PullFromAnyLane,
            reads_zero: modifiers.op_sel & 2 != 0 || modifiers.field(Field::BoundCtrl) != 0,
            reach: if has_halves { 32 } else { wave_size as usize },
        })
    }

    /// The lane that it reads or writes, if that is only one.
    pub fn only_lane(&self, wave: &Wave) -> Option<usize> {
        match self.operation {
            Operation::ReadLane | Operation::WriteLane => {
                Some(self.sources[1].read(wave, 0) as usize % wave.size as usize)
            }
            Operation::ReadFirstLane => Some(lanes_in(wave.exec()).next().unwrap_or(0)),
            _ => None,
        }
    }

    pub fn run(&self, wave: &mut Wave) -> Result<()> {
        let [value, selector, _] = &self.sources;
        let chosen = selector.read(wave, 0) as usize % wave.size as usize;
        match self.operation {
            Operation::ReadLane => wave.set(self.result, 0, value.read(wave, chosen) as u32),
            Operation::ReadFirstLane => {
                let first = lanes_in(wave.exec()).next().unwrap_or(0);
                wave.set(self.result, 0, value.read(wave, first) as u32);
            }
            Operation::WriteLane => wave.set(self.result, chosen, value.read(wave, 0) as u32),
            Operation::SwapRows => self.swap(wave, 16)?,
            Operation::SwapRowPairs => self.swap(wave, 32)?,
            _ => *wave.lanes_mut(self.result.vector()?) = self.permuted(wave)?,
        }
        Ok(())
    }

    /// The first register's odd groups of lanes trade places with the second's even ones.
    fn swap(&self, wave: &mut Wave, group: usize) -> Result<()> {
        let (first, Some(second)) = (self.result.vector()?, self.partner) else {
            return unsupported("a swap of one register");
        };
        let (old_first, old_second) = (*wave.lanes(first), *wave.lanes(second));
        for lane in lanes_in(wave.exec()) {
            if lane / group % 2 == 1 {
                wave.lanes_mut(first)[lane] = old_second[lane - group];
            } else {
                wave.lanes_mut(second)[lane] = old_first[lane + group];
            }
        }
        Ok(())
    }

    /// The lane of a row that `v_permlane16_b32` picks.
    fn selected(&self, wave: &Wave, lane: usize) -> usize {
        let [_, low, high] = &self.sources;
        let selectors = low.read(wave, lane) | high.read(wave, lane) << 32;
        let shift = if self.has_lane_selectors {
            0
        } else {
            4 * (lane % 16)
        };
        (selectors >> shift & 15) as usize
    }

    fn permuted(&self, wave: &Wave) -> Result<Lanes> {
        let [first, second, _] = &self.sources;
        let (exec, mut result) = (wave.exec(), *wave.lanes(self.result.vector()?));
        let addressed = |lane: usize| {
            lane / self.reach * self.reach
                + (first.read(wave, lane) as usize + self.offset) / 4 % self.reach
        };
        for lane in lanes_in(exec) {
            let (value, from, reads_zero) = match self.operation {
                Operation::PermuteInRow => (
                    first,
                    lane / 16 * 16 + self.selected(wave, lane),
                    self.reads_zero,
                ),
                Operation::PermuteAcrossRows => (
                    first,
                    ((lane / 16) ^ 1) * 16 + self.selected(wave, lane),
                    self.reads_zero,
                ),
                Operation::SwapWaveHalves if wave.size == 32 => continue,
                Operation::SwapWaveHalves => {
                    result[lane] = first.read(wave, lane ^ 32) as u32;
                    continue;
                }
                Operation::PullFromLane | Operation::PullFromAnyLane => {
                    (second, addressed(lane), true)
                }
                Operation::PushToLane => {
                    let sender = lanes_in(exec)
                        .filter(|sender| addressed(*sender) == lane)
                        .last();
                    result[lane] = sender.map_or(0, |sender| second.read(wave, sender) as u32);
                    continue;
                }
                _ => match swizzle_source(self.offset, lane) {
                    Some(from) => (first, from, true),
                    None => return unsupported("a swizzle that rotates or transforms"),
                },
            };
            if self.fetches_inactive || has(exec, from) {
                result[lane] = value.read(wave, from) as u32;
            } else if reads_zero {
                result[lane] = 0;
            }
        }
        Ok(result)
    }
}
