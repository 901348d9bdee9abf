//! The assembler's integer expressions.

use rustc_hash::FxHashMap;

use super::name::name_length;

/// The values that `.set` and `=` have given so far.
pub(super) type Symbols = FxHashMap<String, i64>;

type Operation = fn(i64, i64) -> Option<i64>;

/// With the GNU assembler's precedence, in which `|` binds more tightly than `+`.
/// A comparison that holds gives -1. A sign comes before any other that it starts with.
const OPERATORS: [(&str, u8, Operation); 18] = [
    ("<<", 6, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 6, |a, b| a.checked_shr(b.try_into().ok()?)),
    ("*", 6, i64::checked_mul),
    ("/", 6, i64::checked_div),
    ("%", 6, i64::checked_rem),
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("|", 5, |a, b| Some(a | b)),
    ("&", 5, |a, b| Some(a & b)),
    ("^", 5, |a, b| Some(a ^ b)),
    ("+", 4, i64::checked_add),
    ("-", 4, i64::checked_sub),
    ("==", 3, |a, b| Some(-i64::from(a == b))),
    ("!=", 3, |a, b| Some(-i64::from(a != b))),
    ("<=", 3, |a, b| Some(-i64::from(a <= b))),
    (">=", 3, |a, b| Some(-i64::from(a >= b))),
    ("<", 3, |a, b| Some(-i64::from(a < b))),
    (">", 3, |a, b| Some(-i64::from(a > b))),
];
const MAX_NESTING: u8 = 32;

/// `None` unless the whole text is an expression whose symbols all have values.
pub(super) fn evaluate(text: &str, symbols: &Symbols) -> Option<i64> {
    evaluate_with(text, &|name, arguments| {
        if !arguments.is_empty() {
            return None;
        }
        symbols.get(name).copied()
    })
}

/// An expression of numbers alone.
pub fn constant(text: &str) -> Option<i64> {
    evaluate(text, &Symbols::default())
}

/// Gives the value of a symbol, or of a function such as `max` for its arguments.
pub type Names<'a> = &'a dyn Fn(&str, &[i64]) -> Option<i64>;

pub(super) fn evaluate_with(text: &str, names: Names) -> Option<i64> {
    let mut reader = Reader { rest: text, names };
    let value = reader.expression(0, 0)?;
    reader.rest.trim_ascii().is_empty().then_some(value)
}

struct Reader<'a> {
    rest: &'a str,
    names: Names<'a>,
}

impl Reader<'_> {
    /// ```text
    /// expression := term {operator term}
    /// ```
    fn expression(&mut self, looser: u8, nesting: u8) -> Option<i64> {
        let mut value = self.term(nesting)?;
        while !self.rest.is_empty() {
            self.rest = self.rest.trim_ascii_start();
            let next = OPERATORS.iter().find(|row| self.rest.starts_with(row.0));
            let Some((sign, precedence, apply)) = next.filter(|row| row.1 > looser) else {
                break;
            };
            self.rest = &self.rest[sign.len()..];
            value = apply(value, self.expression(*precedence, nesting)?)?;
        }
        Some(value)
    }

    /// ```text
    /// term := ("-" | "+" | "~" | "!") term | "(" expression ")" | number | symbol | name arguments
    /// ```
    fn term(&mut self, nesting: u8) -> Option<i64> {
        if nesting >= MAX_NESTING {
            return None;
        }
        let text = self.rest.trim_ascii_start();
        let first = text.bytes().next()?;
        let length = if b"-+~!(".contains(&first) {
            1
        } else {
            name_length(text)
        };
        self.rest = &text[length..];
        match first {
            b'-' => self.term(nesting + 1)?.checked_neg(),
            b'+' => self.term(nesting + 1),
            b'~' => Some(!self.term(nesting + 1)?),
            b'!' => Some((self.term(nesting + 1)? == 0).into()),
            b'(' => {
                let value = self.expression(0, nesting + 1)?;
                self.rest = self.rest.trim_ascii_start().strip_prefix(')')?;
                Some(value)
            }
            b'0'..=b'9' => number(&text[..length]),
            _ => (self.names)(&text[..length], &self.arguments(nesting + 1)?),
        }
    }

    /// ```text
    /// arguments := ["(" expression {"," expression} ")"]
    /// ```
    fn arguments(&mut self, nesting: u8) -> Option<Vec<i64>> {
        let (mut arguments, mut separator) = (Vec::new(), '(');
        while let Some(rest) = self.rest.strip_prefix(separator) {
            (self.rest, separator) = (rest, ',');
            arguments.push(self.expression(0, nesting)?);
        }
        if !arguments.is_empty() {
            self.rest = self.rest.strip_prefix(')')?;
        }
        Some(arguments)
    }
}

fn number(text: &str) -> Option<i64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, text),
        _ => (10, text),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .map(|bits| bits as i64)
}
