//! Which lane each lane reads under DPP and the permlanes. A row is 16 lanes, and a bank 4.

use crate::gpu::{Feature, Generation, Subtarget};

#[derive(Clone, Copy)]
pub struct Dpp {
    control: usize,
    rows: i64,
    banks: i64,
    /// A lane with no valid neighbour reads zero, instead of being left as it was.
    pub reads_zero: bool,
}

impl Dpp {
    /// From the last four operands. `None` for a control that this GPU does not have.
    pub fn new([control, rows, banks, bound]: [i64; 4], subtarget: &Subtarget) -> Option<Dpp> {
        let exists = match control {
            0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => !subtarget.has(Feature::Gfx10Insts),
            0x150..=0x16f => subtarget.has(Feature::Gfx10Insts),
            _ => false,
        };
        exists.then_some(Dpp {
            control: control as usize,
            rows,
            banks,
            reads_zero: bound != 0,
        })
    }

    pub fn writes(&self, lane: usize) -> bool {
        self.rows >> (lane / 16) & 1 != 0 && self.banks >> (lane % 16 / 4) & 1 != 0
    }

    pub fn neighbour(&self, lane: usize) -> Option<usize> {
        let (row, place, amount) = (lane & !15, lane & 15, self.control & 15);
        match self.control {
            0..=0xff => Some(lane & !3 | self.control >> (lane % 4 * 2) & 3),
            0x101..=0x10f => (place + amount < 16).then_some(lane + amount),
            0x111..=0x11f => place.checked_sub(amount).map(|place| row + place),
            0x121..=0x12f => Some(row + (place + 16 - amount) % 16),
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

/// `selectors` has four bits for each place in a row.
pub fn permlane_neighbour(lane: usize, selectors: u64, crosses_rows: bool) -> usize {
    let row = lane & !15 ^ if crosses_rows { 16 } else { 0 };
    row + (selectors >> (lane % 16 * 4) & 15) as usize
}

/// Within a group of 32, the pattern's three masks are and-ed, or-ed and xor-ed into the lane's
/// number. `None` for the patterns of other modes.
pub fn swizzle_neighbour(lane: usize, pattern: i64) -> Option<usize> {
    let [and, or, xor] = [0, 5, 10].map(|shift| (pattern >> shift & 31) as usize);
    (0..0x8000)
        .contains(&pattern)
        .then_some(lane & 32 | ((lane & and | or) ^ xor))
}

/// On gfx10 and gfx11 a wave64 permutes as two waves of 32 (the RDNA ISA guides).
/// LLVM's own lowering of a shuffle allows for that (llvm-project#210661).
pub fn permute_reach(subtarget: &Subtarget) -> usize {
    match subtarget.generation() {
        Generation::Gfx10 | Generation::Gfx11 => 32,
        _ => subtarget.wave_size() as usize,
    }
}
