//! The integer intrinsics that stand for one AMDGPU instruction.

use super::{Sign, signed};
use crate::run::ir::registers::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HardwareOp {
    /// `ubfe` and `sbfe` on this many bits.
    BitField(Sign, u32),
    /// The product of the low 24 bits of two words, shifted right by this much.
    Multiply24(Sign, u32),
    /// `mbcnt`, which takes a mask, an addend and the lane. The mask is for the lanes from this one.
    CountLanesBelow(u32),
    AlignByte,
    PermuteBytes,
    /// `sffbh`
    LeadingSignBits,
    /// `lerp`
    AverageBytes,
    /// `sad`, on elements of this many bits.
    SumOfDifferences(u32),
    /// `msad`
    MaskedSumOfDifferences,
    Dot {
        element_bits: u32,
        signs: [Sign; 2],
        sum: Sign,
        clamps: bool,
    },
    /// `cvt.pk.i16` and `cvt.pk.u16`.
    PackClamped(Sign),
    /// With its truth table.
    BitOp3(u8),
    /// `s.wqm`
    WholeQuads,
    QuadMask,
    ReplicateBits,
}

fn field(value: u64, first_bit: u32, bits: u32, sign: Sign) -> i64 {
    let field = value >> first_bit & low_bits(bits);
    match sign {
        Sign::Unsigned => field as i64,
        Sign::Signed => signed(field.into(), bits) as i64,
    }
}

fn clamp(value: i64, bits: u32, sign: Sign) -> i64 {
    match sign {
        Sign::Unsigned => value.clamp(0, (1 << bits) - 1),
        Sign::Signed => value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1),
    }
}

/// One byte of `v_perm_b32`'s result.
fn permuted_byte(pair: u64, selector: u64) -> u64 {
    match selector {
        0..8 => pair >> (8 * selector) & 0xff,
        8..12 => (pair >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

impl HardwareOp {
    /// The result, with any bits above its type's, or `None` where it is not well defined.
    pub fn evaluate(self, a: u64, b: u64, c: u64) -> Option<u64> {
        let byte = |value: u64, index: u32| value >> (8 * index) & 0xff;
        let quad = |index: u32| u64::from(a >> (4 * index) & 0xf != 0);
        Some(match self {
            HardwareOp::BitField(sign, bits) => {
                let (offset, width) = (b as u32 % bits, c as u32 % bits);
                // The scalar and the vector instruction disagree on a width that does not fit.
                if c >= u64::from(bits) {
                    return None;
                } else if width == 0 {
                    return Some(0);
                }
                field(a, offset, width.min(bits - offset), sign) as u64
            }
            HardwareOp::Multiply24(sign, shift) => {
                ((field(a, 0, 24, sign) * field(b, 0, 24, sign)) >> shift) as u64
            }
            HardwareOp::CountLanesBelow(first) => {
                let below = ((1 << (c % 64)) - 1) >> first;
                b + u64::from((a & below).count_ones())
            }
            HardwareOp::AlignByte if c > 3 => return None,
            HardwareOp::AlignByte => (a << 32 | b) >> (8 * c),
            HardwareOp::PermuteBytes => {
                let bytes = (0..4).map(|i| permuted_byte(a << 32 | b, byte(c, i)) << (8 * i));
                bytes.sum()
            }
            HardwareOp::LeadingSignBits => match a as i32 {
                0 | -1 => u64::MAX,
                word => u64::from(word.leading_zeros().max(word.leading_ones())),
            },
            HardwareOp::AverageBytes => {
                let average = |i| (byte(a, i) + byte(b, i) + (byte(c, i) & 1)) / 2;
                (0..4).map(|i| average(i) << (8 * i)).sum()
            }
            HardwareOp::SumOfDifferences(bits) => {
                let element = |value, i| field(value, i * bits, bits, Sign::Unsigned);
                let differences = (0..32 / bits).map(|i| element(a, i).abs_diff(element(b, i)));
                c + differences.sum::<u64>()
            }
            HardwareOp::MaskedSumOfDifferences => {
                let counted = (0..4).filter(|i| byte(b, *i) != 0);
                c + counted
                    .map(|i| byte(a, i).abs_diff(byte(b, i)))
                    .sum::<u64>()
            }
            HardwareOp::Dot {
                element_bits: bits,
                signs,
                sum,
                clamps,
            } => {
                let product = |at| field(a, at, bits, signs[0]) * field(b, at, bits, signs[1]);
                let products = (0..32).step_by(bits as usize).map(product);
                let total = field(c, 0, 32, sum) + products.sum::<i64>();
                (if clamps { clamp(total, 32, sum) } else { total }) as u64
            }
            HardwareOp::PackClamped(sign) => {
                let half = |value| clamp(field(value, 0, 32, sign), 16, sign) as u64 & 0xffff;
                half(a) | half(b) << 16
            }
            HardwareOp::BitOp3(table) => {
                let literal =
                    |value: u64, row: u8, bit: u8| if row & bit == 0 { !value } else { value };
                let rows = (0..8).filter(|row| table >> row & 1 == 1);
                rows.map(|row| literal(a, row, 4) & literal(b, row, 2) & literal(c, row, 1))
                    .sum()
            }
            HardwareOp::WholeQuads => (0..16).map(|i| (quad(i) * 0xf) << (4 * i)).sum(),
            HardwareOp::QuadMask => (0..16).map(|i| quad(i) << i).sum(),
            HardwareOp::ReplicateBits => (0..32).map(|i| ((a >> i & 1) * 3) << (2 * i)).sum(),
        })
    }
}
