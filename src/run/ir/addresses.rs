//! Address spaces, and where the objects of a trial lie in them.
//!
//! A pointer does not remember its object. Objects lie far apart at irregular distances instead,
//! and a `getelementptr` that could reach from one to the next gives an unknown pointer.

use std::ops::Range;
use std::rc::Rc;

use super::registers::{Certainty, Datum};
use crate::gpu::Generation;
use crate::run::launch::{LDS_APERTURE, MACHINE_ADDRESSES, SCRATCH_APERTURE};
use crate::run::memory::Space;

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LDS: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const SCRATCH: u32 = 5;
pub const CONSTANT_32_BIT: u32 = 6;
pub const BUFFER_FAT_POINTER: u32 = 7;
pub const BUFFER_RESOURCE: u32 = 8;

/// The global addresses at which any byte may be read, and is then invented.
pub const INVENTED: Range<u64> = 0..0x6000_0000_0000;
/// The same holds from here on, where addresses have all bits above the 47th set.
pub const UPPER_HALF: u64 = 0xffff_8000_0000_0000;
pub const FUNCTIONS: u64 = 0x6800_0000_0000;
pub const VARIABLES: u64 = 0x6c00_0000_0000;
/// LLVM chooses the addresses of what lies from here on in global memory, and from
/// `HIDDEN_OFFSETS` on in LDS and scratch. Pointers to it are loose.
pub const HIDDEN_ADDRESSES: u64 = MACHINE_ADDRESSES.start;
pub const HIDDEN_OFFSETS: u64 = 0x0100_0000;
/// The farthest that one `getelementptr` may move a loose pointer.
pub const REACH: u64 = 0x2_0000;

#[derive(Clone, Debug)]
pub struct Object {
    pub addresses: Range<u64>,
    pub contents: Contents,
}

/// What a byte holds before it is first written.
#[derive(Clone, Debug)]
pub enum Contents {
    Invented,
    Undefined,
    /// It is never written either. A byte that is `None` is undefined.
    Constant(Rc<[Option<u8>]>),
}

/// Objects of one space, in the order of their addresses.
#[derive(Clone, Debug, Default)]
pub struct Objects(Vec<Object>);

impl Objects {
    /// Places an object after the others, at `lowest` or above, and gives its address.
    pub fn add(&mut self, lowest: u64, size: u64, alignment: u64, contents: Contents) -> u64 {
        let gap = REACH + 0x3500;
        let after = self.0.last().map_or(0, |last| last.addresses.end + gap);
        let start = after.max(lowest).next_multiple_of(alignment.max(256));
        self.push(start..start + size, contents);
        start
    }

    pub fn push(&mut self, addresses: Range<u64>, contents: Contents) {
        self.0.push(Object {
            addresses,
            contents,
        });
    }

    /// The object that holds all `size` bytes at `address`.
    pub fn holding(&self, address: u64, size: u64) -> Option<&Object> {
        let after = self.0.partition_point(|o| o.addresses.start <= address);
        let object = self.0[..after].last()?;
        (address.checked_add(size)? <= object.addresses.end).then_some(object)
    }

    pub fn set_contents(&mut self, address: u64, contents: Contents) {
        if let Some(object) = self.0.iter_mut().find(|o| o.addresses.start == address) {
            object.contents = contents;
        }
    }
}

/// The space and the address that a work-item's pointer means, if it is one that is modelled.
pub fn resolve(address_space: u32, pointer: u64, work_item: u32) -> Option<(Space, u64)> {
    let offset = pointer & 0xffff_ffff;
    match (address_space, (pointer >> 32) as u32) {
        (LDS, _) | (FLAT, LDS_APERTURE) => Some((Space::Lds, offset)),
        (SCRATCH, _) | (FLAT, SCRATCH_APERTURE) => Some((Space::Scratch { work_item }, offset)),
        (FLAT, 0) => None,
        (FLAT | GLOBAL | CONSTANT | CONSTANT_32_BIT, _) => Some((Space::Global, pointer)),
        _ => None,
    }
}

pub fn aperture(address_space: u32) -> Option<u64> {
    match address_space {
        LDS => Some(LDS_APERTURE.into()),
        SCRATCH => Some(SCRATCH_APERTURE.into()),
        _ => None,
    }
}

/// `addrspacecast`. Offset 0 is valid in LDS and scratch, where all ones stand for the flat null.
pub fn cast(pointer: Datum, from: u32, to: u32, generation: Generation) -> Datum {
    const NO_OFFSET: u64 = 0xffff_ffff;
    let (high, low) = (pointer.bits >> 32, pointer.bits & NO_OFFSET);
    let bits = match (aperture(from), aperture(to)) {
        _ if pointer.certainty == Certainty::Unknown => return pointer,
        (Some(_), None) if to == FLAT && low == NO_OFFSET => 0,
        // The address also names the lane there.
        (Some(aperture), None)
            if to == FLAT && from == SCRATCH && generation >= Generation::Gfx1250 =>
        {
            return Datum::loose(aperture << 32 | low);
        }
        (Some(aperture), None) if to == FLAT => aperture << 32 | low,
        (None, Some(_)) if from == FLAT && pointer.bits == 0 => NO_OFFSET,
        (None, Some(aperture)) if from == FLAT && high == aperture => low,
        (None, None) if pointer.bits >> 48 != 0 && pointer.bits < UPPER_HALF => {
            return Datum::UNKNOWN;
        }
        (None, None) if to == CONSTANT_32_BIT => low,
        (None, None) => pointer.bits,
        _ => return Datum::UNKNOWN,
    };
    Datum { bits, ..pointer }
}
