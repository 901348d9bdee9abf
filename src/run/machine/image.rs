//! Reads from images, whose contents [`texel`] makes up.

use super::wave::{Register, Wave};
use super::{Result, unsupported};
use crate::code::{Field, Flags, Instruction, Role};
use crate::isa::{Class, Operation, Unit};
use crate::run::launch::{ImageResult, channels, lanes_in, texel};

#[derive(Clone, Debug)]
pub struct ImageRead {
    result: Register,
    resource: Register,
    address: Register,
    /// The bits of the address's first register that hold its first operand.
    address_mask: u32,
    channels: Vec<u32>,
}

impl ImageRead {
    pub fn decode(instruction: &Instruction) -> Result<ImageRead> {
        use Operation::{Gather, LoadFormatted, Query, Sample};
        let (operation, modifiers) = (instruction.opcode.operation, &instruction.modifiers);
        let first = |role| Some(Register::first_of(instruction.operand(role)?.span()?));
        let (
            Gather | LoadFormatted | Query | Sample,
            [Some(result), Some(resource), Some(address)],
            false,
        ) = (
            operation,
            [Role::Result, Role::Resource, Role::Address].map(first),
            modifiers.has(Flags::INCOMPLETE | Flags::TFE | Flags::LWE | Flags::D16),
        )
        else {
            return unsupported(format!("`{}`", instruction.opcode.mnemonic));
        };
        let kind = match operation {
            Gather => ImageResult::Gathered,
            Query if matches!(instruction.class, Class::Memory(Unit::Image, _)) => {
                ImageResult::Sizes
            }
            _ => ImageResult::Texel,
        };
        Ok(ImageRead {
            result,
            resource,
            address,
            address_mask: if modifiers.has(Flags::A16) {
                0xffff
            } else {
                u32::MAX
            },
            channels: channels(modifiers.field(Field::Dmask).into(), kind),
        })
    }

    pub fn run(&self, wave: &mut Wave) {
        let resource = [0, 1, 2, 3].map(|word| wave.get(self.resource.plus(word), 0));
        for lane in lanes_in(wave.exec()) {
            let operand = wave.get(self.address, lane) & self.address_mask;
            for (index, channel) in self.channels.iter().enumerate() {
                wave.set(
                    self.result.plus(index),
                    lane,
                    texel(resource, operand, *channel),
                );
            }
        }
    }
}
