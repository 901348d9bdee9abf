//! How each kind of memory instruction finds a lane's bytes.

use super::layout::{self, scratch_base};
use crate::code::{Field, Flags, Instruction, Role};
use crate::gpu::Generation;
use crate::isa::{Class, Operation, Unit};
use crate::run::effects::Contract;
use crate::run::launch::{LDS_APERTURE, SCRATCH_APERTURE, texel_address};
use crate::run::machine::alu::operands::Source;
use crate::run::machine::image::ImageAddress;
use crate::run::machine::wave::{FLAT_SCRATCH, M0, Register, Sgpr, Wave};
use crate::run::machine::{Problem, Result, ones, unsupported};
use crate::run::memory::Space;

#[derive(Clone, Debug)]
pub struct Addressing {
    unit: Unit,
    generation: Generation,
    /// Each lane's own part: an address, an offset, or a buffer's index and offset.
    own: Source,
    base: Option<Source>,
    scalar_offset: Source,
    resource: Option<Sgpr>,
    flags: Flags,
    /// What the offset in a register is multiplied by.
    scale: u64,
    /// With the mask of the channels that a store writes.
    image: Option<(ImageAddress, u32)>,
}

/// Where an access goes.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub space: Space,
    pub address: u64,
    /// The bytes from here on that are in range. Others read as zero, and are not written.
    pub room: u64,
}

/// What every access of a run is held against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    /// The code must point FLAT_SCRATCH at the wave's scratch before it uses it.
    pub sets_flat_scratch: bool,
    /// A driver sets up scratch, in ways that are not all modelled.
    pub is_shader: bool,
}

/// The fields of a buffer resource.
struct Resource {
    base: u64,
    stride: u64,
    records: u64,
    /// Each lane has its own words, side by side with those of the others.
    is_for_scratch: bool,
}

fn unbounded(space: Space, address: u64) -> Spot {
    Spot {
        space,
        address,
        room: u64::MAX,
    }
}

fn scratch(work_item: u32, offset: u64) -> Spot {
    unbounded(Space::Scratch { work_item }, offset & ones(32))
}

fn misplaced_scratch<T>(setting: Setting) -> Result<T> {
    if setting.is_shader {
        return unsupported("scratch that a driver sets up");
    }
    Err(Problem::Broke(
        Contract::Descriptor,
        "scratch is used through a base that is not the wave's".into(),
    ))
}

impl Resource {
    fn read(wave: &Wave, first: Sgpr, generation: Generation) -> Resource {
        let (low, high) = (wave.pair(first), wave.pair(first + 2));
        // The GPU ignores an access through a resource whose type is not that of a buffer.
        let high = if high >> 62 == 0 { high } else { 0 };
        if generation == Generation::Gfx1250 {
            let records = low >> 57 | (high & ones(38)) << 7;
            return Resource {
                base: low & ones(57),
                stride: high >> 44 & ones(14),
                records,
                is_for_scratch: false,
            };
        }
        Resource {
            base: low & ones(48),
            stride: low >> 48 & ones(14),
            records: high & ones(32),
            is_for_scratch: high >> 32 & u64::from(layout::ADDS_LANE) != 0,
        }
    }
}

impl Addressing {
    /// `size` is the number of bytes that a lane accesses.
    pub fn decode(
        instruction: &Instruction,
        size: usize,
        generation: Generation,
    ) -> Result<Addressing> {
        let Class::Memory(unit, _) = instruction.class else {
            return unsupported(format!("`{}`", instruction.opcode.mnemonic));
        };
        let register = |role| instruction.operand(role).and_then(|operand| operand.span());
        let own_words = register(Role::Address).map_or(1, |span| span.range().len.min(2));
        let base_bits = if unit == Unit::Scratch { 32 } else { 64 };
        let base =
            register(Role::Base).map(|_| Source::of_role(instruction, Role::Base, base_bits));
        let resource = register(Role::Resource).map(|span| Register::first_of(span).scalar());
        let flags = instruction.modifiers.flags;
        let channels = match instruction.opcode.operation {
            Operation::Atomic(_) => 0,
            _ => u32::from(instruction.modifiers.field(Field::Dmask)) & 15,
        };
        let image = (unit == Unit::Image)
            .then(|| ImageAddress::decode(instruction))
            .flatten();
        Ok(Addressing {
            unit,
            generation,
            own: Source::of_role(instruction, Role::Address, 32 * u32::from(own_words))?,
            base: base.transpose()?,
            scalar_offset: Source::of_role(instruction, Role::Offset, 32)?,
            resource: resource.transpose()?,
            image: image.map(|address| (address, channels)),
            flags,
            scale: if flags.contains(Flags::SCALE_OFFSET) {
                size as u64
            } else {
                1
            },
        })
    }

    /// `offset` is the instruction's own, in bytes.
    #[inline]
    pub fn locate(&self, wave: &Wave, lane: usize, offset: i64, setting: Setting) -> Result<Spot> {
        let own = self.own.read(wave, lane);
        let base = self.base.map(|base| base.read(wave, 0));
        match self.unit {
            Unit::Lds => Ok(self.in_lds(wave, own.wrapping_add_signed(offset))),
            Unit::Scalar => Ok(self.for_scalar(wave, base.unwrap_or(0), offset)),
            Unit::Scratch => {
                self.check_flat_scratch(wave, setting)?;
                Ok(scratch(
                    wave.work_item(lane),
                    (base.unwrap_or(0) + own * self.scale).wrapping_add_signed(offset),
                ))
            }
            Unit::Global | Unit::Flat => {
                let address = match base {
                    None => own,
                    Some(base) if self.generation >= Generation::Gfx1250 => {
                        base.wrapping_add_signed(i64::from(own as i32) * self.scale as i64)
                    }
                    Some(base) => base.wrapping_add(own),
                };
                let address = address.wrapping_add_signed(offset);
                if self.unit == Unit::Flat {
                    self.by_aperture(wave, lane, address, setting)
                } else {
                    Ok(unbounded(Space::Global, address))
                }
            }
            Unit::Buffer => self.in_buffer(wave, lane, own, offset, setting),
            _ => match self.image {
                Some((address, channels)) => {
                    let (resource, operand) = address.read(wave, lane);
                    Ok(unbounded(
                        Space::Global,
                        texel_address(resource, operand, channels),
                    ))
                }
                None => unsupported("an access to GDS"),
            },
        }
    }

    /// Before gfx9, M0 is the end of LDS.
    fn in_lds(&self, wave: &Wave, address: u64) -> Spot {
        let address = address & ones(32);
        let end = if self.generation < Generation::Gfx9 {
            wave.scalars[M0].into()
        } else {
            u64::MAX
        };
        Spot {
            space: Space::Lds,
            address,
            room: end.saturating_sub(address),
        }
    }

    fn for_scalar(&self, wave: &Wave, base: u64, offset: i64) -> Spot {
        let offset = (self.scalar_offset.read(wave, 0) * self.scale).wrapping_add_signed(offset);
        let Some(first) = self.resource else {
            return unbounded(Space::Global, base.wrapping_add(offset));
        };
        let (resource, offset) = (
            Resource::read(wave, first, self.generation),
            offset & ones(32),
        );
        let room = (resource.records * resource.stride.max(1)).saturating_sub(offset);
        Spot {
            space: Space::Global,
            address: resource.base + offset,
            room,
        }
    }

    fn by_aperture(
        &self,
        wave: &Wave,
        lane: usize,
        address: u64,
        setting: Setting,
    ) -> Result<Spot> {
        // On gfx1250 an address in scratch names its lane.
        const LANE_AT: u32 = 20;
        let high = (address >> 32) as u32;
        if high == LDS_APERTURE {
            Ok(unbounded(Space::Lds, address & ones(32)))
        } else if self.generation >= Generation::Gfx1250
            && high & !(31 << LANE_AT) == SCRATCH_APERTURE
        {
            Ok(scratch(
                wave.work_item(high as usize >> LANE_AT & 31),
                address,
            ))
        } else if high == SCRATCH_APERTURE {
            self.check_flat_scratch(wave, setting)?;
            Ok(scratch(wave.work_item(lane), address))
        } else {
            Ok(unbounded(Space::Global, address))
        }
    }

    fn check_flat_scratch(&self, wave: &Wave, setting: Setting) -> Result<()> {
        let expected = layout::flat_scratch(wave.id, self.generation);
        // Before gfx9 the low word is only a size.
        let ignored_bits = if self.generation < Generation::Gfx9 {
            32
        } else {
            0
        };
        if setting.sets_flat_scratch && (wave.pair(FLAT_SCRATCH) ^ expected) >> ignored_bits != 0 {
            return misplaced_scratch(setting);
        }
        Ok(())
    }

    fn in_buffer(
        &self,
        wave: &Wave,
        lane: usize,
        own: u64,
        offset: i64,
        setting: Setting,
    ) -> Result<Spot> {
        let Some(first) = self.resource else {
            return unsupported("a buffer with no resource");
        };
        let resource = Resource::read(wave, first, self.generation);
        let start = resource.base + self.scalar_offset.read(wave, 0);
        if self.flags.contains(Flags::ADDR64) {
            // An address has 48 bits, and those above repeat the last.
            let address = start.wrapping_add(own).wrapping_add_signed(offset);
            return Ok(unbounded(
                Space::Global,
                ((address << 16) as i64 >> 16) as u64,
            ));
        }
        let (index, own_offset) = match (
            self.flags.contains(Flags::IDXEN),
            self.flags.contains(Flags::OFFEN),
        ) {
            (true, true) => (own & ones(32), own >> 32),
            (true, false) => (own, 0),
            (false, true) => (0, own),
            (false, false) => (0, 0),
        };
        let offset = own_offset.wrapping_add_signed(offset) & ones(32);
        if resource.is_for_scratch {
            // The scalar part counts the bytes of all lanes together.
            let for_wave = start.wrapping_sub(scratch_base(wave.id));
            if for_wave >= layout::SCRATCH_PER_WAVE {
                return misplaced_scratch(setting);
            }
            let (word, within_word) = (
                for_wave / (4 * u64::from(wave.size)),
                for_wave % (4 * u64::from(wave.size)),
            );
            // What is left over moves the access into another lane's word.
            let place = lane as u64 + within_word / 4;
            let word = word + place / u64::from(wave.size);
            return Ok(scratch(
                wave.work_item(place as usize % wave.size as usize),
                4 * word + within_word % 4 + offset,
            ));
        }
        if offset + (start - resource.base) > ones(32) {
            return unsupported("a buffer offset that wraps around, on which GPUs differ");
        }
        let room = match resource.stride {
            0 => resource.records.saturating_sub(offset),
            _ if index < resource.records => u64::MAX,
            _ => 0,
        };
        Ok(Spot {
            space: Space::Global,
            address: start + index * resource.stride + offset,
            room,
        })
    }
}
