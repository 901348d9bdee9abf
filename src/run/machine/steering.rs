//! The instructions that choose the lanes and the registers on which later ones work.

use super::alu::operands::Source;
use super::ones;
use super::wave::{EXEC, M0, SCC, Sgpr, Wave};
use crate::isa::Logic;

/// Combines a source with EXEC, and gives the old EXEC or the new.
#[derive(Clone, Copy, Debug)]
pub struct ExecChange {
    pub logic: Logic,
    pub source: Source,
    pub result: Sgpr,
    pub is_wide: bool,
    pub gives_old: bool,
}

impl ExecChange {
    pub fn run(&self, wave: &mut Wave) {
        let (width, old) = (ones(if self.is_wide { 64 } else { 32 }), wave.pair(EXEC));
        let new = combined(self.logic, self.source.read(wave, 0), old) & width;
        let given = if self.gives_old { old } else { new };
        wave.set_pair(self.result, wave.pair(self.result) & !width | given & width);
        wave.set_pair(EXEC, old & !width | new);
        wave.scalars[SCC] = (new != 0).into();
    }
}

fn combined(logic: Logic, source: u64, exec: u64) -> u64 {
    match logic {
        Logic::And => source & exec,
        Logic::Or => source | exec,
        Logic::Xor => source ^ exec,
        Logic::Nand => !(source & exec),
        Logic::Nor => !(source | exec),
        Logic::Xnor => !(source ^ exec),
        Logic::AndNot => source & !exec,
        Logic::OrNot => source | !exec,
        Logic::NotAnd => !source & exec,
        Logic::NotOr => !source | exec,
    }
}

/// Sets the low byte of M0, and which operands it indexes. `None` leaves either as it is.
pub fn set_index(wave: &mut Wave, index: Option<Source>, operands: Option<u8>) {
    if let Some(index) = index {
        wave.scalars[M0] = wave.scalars[M0] & !0xff | index.read(wave, 0) as u32;
    }
    wave.indexed_operands = operands.unwrap_or(wave.indexed_operands);
}
