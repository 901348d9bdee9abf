//! Splits IR into tokens.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a number.
    Word,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `!name`, or a bare `!` before a string or a list.
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// `name:`
    Label,
    String,
    Punctuation(u8),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// Without its sigil, quotes or colon. Escapes are still in it.
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'+' | b'$' | b'\\')
}

/// The position of the next `byte` from `start` on, or the end of the text.
pub fn find(text: &str, start: usize, byte: u8) -> usize {
    memchr::memchr(byte, &text.as_bytes()[start..]).map_or(text.len(), |found| start + found)
}

/// The position after the comment that starts at `start`, if one does.
pub fn skip_comment(text: &str, start: usize) -> Option<usize> {
    match text.as_bytes()[start..] {
        [b';', ..] => Some(find(text, start, b'\n')),
        [b'/', b'*', ..] => {
            let length = text[start..].find("*/");
            Some(length.map_or(text.len(), |length| start + length + 2))
        }
        _ => None,
    }
}

/// A quoted or a bare name at `start`, and the position after it.
fn name(text: &str, start: usize) -> (&str, usize) {
    let bytes = text.as_bytes();
    if bytes.get(start) == Some(&b'"') {
        let close = find(text, start + 1, b'"');
        return (&text[start + 1..close], text.len().min(close + 1));
    }
    let mut end = start;
    while end < bytes.len() && is_word_byte(bytes[end]) {
        end += 1;
    }
    (&text[start..end], end)
}

/// The first token from `start` on.
pub fn token_at(text: &str, mut start: usize) -> Token<'_> {
    let bytes = text.as_bytes();
    let first = loop {
        match bytes.get(start) {
            Some(byte) if byte.is_ascii_whitespace() || !byte.is_ascii() => start += 1,
            Some(&byte) => match skip_comment(text, start) {
                Some(end) => start = end,
                None => break Some(byte),
            },
            None => break None,
        }
    };
    let (kind, (text, end)) = match first {
        None => (TokenKind::End, ("", start)),
        Some(b'%') => (TokenKind::Local, name(text, start + 1)),
        Some(b'@') => (TokenKind::Global, name(text, start + 1)),
        Some(b'!') if bytes.get(start + 1) == Some(&b'"') => (TokenKind::Metadata, ("", start + 1)),
        Some(b'!') => (TokenKind::Metadata, name(text, start + 1)),
        Some(b'#') => (TokenKind::Hash, name(text, start + 1)),
        Some(byte) if byte == b'"' || is_word_byte(byte) => {
            let (word, end) = name(text, start);
            if bytes.get(end) == Some(&b':') {
                (TokenKind::Label, (word, end + 1))
            } else if byte == b'"' {
                (TokenKind::String, (word, end))
            } else {
                (TokenKind::Word, (word, end))
            }
        }
        Some(byte) => (
            TokenKind::Punctuation(byte),
            (&text[start..=start], start + 1),
        ),
    };
    Token {
        kind,
        text,
        start,
        end,
    }
}

/// Undoes IR's escapes, in which a backslash comes before two hex digits or another backslash.
pub fn unescape_bytes(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) * 16 + digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The text of a name or a string, given without its quotes.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if text.contains('\\') {
        Cow::Owned(String::from_utf8_lossy(&unescape_bytes(text)).into_owned())
    } else {
        Cow::Borrowed(text)
    }
}
