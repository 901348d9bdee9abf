//! Reads from images, whose contents [`texel`] makes up.

use half::f16;

use super::wave::{Register, Wave};
use super::{Result, Target, unsupported};
use crate::code::{Field, Flags, Instruction, Role};
use crate::gpu::Feature;
use crate::isa::{Class, Operation, Unit};
use crate::run::launch::{ImageResult, channels, lanes_in, texel};

/// What of an instruction's operands tells one texel from another.
#[derive(Clone, Copy, Debug)]
pub struct ImageAddress {
    resource: Register,
    first: Register,
    /// The bits of that register that hold the first operand.
    mask: u32,
}

impl ImageAddress {
    pub fn decode(instruction: &Instruction) -> Option<ImageAddress> {
        Some(ImageAddress {
            resource: first_register(instruction, Role::Resource)?,
            first: first_register(instruction, Role::Address)?,
            mask: if instruction.modifiers.has(Flags::A16) {
                0xffff
            } else {
                u32::MAX
            },
        })
    }

    /// Four words of the resource, and the first operand.
    pub fn read(&self, wave: &Wave, lane: usize) -> ([u32; 4], u32) {
        let resource = [0, 1, 2, 3].map(|word| wave.get(self.resource.plus(word), 0));
        (resource, wave.get(self.first, lane) & self.mask)
    }
}

fn first_register(instruction: &Instruction, role: Role) -> Option<Register> {
    Some(Register::first_of(instruction.operand(role)?.span()?))
}

#[derive(Clone, Debug)]
pub struct ImageRead {
    result: Register,
    address: ImageAddress,
    channels: Vec<u32>,
    gives_halves: bool,
    channels_per_register: usize,
    has_status: bool,
}

impl ImageRead {
    pub fn decode(instruction: &Instruction, target: &Target) -> Result<ImageRead> {
        use Operation::{Gather, LoadFormatted, Query, Sample};
        let (operation, modifiers) = (instruction.opcode.operation, &instruction.modifiers);
        let (Gather | LoadFormatted | Query | Sample, Some(result), Some(address), false) = (
            operation,
            first_register(instruction, Role::Result),
            ImageAddress::decode(instruction),
            modifiers.has(Flags::INCOMPLETE),
        ) else {
            return unsupported(format!("`{}`", instruction.opcode.mnemonic));
        };
        let kind = match operation {
            Gather => ImageResult::Gathered,
            Query if matches!(instruction.class, Class::Memory(Unit::Image, _)) => {
                ImageResult::Sizes
            }
            _ => ImageResult::Texel,
        };
        let gives_halves = modifiers.has(Flags::D16);
        Ok(ImageRead {
            result,
            address,
            channels: channels(modifiers.field(Field::Dmask).into(), kind),
            gives_halves,
            channels_per_register: 1 + usize::from(
                gives_halves && !target.subtarget.has(Feature::UnpackedD16),
            ),
            has_status: modifiers.has(Flags::TFE | Flags::LWE),
        })
    }

    pub fn run(&self, wave: &mut Wave) {
        for lane in lanes_in(wave.exec()) {
            let (resource, operand) = self.address.read(wave, lane);
            let value = |channel: &u32| match texel(resource, operand, *channel) {
                bits if self.gives_halves => f16::from_f32(f32::from_bits(bits)).to_bits().into(),
                bits => bits,
            };
            let words = self
                .channels
                .chunks(self.channels_per_register)
                .map(|channels| {
                    channels
                        .iter()
                        .rfold(0u32, |word, channel| word << 16 | value(channel))
                });
            // A status of zero says that the texel is there.
            for (index, word) in words.chain(self.has_status.then_some(0)).enumerate() {
                wave.set(self.result.plus(index), lane, word);
            }
        }
    }
}
