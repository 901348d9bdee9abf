//! IR that a later LLVM printed, reworded so that the linked LLVM can read it.
//!
//! The result is for looking at, not for compiling: it lacks hints that only steer optimisation.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What the linked LLVM cannot parse, and what takes its place.
const REWORDINGS: &[(&str, &str)] = &[
    // With this flag, the parser verifies the module and aborts if, say, an intrinsic has changed.
    (
        r#"!"Debug Info Version""#,
        r#"!"Ignored Debug Info Version""#,
    ),
    (
        r" (denormal_fpenv\([^)]*\)|nofreeobj\b|noipa\b|flatten\b)",
        "",
    ),
    (
        r"= ([su]itofp)(?: (?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc))+",
        "= $1",
    ),
    (
        r"(?m)^ *attributes (#[0-9]+) = \{ *\}",
        "  attributes $1 = { \"empty\" }",
    ),
    (r" memory\([^)]*target_mem:[^)]*\)", " \"any-memory\""),
    // A domain of alias scopes gained a flag, which when false means what it always did.
    (
        r#"(= (?:distinct )?!\{(?:![0-9]+|!"[^"]*")), i1 false"#,
        "$1",
    ),
];

/// Each floating-point type, with the bits of its fraction and of its exponent.
const FLOAT_TYPES: [(&str, i32, i32); 4] = [
    ("half", 10, 5),
    ("bfloat", 7, 8),
    ("float", 23, 8),
    ("double", 52, 11),
];

pub(super) fn reword(ir: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |(pattern, _): &(&str, &str)| Regex::new(pattern).expect("valid pattern");
        REWORDINGS.iter().map(compile).collect()
    });
    let mut text = with_floats_as_doubles(ir);
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(REWORDINGS) {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    text
}

/// From LLVM 23 on, a constant is printed as the shortest decimal for its own type, as its own bits
/// (`f0x3F800000`), or by name (`-inf`). LLVM 22 wants the exact value, as the bits of a double.
fn with_floats_as_doubles(ir: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#""[^"\n]*"|[ (<\[](?:half|bfloat|float|double)(?-u:\b)| (?:f0x[0-9A-F]+|[-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))|-?[0-9]+\.[0-9]+e[-+][0-9]+)"#;
        Regex::new(pattern).expect("valid pattern")
    });
    // A constant has the type that was named last.
    let mut format = (52, 11);
    let reword = |found: &Captures| {
        let token = &found[0];
        if let Some(&(_, fraction, exponent)) = FLOAT_TYPES.iter().find(|row| row.0 == &token[1..])
        {
            format = (fraction, exponent);
        } else if let Some(bits) = token
            .strip_prefix(' ')
            .and_then(|text| as_double(text, format))
        {
            return format!(" 0x{bits:016X}");
        }
        token.to_owned()
    };
    TOKEN.replace_all(ir, reword).into_owned()
}

fn as_double(text: &str, (fraction_bits, exponent_bits): (i32, i32)) -> Option<u64> {
    const QUIET: u64 = 1 << 51;
    let infinity = f64::INFINITY.to_bits();
    let min_exponent = 2 - (1 << (exponent_bits - 1));
    let widen = |fraction: u64| fraction << (52 - fraction_bits);
    if let Some(digits) = text.strip_prefix("f0x") {
        let bits = u64::from_str_radix(digits, 16).ok()?;
        if fraction_bits == 52 {
            return Some(bits);
        }
        let sign = bits >> (fraction_bits + exponent_bits) << 63;
        let fraction = bits & ((1 << fraction_bits) - 1);
        let all_ones = (1 << exponent_bits) - 1;
        let (significand, exponent) = match (bits >> fraction_bits) as i32 & all_ones {
            0 => (fraction, min_exponent),
            biased if biased == all_ones => return Some(sign | infinity | widen(fraction)),
            biased => (fraction | 1 << fraction_bits, min_exponent + biased - 1),
        };
        return Some(sign | (significand as f64 * 2f64.powi(exponent - fraction_bits)).to_bits());
    }
    let sign = u64::from(text.starts_with('-')) << 63;
    let magnitude = match text.trim_start_matches(['+', '-']) {
        "inf" => infinity,
        "qnan" => infinity | QUIET,
        nan if nan.ends_with(')') => {
            let (kind, payload) = nan.trim_end_matches(')').split_once("(0x")?;
            let quiet = if kind == "nan" { QUIET } else { 0 };
            infinity | quiet | widen(u64::from_str_radix(payload, 16).ok()?)
        }
        decimal if fraction_bits == 52 => decimal.parse::<f64>().ok()?.to_bits(),
        decimal => {
            let value: f64 = decimal.parse().ok()?;
            let exponent = ((value.to_bits() >> 52) as i32 - 1023).max(min_exponent);
            let step = 2f64.powi(exponent - fraction_bits);
            ((value / step).round_ties_even() * step).to_bits()
        }
    };
    Some(sign | magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newer_attributes_and_domains_are_reworded() {
        let later =
            "attributes #0 = { memory(read, target_mem: none) }\n!4 = distinct !{!4, i1 false}";
        assert_eq!(
            reword(later),
            "attributes #0 = { \"any-memory\" }\n!4 = distinct !{!4}"
        );
    }

    #[test]
    fn a_constant_keeps_its_value() {
        for (later, older) in [
            (
                " fmul float %x, 1.000000e-01",
                " fmul float %x, 0x3FB99999A0000000",
            ),
            (
                " <2 x half> splat (half 9.997550e-02)",
                " <2 x half> splat (half 0x3FB9980000000000)",
            ),
            (" float f0xBF800001", " float 0xBFF0000020000000"),
            (" half f0x0001", " half 0x3E70000000000000"),
            (" bfloat f0x3F80", " bfloat 0x3FF0000000000000"),
            (" double -inf", " double 0xFFF0000000000000"),
            (" float +snan(0x1)", " float 0x7FF0000020000000"),
            (" asm \"v_mov 1.0e+0\"", " asm \"v_mov 1.0e+0\""),
        ] {
            assert_eq!(reword(later), older);
        }
    }
}
