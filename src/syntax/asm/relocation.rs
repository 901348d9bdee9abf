//! Fills in the distances within one section of an object that has not been linked.
//!
//! Source: "Relocation Records" in AMDGPUUsage.

use std::borrow::Cow;

use object::read::elf::{ElfFile64, ElfSection64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

const REL32: u32 = 4;
const REL64: u32 = 5;
const REL32_LO: u32 = 10;
/// The target of a branch or an `s_call`, in words.
const REL16: u32 = 14;

/// Returns the addresses of the branches and calls whose targets lie in another section or object.
pub(super) fn relocate(
    file: &ElfFile64<Endianness>,
    section: &ElfSection64<Endianness>,
    code: &mut Cow<[u8]>,
) -> Vec<u64> {
    let mut unlinked_jumps = Vec::new();
    for (place, relocation) in section.relocations() {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) =
            (relocation.flags(), relocation.target())
        else {
            continue;
        };
        let distance = file
            .symbol_by_index(index)
            .ok()
            .filter(|symbol| symbol.section_index() == Some(section.index()))
            .map(|symbol| symbol.address().wrapping_add_signed(relocation.addend()))
            .map(|target| target.wrapping_sub(place) as i64);
        let (value, width) = match (r_type.0, distance) {
            (REL16, Some(distance)) => (distance / 4 - 1, 2),
            (REL32 | REL32_LO, Some(distance)) => (distance, 4),
            (REL64, Some(distance)) => (distance, 8),
            (REL16, None) => {
                unlinked_jumps.push(place);
                continue;
            }
            _ => continue,
        };
        // A linked object that kept its relocations has them applied already.
        if section.address() == 0
            && let Some(rest) = code.to_mut().get_mut(place as usize..)
            && let Some(field) = rest.get_mut(..width)
        {
            field.copy_from_slice(&value.to_le_bytes()[..width]);
        }
    }
    unlinked_jumps
}
