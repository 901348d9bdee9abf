//! An instruction's operands.

use smallvec::SmallVec;

use super::expression::{Symbols, evaluate};
use crate::gpu::{Half, RegFile, RegRange, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub value: Value,
    /// Its place among the operands. The registers of a list, `[v1, v4]`, share one.
    pub position: u8,
    pub(super) start: u16,
    pub(super) end: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Register(Register),
    Integer(i64),
    /// `offset:16` or `vmcnt(0)`, with the argument's value if it is a number.
    Named(Option<i64>),
    /// A keyword, a label, a real number, or an expression whose value is not known.
    Symbolic,
    /// The mnemonic after the `::` of a dual instruction. Positions start again behind it.
    SecondMnemonic,
}

const SPECIAL_REGISTERS: [(&str, &str); 12] = [
    ("vcc", "vcc"),
    ("vcc_lo", "vcc_lo"),
    ("vcc_hi", "vcc_hi"),
    ("exec", "exec"),
    ("exec_lo", "exec_lo"),
    ("exec_hi", "exec_hi"),
    ("m0", "m0"),
    ("scc", "scc"),
    ("src_scc", "scc"),
    ("flat_scratch", "flat_scr"),
    ("flat_scratch_lo", "flat_scr_lo"),
    ("flat_scratch_hi", "flat_scr_hi"),
];
const SOURCE_MODIFIERS: [&str; 3] = ["abs", "neg", "sext"];
const LITERALS: [&str; 2] = ["lit", "lit64"];
const UNREADABLE_REGISTER: &str = "names a register that cannot be worked out";

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

pub(super) fn name_length(text: &str) -> usize {
    text.bytes()
        .position(|byte| !is_name_byte(byte))
        .unwrap_or(text.len())
}

/// ```text
/// instruction := mnemonic {[","] operand} ["::" instruction]
/// ```
pub(super) fn parse_operands(
    text: &str,
    symbols: &Symbols,
) -> Result<SmallVec<[Operand; 4]>, &'static str> {
    if text.len() > usize::from(u16::MAX) {
        return Err("is too long for an instruction");
    }
    let bytes = text.as_bytes();
    let mut operands = SmallVec::new();
    let (mut at, mut position, mut in_list, mut in_second) = (name_length(text), 0u8, false, false);
    while let Some(&byte) = bytes.get(at) {
        let starts_name = bytes
            .get(at + 1)
            .is_some_and(|next| next.is_ascii_alphabetic() || *next == b'|');
        match byte {
            b'[' => in_list = true,
            b']' => (in_list, position) = (false, position.saturating_add(1)),
            b':' => in_second = true,
            b'\\' => return Err("uses a macro's argument"),
            b'-' if starts_name && register(&text[at + 1..], symbols) != Ok(None) => {}
            b'-' if bytes.get(at + 1) == Some(&b'|') => {}
            b' ' | b'\t' | b',' | b'|' | b'&' | b')' => {}
            _ => {
                let (value, length) = match std::mem::take(&mut in_second) {
                    true => (Some(Value::SecondMnemonic), name_length(&text[at..])),
                    false => operand(&text[at..], symbols)?,
                };
                let (start, end) = (at as u16, (at + length) as u16);
                operands.extend(value.map(|value| Operand {
                    value,
                    position,
                    start,
                    end,
                }));
                position = match value {
                    Some(Value::SecondMnemonic) => 0,
                    Some(_) if !in_list => position.saturating_add(1),
                    _ => position,
                };
                at += length.max(1);
                continue;
            }
        }
        at += 1;
    }
    Ok(operands)
}

/// The operand at the start of `text` and its length; no value for the `abs(` around a register.
fn operand(text: &str, symbols: &Symbols) -> Result<(Option<Value>, usize), &'static str> {
    if let Some((register, length)) = register(text, symbols)? {
        return Ok((Some(Value::Register(register)), length));
    }
    let (name, rest) = text.split_at(name_length(text));
    let spaced = rest.trim_ascii_start();
    let (value, length) = match spaced.as_bytes() {
        [b'(', ..]
            if SOURCE_MODIFIERS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name)) =>
        {
            return Ok((None, text.len() - spaced.len() + 1));
        }
        [b'(', ..] if name.starts_with(char::is_alphabetic) => {
            let length = spaced
                .find(')')
                .map_or(spaced.len(), |_| group_length(spaced));
            let value = evaluate(&spaced[..length], symbols);
            // `lit(8)` only forces the long encoding of 8.
            let literal = value.filter(|_| {
                LITERALS
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(name))
            });
            (
                literal.map_or(Value::Named(value), Value::Integer),
                text.len() - spaced.len() + length,
            )
        }
        [b':', next, ..] if *next != b':' => {
            let argument = spaced[1..].trim_ascii_start();
            let length = expression_length(argument);
            (
                Value::Named(evaluate(&argument[..length], symbols)),
                text.len() - argument.len() + length,
            )
        }
        _ => {
            let length = expression_length(text);
            (
                evaluate(&text[..length], symbols).map_or(Value::Symbolic, Value::Integer),
                length,
            )
        }
    };
    Ok((Some(value), length))
}

/// Up to the bracket that closes the one at the start.
fn group_length(text: &str) -> usize {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        depth == 0
    });
    closing.map_or(text.len(), |closing| closing + 1)
}

/// Commas between operands are optional, so a blank ends an expression unless an operator is next to it.
fn expression_length(text: &str) -> usize {
    let is_operator = |byte: &u8| b"+-*/%<>&|^".contains(byte);
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        at += match byte {
            b'(' | b'[' => group_length(&text[at..]),
            b',' | b')' | b']' => break,
            b' ' | b'\t' => {
                let next = bytes[at..].trim_ascii_start();
                if !bytes[..at].last().is_some_and(is_operator)
                    && !next.first().is_some_and(is_operator)
                {
                    break;
                }
                bytes.len() - at - next.len()
            }
            _ => 1,
        };
    }
    at
}

/// ```text
/// register := special | file number [half] | file "[" expression [":" expression] "]" [half]
/// ```
fn register(text: &str, symbols: &Symbols) -> Result<Option<(Register, usize)>, &'static str> {
    let letters = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (prefix, rest) = text.split_at(letters);
    let is_file = |file: &RegFile| prefix.eq_ignore_ascii_case(file.asm_prefix());
    let file = RegFile::ALL.into_iter().find(is_file);
    let file = file.or_else(|| prefix.eq_ignore_ascii_case("acc").then_some(RegFile::Agpr));
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let (file, bounds, rest) = match (file, rest.trim_ascii_start().strip_prefix('[')) {
        (Some(file), Some(inner)) => {
            let (inner, rest) = inner.split_once(']').ok_or(UNREADABLE_REGISTER)?;
            let (first, last) = inner.split_once(':').unwrap_or((inner, inner));
            (
                file,
                evaluate(first, symbols).zip(evaluate(last, symbols)),
                rest,
            )
        }
        (Some(file), None) if digits > 0 => (
            file,
            rest[..digits].parse().ok().map(|index| (index, index)),
            &rest[digits..],
        ),
        _ => {
            let name = &text[..name_length(text)];
            let special = SPECIAL_REGISTERS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name));
            return Ok(special.map(|(_, special)| (Register::Special(special), name.len())));
        }
    };
    let suffix = &rest[..name_length(rest)];
    let half = match suffix {
        "" => None,
        ".l" | ".L" => Some(Half::Low),
        ".h" | ".H" => Some(Half::High),
        _ => return Ok(None),
    };
    let exists =
        |(first, last): &(i64, i64)| 0 <= *first && first <= last && *last < i64::from(file.size());
    let (first, last) = bounds.filter(exists).ok_or(UNREADABLE_REGISTER)?;
    let range = RegRange {
        file,
        first: first as u16,
        len: (last - first + 1) as u16,
        half,
    };
    Ok(Some((
        Register::Range(range),
        text.len() - rest.len() + suffix.len(),
    )))
}
