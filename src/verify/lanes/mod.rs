//! Evaluates machine code on chosen inputs, and compares what it computes with what was asked for.
//!
//! This is testing, not proof. What each opcode does is written here from the ISA manuals, and owes
//! nothing to LLVM's tables or to our passes.

mod alu;
mod cross_lane;
pub mod decode;
pub mod fusion;
pub mod legality;
pub mod reduction;
mod wave;

/// Well-spread bits, the same on every run (the finaliser of SplitMix64).
fn noise(seed: u64, index: u64) -> u64 {
    let mut bits = (seed.rotate_left(29) ^ index)
        .wrapping_add(seed)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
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
