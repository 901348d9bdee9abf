//! Invents pointers and buffer resources. Those of each site point into a region of their own.

use super::roles::Roles;
use super::{INVENTED_FUNCTIONS, Inventor, Request};
use crate::run::ir::buffer::ResourceLayout;
use crate::run::ir::{CONSTANT_32_BIT, FLAT, LDS, SCRATCH};
use crate::run::signature::Scalar;

/// Regions of global memory lie this far apart, which is more than any index reaches.
const REGION_BITS: u32 = 40;
const REGIONS: u64 = 90;

/// The address space that a request is for, and the first word of a resource if it is for one.
pub fn address_kind(request: &Request) -> Option<(u32, Option<u32>)> {
    match (request.scalar, request.roles.resource_word()) {
        (Scalar::Pointer { address_space, .. }, _) => Some((address_space, None)),
        (Scalar::Integer { bits: 32 | 64 }, Some(word)) => Some((FLAT, Some(word))),
        (Scalar::Integer { bits: 64 }, None) if request.roles.contains(Roles::POINTER) => {
            Some((FLAT, None))
        }
        _ => None,
    }
}

impl Inventor<'_> {
    /// The value for a request that is for an address, or for part of a resource.
    pub(super) fn address(&mut self, request: &Request, work_item: u32) -> Option<u64> {
        let (address_space, word) = address_kind(request)?;
        let roles = request.roles;
        let next = self.regions.len() as u64;
        let (region, count) = self.regions.entry(request.site).or_insert((next, 0));
        let (region, number) = (*region, *count);
        *count += 1;
        let alignment = request.promises.alignment.unwrap_or(1).max(256);
        let rng = &mut self.streams[work_item as usize].0;
        if roles.contains(Roles::CALLEE) {
            return Some(INVENTED_FUNCTIONS.start + (region << 16) + 0x100 * rng.below(3) as u64);
        }

        let lent = |range: &std::ops::Range<u32>, slice: u64, step: u64| {
            let length = u64::from(range.end - range.start)
                .saturating_sub(2 * slice)
                .max(slice);
            u64::from(range.start) + 0x100 + region * slice % length + number % 64 * step
        };
        let address = match address_space {
            LDS => return Some(lent(&self.program.lent_lds, 0x2400, 0x80)),
            SCRATCH => return Some(lent(&self.program.lent_scratch, 0x800, 0x10)),
            CONSTANT_32_BIT => return Some(((region % 100 + 1) << 24) + number % 256 * 0x4100),
            _ => {
                // Each pointer has a 4 GiB line of its own, and some lie just below theirs.
                let line = ((region % REGIONS + 1) << REGION_BITS) + ((number % 64 + 1) << 32);
                let is_at_line = number < 64 && word.is_none() && rng.percent(25);
                let distance = if is_at_line {
                    1
                } else {
                    0x1_0000 + rng.below(0xf0_0000) as u64
                };
                line - distance * 256
            }
        };
        let address = address / alignment * alignment;
        let Some(word) = word else {
            return Some(
                address.wrapping_add(if request.promises.alignment.is_none() {
                    self.skew
                } else {
                    0
                }),
            );
        };
        let layout = ResourceLayout::of(self.program.target.generation);
        let mut resource = layout.roomy(address, roles.contains(Roles::STRUCTURED));
        // A buffer with no records shows whether its bounds are checked. They are in the third word.
        if self.style.empties_buffers {
            resource &= !(0xffff_ffff << 64);
        }
        Some((resource >> (32 * word)) as u64)
    }
}
