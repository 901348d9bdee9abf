//! Reading one line of MIR piece by piece, and saying where it went wrong.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct ParseError {
    pub line: u32,
    pub column: u32,
    pub cause: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    pub line: u32,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        let mut cursor = Cursor {
            text,
            offset: 0,
            line,
        };
        cursor.skip_blanks();
        cursor
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Whether only a comment is left, if anything.
    pub fn at_end(&self) -> bool {
        matches!(self.peek(), None | Some(b';'))
    }

    pub fn error<T>(&self, cause: impl Into<String>) -> Parsed<T> {
        let column = self.text[..self.offset].chars().count() as u32 + 1;
        Err(ParseError {
            line: self.line,
            column,
            cause: cause.into(),
        })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.rest().split_whitespace().next() {
            Some(found) => self.error(format!(
                "expected {what}, found `{}`",
                found.chars().take(40).collect::<String>()
            )),
            None => self.error(format!("expected {what}, found the end of the line")),
        }
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
    }

    /// `accept` must take ASCII only, or the cursor could stop inside a character.
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest
            .bytes()
            .position(|byte| !accept(byte))
            .unwrap_or(rest.len());
        self.offset += len;
        &rest[..len]
    }

    /// Takes `prefix` and nothing after it.
    pub fn eat_tight(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.offset += prefix.len();
        }
        found
    }

    /// Takes `token` and the blanks after it.
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.eat_tight(token);
        if found {
            self.skip_blanks();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.expected(&format!("`{token}`"))
        }
    }

    pub fn peek_word(&self) -> &'a str {
        self.clone().word_tight()
    }

    pub fn word_tight(&mut self) -> &'a str {
        self.take_while(is_word_byte)
    }

    pub fn word(&mut self) -> &'a str {
        let word = self.word_tight();
        self.skip_blanks();
        word
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn number_tight<T: FromStr>(&mut self) -> Parsed<T> {
        let start = *self;
        self.eat_tight("-");
        if self.take_while(|byte| byte.is_ascii_digit()).is_empty() {
            return start.expected("a number");
        }
        self.text[start.offset..self.offset]
            .parse()
            .or_else(|_| start.error("the number is out of range"))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let number = self.number_tight()?;
        self.skip_blanks();
        Ok(number)
    }

    /// Takes text up to the first place outside quotes and brackets where `ends` holds for what is
    /// left, or where an enclosing bracket closes.
    pub fn balanced(&mut self, ends: impl Fn(&[u8]) -> bool) -> Parsed<&'a str> {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let (mut depth, mut index) = (0usize, 0);
        while index < bytes.len() && (depth > 0 || !ends(&bytes[index..])) {
            match bytes[index] {
                quote @ (b'"' | b'`') => match memchr::memchr(quote, &bytes[index + 1..]) {
                    Some(len) => index += len + 1,
                    None => {
                        return Cursor {
                            offset: self.offset + index,
                            ..*self
                        }
                        .error("the quote is never closed");
                    }
                },
                b'(' | b'<' | b'[' => depth += 1,
                b')' | b'>' | b']' if depth == 0 => break,
                b')' | b'>' | b']' => depth -= 1,
                _ => {}
            }
            index += 1;
        }
        if depth > 0 {
            return self.error("a bracket is never closed");
        }
        self.offset += index;
        self.skip_blanks();
        Ok(rest[..index].trim_end())
    }
}

pub(super) fn ends_operand(rest: &[u8]) -> bool {
    matches!(rest, [b',' | b';' | b'{', ..] | [b':', b':', ..])
}
