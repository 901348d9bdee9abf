//! The contents of a register in one trial.

use smallvec::SmallVec;

/// Up to 64 bits. Those that are not `exact` are a guess, made in the same way on both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: u64,
    pub exact: u64,
}

impl Bits {
    pub const UNKNOWN: Bits = Bits { value: 0, exact: 0 };

    pub fn exactly(value: u64) -> Bits {
        Bits::new(value, true)
    }

    pub fn new(value: u64, is_exact: bool) -> Bits {
        Bits {
            value,
            exact: if is_exact { u64::MAX } else { 0 },
        }
    }

    pub fn is_exact(self, width: u32) -> bool {
        self.exact & low_bits(width) == low_bits(width)
    }
}

/// Any number of bits; those never written are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value(SmallVec<[Bits; 2]>);

impl From<Bits> for Value {
    fn from(bits: Bits) -> Value {
        Value(smallvec::smallvec![bits])
    }
}

impl Value {
    /// No register is wider.
    pub const MAX_BITS: u32 = 1024;

    pub fn zero() -> Value {
        Value(smallvec::smallvec![Bits::exactly(0); Value::MAX_BITS as usize / 64])
    }

    pub fn of(bits: Bits, width: u32) -> Value {
        Bits {
            value: bits.value & low_bits(width),
            exact: bits.exact & low_bits(width),
        }
        .into()
    }

    pub fn width(&self) -> u32 {
        self.0.len() as u32 * 64
    }

    /// At most 64 bits.
    pub fn get(&self, offset: u32, width: u32) -> Bits {
        let limb = |index: u32| self.0.get(index as usize).copied().unwrap_or_default();
        let (low, high) = (limb(offset / 64), limb(offset / 64 + 1));
        let take = |low, high| {
            ((u128::from(high) << 64 | u128::from(low)) >> (offset % 64)) as u64 & low_bits(width)
        };
        Bits {
            value: take(low.value, high.value),
            exact: take(low.exact, high.exact),
        }
    }

    /// At most 64 bits.
    pub fn set(&mut self, offset: u32, width: u32, bits: Bits) {
        let end = offset.saturating_add(width);
        if width == 0 || end > Value::MAX_BITS {
            return;
        }
        self.0
            .resize(self.0.len().max(end.div_ceil(64) as usize), Bits::UNKNOWN);
        let spread = |part: u64| u128::from(part & low_bits(width)) << (offset % 64);
        for (limb, shift) in self.0[offset as usize / 64..].iter_mut().zip([0, 64]) {
            let keep = !(spread(u64::MAX) >> shift) as u64;
            limb.value = limb.value & keep | (spread(bits.value) >> shift) as u64;
            limb.exact = limb.exact & keep | (spread(bits.exact) >> shift) as u64;
        }
    }

    pub fn insert(&mut self, offset: u32, width: u32, part: &Value) {
        for done in (0..width.min(Value::MAX_BITS)).step_by(64) {
            let piece = (width - done).min(64);
            self.set(offset.saturating_add(done), piece, part.get(done, piece));
        }
    }

    pub fn slice(&self, offset: u32, width: u32) -> Value {
        let piece = |done| self.get(offset.saturating_add(done), (width - done).min(64));
        Value(
            (0..width.min(Value::MAX_BITS))
                .step_by(64)
                .map(piece)
                .collect(),
        )
    }

    /// A 32-bit register, as an instruction that takes 64 bits reads it.
    pub fn zero_extended(&self) -> Value {
        let low = self.get(0, 32);
        Bits {
            exact: low.exact | !low_bits(32),
            ..low
        }
        .into()
    }

    pub fn exact_if(mut self, condition: bool) -> Value {
        if !condition {
            for limb in &mut self.0 {
                limb.exact = 0;
            }
        }
        self
    }

    /// Where paths join. Both sides may list them in any order, so each dword takes the largest
    /// value; it is exact only where the paths agree.
    pub fn join(mut self, other: &Value) -> Value {
        for offset in (0..self.width().max(other.width())).step_by(32) {
            let (a, b) = (self.get(offset, 32), other.get(offset, 32));
            let exact = if a.value == b.value {
                a.exact & b.exact
            } else {
                0
            };
            self.set(
                offset,
                32,
                Bits {
                    value: a.value.max(b.value),
                    exact,
                },
            );
        }
        self
    }
}

pub fn low_bits(count: u32) -> u64 {
    u64::MAX
        .checked_shr(64u32.saturating_sub(count))
        .unwrap_or(0)
}

/// Takes the low `bits` of `value` as a signed number.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    let spare = 64u32.saturating_sub(bits).min(63);
    (value << spare).cast_signed() >> spare
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_survive_a_write_across_limbs() {
        let mut value = Value::from(Bits::exactly(u64::MAX));
        value.set(48, 32, Bits::exactly(0x1234_5678));
        assert_eq!(
            value.get(48, 32),
            Bits {
                value: 0x1234_5678,
                exact: low_bits(32)
            }
        );
        assert_eq!(value.get(40, 16).value, 0x78ff);
        assert_eq!(
            value.slice(64, 32).get(0, 32),
            Bits {
                value: 0x1234,
                exact: low_bits(16)
            }
        );
    }

    #[test]
    fn a_join_is_exact_only_where_the_paths_agree() {
        let (a, b) = (
            Value::from(Bits::exactly(5 << 32 | 1)),
            Value::from(Bits::exactly(5 << 32 | 2)),
        );
        assert_eq!(a.clone().join(&b), b.clone().join(&a));
        assert_eq!(
            a.join(&b).get(0, 64),
            Bits {
                value: 5 << 32 | 2,
                exact: low_bits(32) << 32
            }
        );
    }
}
