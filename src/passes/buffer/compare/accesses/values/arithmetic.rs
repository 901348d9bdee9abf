//! What the integer instructions that selection makes of an address compute, for one lane.

use std::cmp::Ordering;

use super::value::{low_bits, sign_extend};

pub const MAX_SOURCES: usize = 4;

#[derive(Clone, Copy)]
enum Compute {
    /// The flag says that the result is not zero, as SCC does.
    Word(fn([u32; MAX_SOURCES]) -> u32),
    Wide(fn([u64; MAX_SOURCES]) -> u64),
    /// With a flag of its own, such as a carry.
    Flagged(fn([u32; MAX_SOURCES]) -> (u32, bool)),

    /// Gives only a flag: whether the sources are in one of these orders.
    Compare {
        orders: &'static [Ordering],
        bits: u32,
        is_signed: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Alu {
    compute: Compute,
    pub source_count: usize,
    /// The last source is SCC, or the lane's bit of a mask.
    pub takes_flag: bool,
    /// 32-bit words in the result; none for a compare.
    pub result_words: usize,
}

impl Alu {
    /// Takes an opcode without its encoding suffix.
    pub fn named(name: &str) -> Option<Alu> {
        logic(name)
            .or_else(|| arithmetic(name))
            .or_else(|| bit_fields(name))
            .or_else(|| compare(name))
    }

    /// The result and the flag.
    pub fn apply(&self, sources: [u64; MAX_SOURCES]) -> (u64, bool) {
        let words = sources.map(|source| source as u32);
        let nonzero = |result| (result, result != 0);
        match self.compute {
            Compute::Word(compute) => nonzero(compute(words).into()),
            Compute::Wide(compute) => nonzero(compute(sources)),
            Compute::Flagged(compute) => {
                let (result, flag) = compute(words);
                (result.into(), flag)
            }
            Compute::Compare {
                orders,
                bits,
                is_signed,
            } => {
                let number = |source| {
                    if is_signed {
                        i128::from(sign_extend(source, bits))
                    } else {
                        i128::from(source & low_bits(bits))
                    }
                };
                (
                    0,
                    orders.contains(&number(sources[0]).cmp(&number(sources[1]))),
                )
            }
        }
    }

    fn with_flag_source(self) -> Alu {
        Alu {
            takes_flag: true,
            ..self
        }
    }

    fn with_word_result(self) -> Alu {
        Alu {
            result_words: 1,
            ..self
        }
    }
}

fn word(source_count: usize, compute: fn([u32; MAX_SOURCES]) -> u32) -> Alu {
    Alu {
        compute: Compute::Word(compute),
        source_count,
        takes_flag: false,
        result_words: 1,
    }
}

fn wide(source_count: usize, compute: fn([u64; MAX_SOURCES]) -> u64) -> Alu {
    Alu {
        compute: Compute::Wide(compute),
        source_count,
        takes_flag: false,
        result_words: 2,
    }
}

fn flagged(source_count: usize, compute: fn([u32; MAX_SOURCES]) -> (u32, bool)) -> Alu {
    Alu {
        compute: Compute::Flagged(compute),
        source_count,
        takes_flag: false,
        result_words: 1,
    }
}

/// Shifts use only the low bits of their amount, as Rust's wrapping shifts do.
fn logic(name: &str) -> Option<Alu> {
    Some(match name {
        "S_MOV_B32" | "V_MOV_B32" | "AV_MOV_B32_IMM_PSEUDO" => word(1, |[a, ..]| a),
        "S_MOV_B64"
        | "S_MOV_B64_IMM_PSEUDO"
        | "V_MOV_B64"
        | "V_MOV_B64_PSEUDO"
        | "V_MOV_B64_DPP_PSEUDO" => wide(1, |[a, ..]| a),
        "S_CSELECT_B32" => {
            word(3, |[a, b, scc, _]| if scc != 0 { a } else { b }).with_flag_source()
        }
        "S_CSELECT_B64" => {
            wide(3, |[a, b, scc, _]| if scc != 0 { a } else { b }).with_flag_source()
        }
        "V_CNDMASK_B32" => {
            word(3, |[a, b, mask, _]| if mask != 0 { b } else { a }).with_flag_source()
        }
        "S_NOT_B32" | "V_NOT_B32" => word(1, |[a, ..]| !a),
        "S_AND_B32" | "V_AND_B32" => word(2, |[a, b, ..]| a & b),
        "S_OR_B32" | "V_OR_B32" => word(2, |[a, b, ..]| a | b),
        "S_XOR_B32" | "V_XOR_B32" => word(2, |[a, b, ..]| a ^ b),
        "S_XNOR_B32" | "V_XNOR_B32" => word(2, |[a, b, ..]| !(a ^ b)),
        "S_NAND_B32" => word(2, |[a, b, ..]| !(a & b)),
        "S_NOR_B32" => word(2, |[a, b, ..]| !(a | b)),
        "S_ANDN2_B32" => word(2, |[a, b, ..]| a & !b),
        "S_ORN2_B32" => word(2, |[a, b, ..]| a | !b),
        "S_NOT_B64" => wide(1, |[a, ..]| !a),
        "S_AND_B64" => wide(2, |[a, b, ..]| a & b),
        "S_OR_B64" => wide(2, |[a, b, ..]| a | b),
        "S_XOR_B64" => wide(2, |[a, b, ..]| a ^ b),
        "S_ANDN2_B64" => wide(2, |[a, b, ..]| a & !b),
        "S_LSHL_B32" | "V_LSHL_B32" => word(2, |[a, by, ..]| a.wrapping_shl(by)),
        "S_LSHR_B32" | "V_LSHR_B32" => word(2, |[a, by, ..]| a.wrapping_shr(by)),
        "S_ASHR_I32" | "V_ASHR_I32" => word(2, |[a, by, ..]| (a as i32).wrapping_shr(by) as u32),
        "V_LSHLREV_B32" => word(2, |[by, a, ..]| a.wrapping_shl(by)),
        "V_LSHRREV_B32" => word(2, |[by, a, ..]| a.wrapping_shr(by)),
        "V_ASHRREV_I32" => word(2, |[by, a, ..]| (a as i32).wrapping_shr(by) as u32),
        "S_LSHL_B64" => wide(2, |[a, by, ..]| a.wrapping_shl(by as u32)),
        "S_LSHR_B64" => wide(2, |[a, by, ..]| a.wrapping_shr(by as u32)),
        "S_ASHR_I64" => wide(2, |[a, by, ..]| (a as i64).wrapping_shr(by as u32) as u64),
        "V_LSHLREV_B64" | "V_LSHLREV_B64_pseudo" => {
            wide(2, |[by, a, ..]| a.wrapping_shl(by as u32))
        }
        "V_LSHRREV_B64" => wide(2, |[by, a, ..]| a.wrapping_shr(by as u32)),
        "V_ASHRREV_I64" => wide(2, |[by, a, ..]| (a as i64).wrapping_shr(by as u32) as u64),
        "V_LSHL_OR_B32" => word(3, |[a, by, c, _]| a.wrapping_shl(by) | c),
        "V_AND_OR_B32" => word(3, |[a, b, c, _]| a & b | c),
        "V_OR3_B32" => word(3, |[a, b, c, _]| a | b | c),
        "V_XOR3_B32" => word(3, |[a, b, c, _]| a ^ b ^ c),
        "V_BFI_B32" => word(3, |[mask, a, b, _]| mask & a | !mask & b),
        "V_BITOP3_B32" => word(4, look_up_bits),
        _ => return None,
    })
}

/// Each bit of the result is the table's entry for the sources' bits, the first source highest.
fn look_up_bits([a, b, c, table]: [u32; MAX_SOURCES]) -> u32 {
    let rows = (0..8).filter(|row| table >> row & 1 != 0);
    let literal = |source: u32, is_set| if is_set { source } else { !source };
    rows.fold(0, |result, row| {
        result | literal(a, row & 4 != 0) & literal(b, row & 2 != 0) & literal(c, row & 1 != 0)
    })
}

fn arithmetic(name: &str) -> Option<Alu> {
    fn signed((result, overflows): (i32, bool)) -> (u32, bool) {
        (result as u32, overflows)
    }
    fn with_carry(total: i64) -> (u32, bool) {
        (total as u32, total >> 32 != 0)
    }
    fn unsigned24(a: u32, b: u32) -> u32 {
        (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
    }
    fn product(a: u64, b: u64, bits: u32) -> u64 {
        (sign_extend(a, bits) * sign_extend(b, bits)) as u64
    }
    Some(match name {
        "S_ADD_I32" => flagged(2, |[a, b, ..]| signed((a as i32).overflowing_add(b as i32))),
        "S_SUB_I32" => flagged(2, |[a, b, ..]| signed((a as i32).overflowing_sub(b as i32))),
        "S_ADD_U32" | "V_ADD_U32" | "V_ADD_CO_U32" => flagged(2, |[a, b, ..]| a.overflowing_add(b)),
        "S_SUB_U32" | "V_SUB_U32" | "V_SUB_CO_U32" => flagged(2, |[a, b, ..]| a.overflowing_sub(b)),
        "V_SUBREV_U32" | "V_SUBREV_CO_U32" => flagged(2, |[b, a, ..]| a.overflowing_sub(b)),
        "S_ADDC_U32" | "V_ADDC_U32" => flagged(3, |[a, b, c, _]| {
            with_carry(i64::from(a) + i64::from(b) + i64::from(c))
        })
        .with_flag_source(),
        "S_SUBB_U32" | "V_SUBB_U32" => flagged(3, |[a, b, c, _]| {
            with_carry(i64::from(a) - i64::from(b) - i64::from(c))
        })
        .with_flag_source(),
        "S_ADD_U64" | "S_ADD_U64_PSEUDO" | "V_ADD_U64" | "V_ADD_U64_PSEUDO" => {
            wide(2, |[a, b, ..]| a.wrapping_add(b))
        }
        "S_SUB_U64" | "S_SUB_U64_PSEUDO" | "V_SUB_U64" | "V_SUB_U64_PSEUDO" => {
            wide(2, |[a, b, ..]| a.wrapping_sub(b))
        }
        "S_MIN_U32" | "V_MIN_U32" => flagged(2, |[a, b, ..]| (a.min(b), a < b)),
        "S_MAX_U32" | "V_MAX_U32" => flagged(2, |[a, b, ..]| (a.max(b), a > b)),
        "S_MIN_I32" | "V_MIN_I32" => flagged(2, |[a, b, ..]| {
            signed(((a as i32).min(b as i32), (a as i32) < b as i32))
        }),
        "S_MAX_I32" | "V_MAX_I32" => flagged(2, |[a, b, ..]| {
            signed(((a as i32).max(b as i32), a as i32 > b as i32))
        }),
        "S_ABS_I32" => word(1, |[a, ..]| (a as i32).unsigned_abs()),
        "S_MUL_I32" | "V_MUL_LO_U32" => word(2, |[a, b, ..]| a.wrapping_mul(b)),
        "S_MUL_HI_U32" | "V_MUL_HI_U32" => {
            word(2, |[a, b, ..]| ((u64::from(a) * u64::from(b)) >> 32) as u32)
        }
        "S_MUL_HI_I32" | "V_MUL_HI_I32" => word(2, |[a, b, ..]| {
            (product(a.into(), b.into(), 32) >> 32) as u32
        }),
        "S_MUL_U64" | "V_MUL_U64" => wide(2, |[a, b, ..]| a.wrapping_mul(b)),
        "V_MUL_U32_U24" => word(2, |[a, b, ..]| unsigned24(a, b)),
        "V_MUL_I32_I24" => word(2, |[a, b, ..]| product(a.into(), b.into(), 24) as u32),
        "V_MAD_U32" => word(3, |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        "V_MAD_U32_U24" => word(3, |[a, b, c, _]| unsigned24(a, b).wrapping_add(c)),
        "V_MAD_I32_I24" => word(3, |[a, b, c, _]| {
            (product(a.into(), b.into(), 24) as u32).wrapping_add(c)
        }),
        "V_MAD_U64_U32" | "V_MAD_U64_U32_gfx11" | "V_MAD_NC_U64_U32" => wide(3, |[a, b, c, _]| {
            ((a & low_bits(32)) * (b & low_bits(32))).wrapping_add(c)
        }),
        "V_MAD_I64_I32" | "V_MAD_I64_I32_gfx11" | "V_MAD_NC_I64_I32" => {
            wide(3, |[a, b, c, _]| product(a, b, 32).wrapping_add(c))
        }
        "S_LSHL1_ADD_U32" => flagged(2, |[a, b, ..]| {
            with_carry((i64::from(a) << 1) + i64::from(b))
        }),
        "S_LSHL2_ADD_U32" => flagged(2, |[a, b, ..]| {
            with_carry((i64::from(a) << 2) + i64::from(b))
        }),
        "S_LSHL3_ADD_U32" => flagged(2, |[a, b, ..]| {
            with_carry((i64::from(a) << 3) + i64::from(b))
        }),
        "S_LSHL4_ADD_U32" => flagged(2, |[a, b, ..]| {
            with_carry((i64::from(a) << 4) + i64::from(b))
        }),
        "V_ADD3_U32" => word(3, |[a, b, c, _]| a.wrapping_add(b).wrapping_add(c)),
        "V_LSHL_ADD_U32" => word(3, |[a, by, c, _]| a.wrapping_shl(by).wrapping_add(c)),
        "V_LSHL_ADD_U64" => wide(3, |[a, by, c, _]| (a << (by & 7)).wrapping_add(c)),
        "V_ADD_LSHL_U32" => word(3, |[a, b, by, _]| a.wrapping_add(b).wrapping_shl(by)),
        "V_XAD_U32" => word(3, |[a, b, c, _]| (a ^ b).wrapping_add(c)),
        _ => return None,
    })
}

fn bit_fields(name: &str) -> Option<Alu> {
    fn field(source: u32, offset: u32, width: u32) -> u32 {
        source.wrapping_shr(offset) & low_bits(width) as u32
    }
    fn signed_field(source: u32, offset: u32, width: u32) -> u32 {
        let shifted = i64::from((source as i32).wrapping_shr(offset)) as u64;
        if width == 0 {
            0
        } else {
            sign_extend(shifted, width) as u32
        }
    }
    fn first_one(source: u64) -> u64 {
        if source == 0 {
            low_bits(32)
        } else {
            source.trailing_zeros().into()
        }
    }
    Some(match name {
        "S_FF1_I32_B32" => word(1, |[a, ..]| first_one(a.into()) as u32),
        "S_FF1_I32_B64" => wide(1, |[a, ..]| first_one(a)).with_word_result(),
        "S_BCNT1_I32_B32" => word(1, |[a, ..]| a.count_ones()),
        "S_BCNT1_I32_B64" => wide(1, |[a, ..]| a.count_ones().into()).with_word_result(),
        "V_BCNT_U32_B32" => word(2, |[a, b, ..]| a.count_ones().wrapping_add(b)),
        "S_BITSET0_B32" => word(2, |[bit, a, ..]| a & !(1 << (bit & 31))),
        "S_BITSET0_B64" => wide(2, |[bit, a, ..]| a & !(1 << (bit & 63))),
        "S_BITSET1_B32" => word(2, |[bit, a, ..]| a | 1 << (bit & 31)),
        "S_BITSET1_B64" => wide(2, |[bit, a, ..]| a | 1 << (bit & 63)),
        "S_BFE_U32" => word(2, |[a, place, ..]| field(a, place, place >> 16 & 0x7f)),
        "S_BFE_I32" => word(2, |[a, place, ..]| {
            signed_field(a, place, place >> 16 & 0x7f)
        }),
        "V_BFE_U32" => word(3, |[a, offset, width, _]| field(a, offset, width & 31)),
        "V_BFE_I32" => word(3, |[a, offset, width, _]| {
            signed_field(a, offset, width & 31)
        }),
        "S_SEXT_I32_I8" => word(1, |[a, ..]| signed_field(a, 0, 8)),
        "S_SEXT_I32_I16" => word(1, |[a, ..]| signed_field(a, 0, 16)),
        "S_PACK_LL_B32_B16" => word(2, |[a, b, ..]| a & 0xffff | b << 16),
        "S_PACK_LH_B32_B16" => word(2, |[a, b, ..]| a & 0xffff | b & 0xffff_0000),
        "S_PACK_HH_B32_B16" => word(2, |[a, b, ..]| a >> 16 | b & 0xffff_0000),
        "V_ALIGNBIT_B32" => word(3, |[a, b, by, _]| {
            ((u64::from(a) << 32 | u64::from(b)) >> (by & 31)) as u32
        }),
        "V_PERM_B32" => word(3, permute_bytes),
        _ => return None,
    })
}

fn permute_bytes([high, low, selectors, _]: [u32; MAX_SOURCES]) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes(
        selectors
            .to_le_bytes()
            .map(|selector| match usize::from(selector) {
                index @ 0..8 => bytes[index],
                sign @ 8..12 => (bytes[(sign - 8) * 2 + 1] as i8 >> 7) as u8,
                12 => 0,
                _ => 0xff,
            }),
    )
}

fn compare(name: &str) -> Option<Alu> {
    use Ordering::{Equal, Greater, Less};
    let (relation, ty) = name
        .strip_prefix("S_CMP_")
        .or(name.strip_prefix("V_CMP_"))?
        .split_once('_')?;
    let orders: &[Ordering] = match relation {
        "EQ" => &[Equal],
        "NE" | "LG" => &[Less, Greater],
        "LT" => &[Less],
        "LE" => &[Less, Equal],
        "GT" => &[Greater],
        "GE" => &[Greater, Equal],
        _ => return None,
    };
    let bits = ty.strip_prefix(['I', 'U'])?.parse().ok()?;
    let compute = Compute::Compare {
        orders,
        bits,
        is_signed: ty.starts_with('I'),
    };
    Some(Alu {
        compute,
        source_count: 2,
        takes_flag: false,
        result_words: 0,
    })
}
