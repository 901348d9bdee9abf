//! IR that a later LLVM printed, reworded so that the linked LLVM can read it.
//!
//! The result is for looking at, not for compiling: it lacks hints that only steer optimisation.

use super::{Edits, after_parentheses, is_mark, is_word, tokens};
use crate::syntax::ir::lexer::{Token, TokenKind, token_at};

/// Each of these becomes a quoted attribute, which any version of LLVM reads and ignores.
const LATER_ATTRIBUTES: [&str; 4] = ["denormal_fpenv", "flatten", "nofreeobj", "noipa"];
/// These casts take no flags in the linked LLVM.
const PLAIN_CASTS: [&str; 3] = ["addrspacecast", "sitofp", "uitofp"];
const CAST_FLAGS: [&str; 9] = [
    "afn", "arcp", "contract", "fast", "ninf", "nnan", "nonnull", "nsz", "reassoc",
];

/// Each floating-point type, with the bits of its fraction and of its exponent.
const FLOAT_TYPES: [(&str, i32, i32); 4] = [
    ("half", 10, 5),
    ("bfloat", 7, 8),
    ("float", 23, 8),
    ("double", 52, 11),
];

pub fn for_linked_llvm(ir: &str) -> String {
    let mut edits = Edits::new(ir);
    // A constant has the floating-point type that was named last.
    let mut format = (52, 11);
    for token in tokens(ir, 0) {
        let (word, start) = (token.text, token.start);
        match token.kind {
            // With this flag, the parser verifies the module and aborts if, say, an intrinsic has changed.
            TokenKind::String if word == "Debug Info Version" => {
                edits.replace(start..token.end, "\"Ignored Debug Info Version\"")
            }
            TokenKind::Punctuation(b'{') => drop_domain_flag(token, &mut edits),
            TokenKind::Word if PLAIN_CASTS.contains(&word) => {
                let flags = tokens(ir, token.end)
                    .take_while(|flag| CAST_FLAGS.iter().any(|known| is_word(*flag, known)));
                edits.replace(token.end..flags.last().unwrap_or(token).end, "");
            }
            TokenKind::Word if LATER_ATTRIBUTES.contains(&word) || word == "memory" => {
                let end = after_parentheses(ir, token.end);
                if word != "memory" || ir[start..end].contains("target_mem:") {
                    edits.replace(start..end, &format!("\"{word}\""));
                }
            }
            TokenKind::Word => {
                if let Some(&(_, fraction, exponent)) = FLOAT_TYPES.iter().find(|row| row.0 == word)
                {
                    format = (fraction, exponent);
                } else if is_float(word) {
                    let end = if word.ends_with("nan") {
                        after_parentheses(ir, token.end)
                    } else {
                        token.end
                    };
                    if let Some(bits) = as_double(&ir[start..end], format) {
                        edits.replace(start..end, &format!("0x{bits:016X}"));
                    }
                }
            }
            _ => {}
        }
    }
    edits.finish()
}

/// A domain of alias scopes gained a flag after its name, which when false means what it always did.
fn drop_domain_flag(brace: Token, edits: &mut Edits) {
    let ir = edits.text;
    let mut name = token_at(ir, brace.end);
    if name.kind != TokenKind::Metadata {
        return;
    }
    if name.text.is_empty() {
        name = token_at(ir, name.end);
    }
    if let [comma, ty, value] = tokens(ir, name.end).take(3).collect::<Vec<_>>()[..]
        && is_mark(comma, b',')
        && is_word(ty, "i1")
        && is_word(value, "false")
    {
        edits.replace(comma.start..value.end, "");
    }
}

/// From LLVM 23 on, a constant is printed as the shortest decimal for its own type, as its own bits
/// (`f0x3F800000`), or by name (`-inf`).
fn is_float(word: &str) -> bool {
    let magnitude = word.trim_start_matches(['+', '-']);
    let is_named = magnitude != word && matches!(magnitude, "inf" | "nan" | "qnan" | "snan");
    let is_decimal = magnitude.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    is_named || is_decimal || word.starts_with("f0x")
}

/// LLVM 22 wants the exact value of a constant, as the bits of a double.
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
            for_linked_llvm(later),
            "attributes #0 = { \"memory\" }\n!4 = distinct !{!4}"
        );
    }

    #[test]
    fn casts_lose_their_newer_flags() {
        assert_eq!(
            for_linked_llvm(
                "addrspacecast nonnull ptr %p, uitofp nneg i8 %x, sitofp nnan nsz i8 %x"
            ),
            "addrspacecast ptr %p, uitofp nneg i8 %x, sitofp i8 %x"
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
            assert_eq!(for_linked_llvm(later), older);
        }
    }
}
