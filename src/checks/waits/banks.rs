//! gfx1250's `s_set_vgpr_msb`, which chooses among four banks of 256 VGPRs for each operand slot.

use super::from_asm::{gap, integer};
use super::opcode::{Action, Kind, Opcode, Unit};
use super::program::Gap;
use crate::syntax::asm::Statement;

/// The slots, in the order of their two-bit fields.
const SOURCE_0: u8 = 0;
const SOURCE_2: u8 = 2;
const RESULT: u8 = 3;

/// Follows the mode in layout order, which `agree` then holds against each jump.
#[derive(Default)]
pub(super) struct Banks {
    /// Each statement that sets the mode, and the mode.
    changes: Vec<(usize, u8)>,
}

impl Banks {
    pub fn follow(&mut self, index: usize, statement: &Statement) -> Result<(), Gap> {
        if statement
            .text
            .get(..14)
            .is_some_and(|name| name.eq_ignore_ascii_case("s_set_vgpr_msb"))
        {
            let mode = statement.operands().first().and_then(integer);
            self.changes.push((
                index,
                mode.ok_or_else(|| gap(statement, "sets banks that cannot be worked out"))? as u8,
            ));
        }
        Ok(())
    }

    pub fn are_switched(&self) -> bool {
        self.changes.iter().any(|(_, mode)| *mode != 0)
    }

    fn mode_before(&self, index: usize) -> u8 {
        self.changes[..self.changes.partition_point(|(at, _)| *at < index)]
            .last()
            .map_or(0, |(_, mode)| *mode)
    }

    pub fn agree(&self, jump: usize, target: usize) -> bool {
        // A target that sets the mode at once expects nothing.
        self.mode_before(jump) == self.mode_before(target)
            || self
                .changes
                .binary_search_by_key(&(target + 1), |(at, _)| *at)
                .is_ok()
    }

    /// The bank of an operand of the statement last followed.
    pub fn of(&self, opcode: Opcode, mnemonic: &str, results: u8, position: u8) -> u8 {
        let Some(&(_, mode)) = self.changes.last().filter(|(_, mode)| *mode != 0) else {
            return 0;
        };
        let slot = match opcode.kind {
            Kind::Memory(Unit::Buffer, _) => [RESULT, SOURCE_0][usize::from(position > 0)],
            Kind::Memory(Unit::Global, Action::Untracked) if mnemonic.contains("load") => {
                [RESULT, SOURCE_0][usize::from(position > 0)]
            }
            Kind::Memory(..)
                if mnemonic.contains("store_addtid") && !mnemonic.starts_with("ds_") =>
            {
                SOURCE_0 + 1
            }
            _ if position < results => RESULT,
            // The constant stands where the second source would.
            _ => (position - results).min(SOURCE_2),
        };
        mode >> (2 * slot) & 3
    }
}
