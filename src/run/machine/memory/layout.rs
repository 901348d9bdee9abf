//! Where the interpreter puts what the launch leaves to the loader and the hardware.

use crate::gpu::Generation;
use crate::run::launch::{CODE_SEGMENT, MACHINE_ADDRESSES};

/// Code has the lower half of its 4 GiB.
pub const CODE: u64 = (CODE_SEGMENT as u64) << 32 | 0x1000;
/// A callable function is told to return here.
pub const CALLER: u64 = MACHINE_ADDRESSES.start + 0x9876_5430;
/// The global offset table, and the tables that the compiler made.
pub const TABLES: u64 = MACHINE_ADDRESSES.start + (1 << 40);
pub const KERNEL_ARGUMENTS: u64 = MACHINE_ADDRESSES.start + (2 << 40);
/// Mesa tells a shader of its scratch through a pointer to here.
pub const DRIVER_TABLE: u64 = MACHINE_ADDRESSES.start + (3 << 40);
/// A wave's offset carries into the upper word of this.
pub const SCRATCH: u64 = MACHINE_ADDRESSES.start + (4 << 40) - 0x100;
pub const SCRATCH_PER_WAVE: u64 = 1 << 26;

/// In the last word of a buffer resource.
pub const ADDS_LANE: u32 = 1 << 23;

pub fn scratch_offset(wave: u32) -> u32 {
    (wave + 1) * SCRATCH_PER_WAVE as u32
}

pub fn scratch_base(wave: u32) -> u64 {
    SCRATCH + u64::from(scratch_offset(wave))
}

/// A swizzled buffer that starts at `base`.
pub fn scratch_resource(base: u64) -> [u32; 4] {
    [
        base as u32,
        (base >> 32) as u32 | 1 << 31,
        u32::MAX,
        ADDS_LANE | 3 << 21,
    ]
}

/// What a kernel is given, and to which it adds its wave's offset. Before gfx9 that is an offset
/// and a size.
pub fn flat_scratch_at_launch(generation: Generation) -> u64 {
    if generation < Generation::Gfx9 {
        1 << 48 | 0x1200
    } else {
        SCRATCH
    }
}

/// What FLAT_SCRATCH must then hold. Before gfx9 that is a size, and an offset in units of 256.
pub fn flat_scratch(wave: u32, generation: Generation) -> u64 {
    let sum = flat_scratch_at_launch(generation) + u64::from(scratch_offset(wave));
    if generation < Generation::Gfx9 {
        u64::from(sum as u32 >> 8) << 32 | sum >> 32
    } else {
        sum
    }
}
