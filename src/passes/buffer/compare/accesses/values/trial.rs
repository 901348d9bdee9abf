//! The inputs of one run: arguments, work-item numbers and memory.

use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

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
        let random = BuildHasherDefault::<Mixer>::default().hash_one((self, name));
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

/// The finaliser of SplitMix64 after each byte, so that no version of Rust changes a sample.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            let bits = (self.0 ^ u64::from(*byte)).wrapping_add(0x9e37_79b9_7f4a_7c15);
            let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            self.0 = bits ^ bits >> 31;
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
