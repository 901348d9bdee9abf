//! The inputs of one run: arguments, work-item numbers and memory.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::value::{Bits, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trial {
    /// Every input and all memory is zero. That needs no knowledge of which input is which, so
    /// it pins the constant part of nearly every address.
    Zero,
    Small,
    Wide,
    /// Just short of 2^32, so that sums carry.
    NearOverflow,
}

impl Trial {
    pub const ALL: [Trial; 4] = [Trial::Zero, Trial::Small, Trial::Wide, Trial::NearOverflow];

    /// The dword that both sides know by this name.
    pub fn input(self, name: impl Hash) -> u64 {
        let random = BuildHasherDefault::<DefaultHasher>::default().hash_one((self, name));
        match self {
            Trial::Zero => 0,
            Trial::Small => random % 255 + 1,
            Trial::Wide => random >> 32,
            Trial::NearOverflow => 0xffff_fff0 | random & 0xf,
        }
    }

    /// An input that the other side cannot be relied on to know by the same name.
    pub fn anonymous_input(self) -> Value {
        if self == Trial::Zero {
            Value::zero()
        } else {
            Value::default()
        }
    }

    /// The first work-item number. 1 is the only other that every workgroup of several has.
    pub fn work_item(self, may_be_alone: bool) -> Value {
        if self == Trial::Zero || may_be_alone {
            self.anonymous_input()
        } else {
            Bits::exactly(1).into()
        }
    }

    /// Memory that never changes, such as a kernel's arguments.
    pub fn constant_memory(self, address: Bits, width: u32) -> Value {
        if self == Trial::Zero || !address.is_exact(32) {
            return self.anonymous_input();
        }
        let (first, skipped) = (address.value as u32 / 4, address.value as u32 % 4 * 8);
        let mut dwords = Value::default();
        for index in 0..(skipped + width).div_ceil(32) {
            dwords.set(
                index * 32,
                32,
                Bits::exactly(self.input(("memory", (first + index) % (1 << 30)))),
            );
        }
        dwords.slice(skipped, width)
    }
}
