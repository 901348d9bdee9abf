//! The macros by which assembly spells the offset of `ds_swizzle_b32`.
//!
//! Source: "pattern" in LLVM's syntax of AMDGPU instruction modifiers.

use super::Written;
use crate::syntax::asm::Value;

/// The offset that `swizzle(MODE, ...)` stands for.
pub(super) fn offset(written: Written) -> Option<i64> {
    let (mode, arguments) = written.items.get(1..)?.split_first()?;
    let mode = written.statement.text_of(mode);
    if mode == "BITMASK_PERM" {
        return of_bits(
            written
                .statement
                .text_of(arguments.first()?)
                .trim_matches('"'),
        );
    }
    let numbers = arguments.iter().map(|argument| match argument.value {
        Value::Argument(Some(number @ 0..=32)) => Some(number),
        _ => None,
    });
    Some(match (mode, &numbers.collect::<Option<Vec<_>>>()?[..]) {
        ("QUAD_PERM", &[a, b, c, d]) => 0x8000 | a | b << 2 | c << 4 | d << 6,
        ("BROADCAST", &[group, lane]) => masks(32 - group, lane, 0),
        ("SWAP", &[group]) => masks(31, 0, group),
        ("REVERSE", &[group @ 1..=32]) => masks(31, 0, group - 1),
        ("FFT", &[pattern]) => 0xe000 | pattern,
        ("ROTATE", &[direction, count]) => 0xc000 | direction << 10 | count << 5,
        _ => return None,
    })
}

/// Each lane reads the lane whose number is its own, put through these three masks in turn.
fn masks(and: i64, or: i64, xor: i64) -> i64 {
    and | or << 5 | xor << 10
}

/// One letter for each bit of the lane's number, the highest first: 0, 1, preserved or inverted.
fn of_bits(letters: &str) -> Option<i64> {
    let mask = |chosen: &str| {
        letters.chars().fold(0, |bits, letter| {
            bits << 1 | i64::from(chosen.contains(letter))
        })
    };
    let is_valid = letters.len() == 5 && mask("01pi") == 31;
    is_valid.then(|| masks(mask("pi"), mask("1"), mask("i")))
}
