//! An instruction's operands.

use bitflags::bitflags;
use smallvec::SmallVec;

use super::expression::{Symbols, evaluate};
use super::name::name_length;
use crate::gpu::{Half, RegFile, RegRange, Register};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub value: Value,
    pub signs: Signs,
    /// Its place among the operands. The registers of a list, `[v1, v4]`, share one, and so do a
    /// name and its arguments.
    pub position: u8,
    pub(super) start: u16,
    pub(super) end: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Register(Register),
    Integer(i64),
    Real(f64),
    /// `offset:16` or `vmcnt(0)`, with the argument's value if it is one number.
    Named(Option<i64>),
    /// Follows a `Named` that has no value, once for each item of `op_sel:[0,1]` or `hwreg(A, 0, 2)`.
    Argument(Option<i64>),
    /// A keyword, a label, or an expression whose value is not known.
    Symbolic,
    /// The mnemonic after the `::` of a dual instruction. Positions start again behind it.
    SecondMnemonic,
}

bitflags! {
    /// What is written around a source.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Signs: u8 {
        /// `-v1` or `neg(v1)`
        const NEG = 1 << 0;
        /// `|v1|` or `abs(v1)`
        const ABS = 1 << 1;
        const SEXT = 1 << 2;
        /// `lit(8)` or `lit64(8)`, which forces the long encoding of a constant.
        const LITERAL = 1 << 3;
    }
}

const WRAPPERS: [(&str, Signs); 5] = [
    ("neg", Signs::NEG),
    ("abs", Signs::ABS),
    ("sext", Signs::SEXT),
    ("lit", Signs::LITERAL),
    ("lit64", Signs::LITERAL),
];

/// Each with its name in MIR.
const SPECIAL_REGISTERS: &[(&str, &str)] = &[
    ("vcc", "vcc"),
    ("vcc_lo", "vcc_lo"),
    ("vcc_hi", "vcc_hi"),
    ("exec", "exec"),
    ("exec_lo", "exec_lo"),
    ("exec_hi", "exec_hi"),
    ("m0", "m0"),
    ("scc", "scc"),
    ("null", "sgpr_null"),
    ("src_scc", "scc"),
    ("flat_scratch", "flat_scr"),
    ("flat_scratch_lo", "flat_scr_lo"),
    ("flat_scratch_hi", "flat_scr_hi"),
    ("xnack_mask", "xnack_mask"),
    ("xnack_mask_lo", "xnack_mask_lo"),
    ("xnack_mask_hi", "xnack_mask_hi"),
    ("tba", "tba"),
    ("tba_lo", "tba_lo"),
    ("tba_hi", "tba_hi"),
    ("tma", "tma"),
    ("tma_lo", "tma_lo"),
    ("tma_hi", "tma_hi"),
    ("shared_base", "src_shared_base"),
    ("src_shared_base", "src_shared_base"),
    ("shared_limit", "src_shared_limit"),
    ("src_shared_limit", "src_shared_limit"),
    ("private_base", "src_private_base"),
    ("src_private_base", "src_private_base"),
    ("private_limit", "src_private_limit"),
    ("src_private_limit", "src_private_limit"),
    ("pops_exiting_wave_id", "src_pops_exiting_wave_id"),
    ("src_pops_exiting_wave_id", "src_pops_exiting_wave_id"),
    ("vccz", "src_vccz"),
    ("src_vccz", "src_vccz"),
    ("execz", "src_execz"),
    ("src_execz", "src_execz"),
    ("lds_direct", "lds_direct"),
    ("src_lds_direct", "lds_direct"),
    ("src_flat_scratch_base_lo", "src_flat_scratch_base_lo"),
    ("src_flat_scratch_base_hi", "src_flat_scratch_base_hi"),
];
const UNREADABLE_REGISTER: &str = "names a register that cannot be worked out";
const UNREADABLE_OPERAND: &str = "has an operand that cannot be read";

type Read<T> = Result<T, &'static str>;

/// ```text
/// instruction := mnemonic {[","] (operand | "[" operand {"," operand} "]")} ["::" instruction]
/// ```
pub(super) fn parse_operands(text: &str, symbols: &Symbols) -> Read<SmallVec<[Operand; 4]>> {
    if text.len() > usize::from(u16::MAX) {
        return Err("is too long for an instruction");
    }
    if text.contains('\\') {
        return Err("uses a macro's argument");
    }
    let mut reader = Reader {
        text,
        symbols,
        at: name_length(text),
        position: 0,
        operands: SmallVec::new(),
    };
    while !reader.rest().is_empty() {
        if reader.eat(",") {
            continue;
        }
        if reader.eat("::") {
            let length = name_length(reader.rest());
            reader.push(Value::SecondMnemonic, length);
            reader.position = 0;
            continue;
        }
        if reader.eat("[") {
            while !reader.eat("]") {
                reader.operand()?;
                reader.eat(",");
            }
        } else {
            reader.operand()?;
        }
        reader.position = reader.position.saturating_add(1);
    }
    Ok(reader.operands)
}

struct Reader<'a> {
    text: &'a str,
    symbols: &'a Symbols,
    at: usize,
    position: u8,
    operands: SmallVec<[Operand; 4]>,
}

impl<'a> Reader<'a> {
    /// Skips blanks, and returns what is left.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_ascii_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        if is_next {
            self.at += sign.len();
        }
        is_next
    }

    /// Takes the next so many bytes for an operand.
    fn push(&mut self, value: Value, length: usize) {
        self.operands.push(Operand {
            value,
            signs: Signs::empty(),
            position: self.position,
            start: self.at as u16,
            end: (self.at + length) as u16,
        });
        self.at += length;
    }

    /// ```text
    /// operand := "-" operand | "|" operand "|" | wrapper "(" operand ")" | value
    /// ```
    fn operand(&mut self) -> Read<()> {
        let mut signs = Signs::empty();
        let mut closers = SmallVec::<[&str; 2]>::new();
        while let Some((sign, closer)) = self.opening_sign() {
            if signs.intersects(sign) {
                return Err(UNREADABLE_OPERAND);
            }
            signs |= sign;
            closers.push(closer);
        }
        let index = self.operands.len();
        self.value(closers.last() == Some(&"|"))?;
        self.operands[index].signs = signs;
        if closers.iter().rev().all(|closer| self.eat(closer)) {
            Ok(())
        } else {
            Err(UNREADABLE_OPERAND)
        }
    }

    /// Reads one sign, if there is one, and says what closes it.
    fn opening_sign(&mut self) -> Option<(Signs, &'static str)> {
        let rest = self.rest();
        match rest.as_bytes().first()? {
            b'|' => {
                self.at += 1;
                Some((Signs::ABS, "|"))
            }
            b'-' => {
                // Before a number or a symbol, a minus is part of the expression.
                let after = rest[1..].trim_ascii_start();
                let is_source = after.starts_with('|')
                    || wrapper(after).is_some()
                    || register(after, self.symbols) != Ok(None);
                self.at += usize::from(is_source);
                is_source.then_some((Signs::NEG, ""))
            }
            b'v' => None,
            _ => {
                let (sign, length) = wrapper(rest)?;
                self.at += length;
                Some((sign, ")"))
            }
        }
    }

    /// ```text
    /// value := register | real | name "(" arguments ")" | name ":" argument | expression
    /// ```
    fn value(&mut self, is_between_bars: bool) -> Read<()> {
        let mut rest = self.rest();
        if is_between_bars {
            rest = rest
                .split_once('|')
                .ok_or(UNREADABLE_OPERAND)?
                .0
                .trim_ascii_end();
        }
        if let Some((register, length)) = register(rest, self.symbols)? {
            self.push(Value::Register(register), length);
            return Ok(());
        }
        if let Some((real, length)) = real(rest) {
            self.push(Value::Real(real), length);
            return Ok(());
        }
        let after_name = rest[name_length(rest)..].trim_ascii_start();
        match after_name.as_bytes() {
            [b'(', ..] if rest.starts_with(char::is_alphabetic) => {
                self.named(rest.len() - after_name.len(), group_length(after_name));
                // The counts of a wait and the fields of `s_delay_alu` may be joined by operators.
                let _ = self.eat("&") || self.eat("|");
            }
            [b':', next, ..] if *next != b':' => {
                let argument = after_name[1..].trim_ascii_start();
                self.named(rest.len() - argument.len(), expression_length(argument));
            }
            _ => {
                let length = expression_length(rest);
                if length == 0 {
                    return Err(UNREADABLE_OPERAND);
                }
                let value = evaluate(&rest[..length], self.symbols);
                self.push(value.map_or(Value::Symbolic, Value::Integer), length);
            }
        }
        Ok(())
    }

    /// Takes a name of so many bytes, with the argument that follows it.
    fn named(&mut self, name: usize, length: usize) {
        let (start, end) = (self.at + name, self.at + name + length);
        let argument = &self.text[start..end];
        let value = evaluate(argument, self.symbols);
        self.push(Value::Named(value), name + length);
        if let (None, Some(opening)) = (value, argument.find(['(', '['])) {
            self.at = start + opening + 1;
            while self.at < end {
                let item = self.rest();
                let length = expression_length(&item[..end.saturating_sub(self.at)]);
                if length > 0 {
                    self.push(
                        Value::Argument(evaluate(&item[..length], self.symbols)),
                        length,
                    );
                }
                // This passes the comma, or the closing bracket.
                let next = self.rest().chars().next();
                self.at += next.map_or(0, char::len_utf8);
            }
            self.at = end;
        }
    }
}

/// The sign that a call such as `abs(` stands for, and its length with the parenthesis.
fn wrapper(text: &str) -> Option<(Signs, usize)> {
    let (name, rest) = text.split_at(name_length(text));
    let inner = rest.trim_ascii_start().strip_prefix('(')?;
    let (_, sign) = WRAPPERS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some((*sign, text.len() - inner.len()))
}

/// A number with a point or an exponent, and its length. It is never part of an expression.
fn real(text: &str) -> Option<(f64, usize)> {
    let digits = text.strip_prefix('-').unwrap_or(text).trim_ascii_start();
    let mut length = name_length(digits);
    let word = &digits[..length];
    if !word.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || !word.contains(['.', 'e', 'E'])
    {
        return None;
    }
    if word.ends_with(['e', 'E']) && digits[length..].starts_with(['+', '-']) {
        length += 1 + name_length(&digits[length + 1..]);
    }
    let size: f64 = digits[..length].parse().ok()?;
    let value = if text.starts_with('-') { -size } else { size };
    Some((value, text.len() - digits.len() + length))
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
