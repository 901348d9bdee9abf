//! The one table of instructions: what each is, the role of each operand, and which GPUs have it.
//!
//! Outside `syntax` and `passes`, only this module knows an instruction by its name. It owes nothing
//! to LLVM's own flags, which have been the bug before, and which only test it.

mod class;
mod gpus;
mod layout;
mod mir_name;
mod operation;
mod spelling;
mod symbols;
mod table;

use std::fmt;
use std::ops::Deref;

pub use class::{Action, Cache, Class, Effects, Pipe, Unit};
pub use gpus::Gpus;
pub use layout::{Element, Layout, Place, Slot, Type};
pub use mir_name::{Form, MirOpcode};
pub use operation::{Atomic, Condition, Logic, Operation, Shape};
pub use spelling::{assembly_spelling, plain_mnemonic, without_encoding};
pub use symbols::symbol;

use crate::gpu::Gpu;

/// One row of the table.
#[derive(Debug)]
pub struct Description {
    /// The oldest of its spellings.
    pub mnemonic: &'static str,
    pub class: Class,
    pub operation: Operation,
    pub layout: Layout,
    pub effects: Effects,
}

/// An instruction of the table, however it was spelt.
#[derive(Clone, Copy)]
pub struct Opcode(&'static Description);

/// What a mnemonic means on one GPU.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub opcode: Opcode,
    /// Only other GPUs have the instruction, or this spelling of it.
    pub is_foreign: bool,
}

/// Assembly may name the encoding that it wants, which changes nothing that an instruction does.
const ENCODINGS: [&str; 5] = ["_e32", "_e64", "_e64_dpp", "_dpp", "_sdwa"];
/// The halves of a dual instruction are ordinary ones with this in place of their `v_`.
const DUAL: &str = "v_dual_";

impl Opcode {
    /// Looks up a mnemonic of assembly, in either case. `None` if no GPU has it.
    pub fn named(mnemonic: &str, gpu: &Gpu) -> Option<Meaning> {
        if let Some(meaning) = table::find(mnemonic, gpu) {
            return Some(meaning);
        }
        if let Some(stem) = ENCODINGS
            .iter()
            .find_map(|encoding| mnemonic.strip_suffix(encoding))
        {
            return table::find(stem, gpu);
        }
        if let Some(half) = mnemonic.strip_prefix(DUAL) {
            let mut meaning = table::find(&format!("v_{half}"), gpu)?;
            meaning.is_foreign |= !Gpus::WITH_DUAL_ISSUE.contains(gpu);
            return Some(meaning);
        }
        let lower = mnemonic.to_ascii_lowercase();
        if lower == mnemonic {
            None
        } else {
            Opcode::named(&lower, gpu)
        }
    }

    pub fn slots(self) -> &'static [Slot] {
        &self.0.layout.slots
    }

    pub fn has(self, effects: Effects) -> bool {
        self.effects.intersects(effects)
    }
}

impl Deref for Opcode {
    type Target = Description;

    fn deref(&self) -> &Description {
        self.0
    }
}

impl PartialEq for Opcode {
    fn eq(&self, other: &Opcode) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mnemonic)
    }
}

/// Reads the table now, so that forks share it.
pub fn load() {
    table::load();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(mnemonic: &str, gpu: &str) -> Meaning {
        Opcode::named(mnemonic, Gpu::named(gpu).expect("a GPU")).expect("an instruction")
    }

    #[test]
    fn one_instruction_has_one_opcode_in_all_its_spellings() {
        let with_carry = meaning("v_add_co_u32_e64", "gfx1030").opcode;
        assert_eq!(meaning("v_add_i32_e32", "gfx600").opcode, with_carry);
        assert_eq!(meaning("V_ADD_U32_SDWA", "gfx803").opcode, with_carry);
        let plain = meaning("v_add_u32", "gfx900").opcode;
        assert_ne!(plain, with_carry);
        assert_eq!(meaning("v_dual_add_nc_u32", "gfx1100").opcode, plain);
    }

    #[test]
    fn gpus_of_one_generation_are_told_apart() {
        for (mnemonic, lacks, has) in [
            ("v_mfma_f32_4x4x1f32", "gfx900", "gfx908"),
            ("v_dot2_f32_f16", "gfx900", "gfx906"),
            ("v_bitop3_b32", "gfx942", "gfx950"),
            ("v_mfma_f32_16x16x8_xf32", "gfx950", "gfx942"),
            ("s_add_f32", "gfx1100", "gfx1150"),
            ("global_load_b32", "gfx1030", "gfx1100"),
            ("v_dual_mov_b32", "gfx1030", "gfx1100"),
        ] {
            assert!(meaning(mnemonic, lacks).is_foreign, "{mnemonic} on {lacks}");
            assert!(!meaning(mnemonic, has).is_foreign, "{mnemonic} on {has}");
        }
    }
}
