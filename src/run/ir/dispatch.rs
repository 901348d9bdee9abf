//! What the runtime tells a kernel about its launch, laid out as AMDGPUUsage and HSA describe.

use crate::run::launch::{LDS_APERTURE, SCRATCH_APERTURE, WorkGroup};

pub const PACKET: u64 = 0x6400_0000_0000;
pub const QUEUE: u64 = 0x6400_0010_0000;
pub const DISPATCH_ID: u64 = 0x0000_0003_0000_0029;

fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

fn dimensions(group: &WorkGroup) -> u64 {
    let last = (0..3).rfind(|axis| group.size[*axis] * group.count[*axis] > 1);
    last.unwrap_or(0) as u64 + 1
}

pub fn packet(group: &WorkGroup) -> Vec<u8> {
    let mut bytes = vec![0; 64];
    put(&mut bytes, 0, 2, 0x1502);
    put(&mut bytes, 2, 2, dimensions(group));
    for axis in 0..3 {
        let (size, count) = (group.size[axis], group.count[axis]);
        put(&mut bytes, 4 + 2 * axis, 2, size.into());
        put(&mut bytes, 12 + 4 * axis, 4, (size * count).into());
    }
    bytes
}

pub fn queue() -> Vec<u8> {
    let mut bytes: Vec<u8> = (1..=128).collect();
    put(&mut bytes, 0x40, 4, LDS_APERTURE.into());
    put(&mut bytes, 0x44, 4, SCRATCH_APERTURE.into());
    bytes
}

/// Code objects before version 5 start with global offsets, for which any value will do.
pub fn hidden_arguments(group: &WorkGroup) -> Vec<u8> {
    let mut bytes = vec![0; 256];
    for axis in 0..3 {
        put(&mut bytes, 4 * axis, 4, group.count[axis].into());
        put(&mut bytes, 12 + 2 * axis, 2, group.size[axis].into());
    }
    put(&mut bytes, 64, 2, dimensions(group));
    // These are the buffers for `printf`, host calls, grid barriers, the heap and child kernels.
    for offset in (72..120).step_by(8) {
        put(
            &mut bytes,
            offset,
            8,
            0x5f00_0000_0000 + ((offset as u64) << 24),
        );
    }
    put(&mut bytes, 192, 4, SCRATCH_APERTURE.into());
    put(&mut bytes, 196, 4, LDS_APERTURE.into());
    put(&mut bytes, 200, 8, QUEUE);
    bytes
}
