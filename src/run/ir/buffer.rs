//! Buffer resources, as far as all GPUs of a layout agree on what they mean.

use crate::gpu::Generation;

#[derive(Clone, Copy, Debug)]
pub struct BufferAccess {
    pub size: u64,
    /// The resource's format must be the invented one, which converts nothing.
    pub is_formatted: bool,
}

/// Where the fields lie in a resource's 128 bits. The base address starts at bit 0.
#[derive(Clone, Copy, Debug)]
pub struct ResourceLayout {
    pub base_bits: u32,
    pub stride_at: u32,
    pub records_at: u32,
    pub records_bits: u32,
    /// Where the flags of `llvm.amdgcn.make.buffer.rsrc` go.
    pub flags_at: u32,
    /// The bits that swizzle addresses, add the lane to them, or make the resource no buffer.
    exotic: u128,
    /// The bits that choose the check of a raw buffer's bounds.
    raw_bounds: u128,
    /// The last word's fields for four 32-bit floats, in order.
    plain_format: u32,
}

const STRIDE_BITS: u32 = 14;

impl ResourceLayout {
    pub fn of(generation: Generation) -> ResourceLayout {
        let gfx6 = ResourceLayout {
            base_bits: 48,
            stride_at: 48,
            records_at: 64,
            records_bits: 32,
            flags_at: 96,
            exotic: 3 << 62 | 1 << 119 | 3 << 126,
            raw_bounds: 0,
            plain_format: 14 << 15 | 7 << 12 | 0xfac,
        };
        let raw_bounds = 3 << 124;
        match generation {
            Generation::Gfx1250 => ResourceLayout {
                base_bits: 57,
                stride_at: 108,
                records_at: 57,
                records_bits: 45,
                flags_at: 124,
                exotic: 7 << 122 | 3 << 126,
                raw_bounds: 0,
                plain_format: 0,
            },
            Generation::Gfx11 | Generation::Gfx12 => ResourceLayout {
                raw_bounds,
                plain_format: 63 << 12 | 0xfac,
                ..gfx6
            },
            Generation::Gfx10 => ResourceLayout {
                raw_bounds,
                plain_format: 1 << 24 | 77 << 12 | 0xfac,
                ..gfx6
            },
            _ => gfx6,
        }
    }

    /// A resource with room for whatever small offsets and indices reach.
    pub fn roomy(self, base: u64, is_structured: bool) -> u128 {
        let shape = if is_structured {
            0x2010 << self.stride_at
        } else {
            self.raw_bounds
        };
        let records = 0x7000_0000 << self.records_at;
        u128::from(base) | shape | records | u128::from(self.plain_format) << 96
    }

    /// The address of an access, or `Some(None)` if it is out of bounds. GPUs differ on an access
    /// that is partly so, and on whether the scalar offset counts, so those give `None`.
    pub fn address(
        self,
        resource: u128,
        access: BufferAccess,
        [offset, scalar_offset, index]: [u64; 3],
    ) -> Option<Option<u64>> {
        let field = |at: u32, bits: u32| (resource >> at) as u64 & ((1 << bits) - 1);
        let stride = field(self.stride_at, STRIDE_BITS);
        let records = field(self.records_at, self.records_bits);
        let has_format = field(96, 28) == u64::from(self.plain_format);
        if resource & self.exotic != 0 || access.is_formatted && !has_format {
            return None;
        }
        let start = index * stride + offset + scalar_offset;
        let end_in_record = offset + scalar_offset + access.size;
        let is_raw = stride == 0 && index == 0 && resource & self.raw_bounds == self.raw_bounds;
        if start + access.size <= records.min(1 << 31) && (is_raw || end_in_record <= stride) {
            return Some(Some(field(0, self.base_bits) + start));
        }
        let is_outside =
            (is_raw && offset >= records || records == 0) && end_in_record < 0xf000_0000;
        is_outside.then_some(None)
    }
}
