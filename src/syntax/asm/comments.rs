//! Tells the code of a line from its comments.

use std::borrow::Cow;

/// Is given the lines of a text in order, since a `/* */` comment may span several.
#[derive(Default)]
pub(super) struct Comments {
    pub(super) is_open: bool,
}

impl Comments {
    /// The line's first stretch of code, any code after a comment that interrupts it, and the comment that ends the line.
    pub(super) fn split<'a>(&mut self, line: &'a str) -> (&'a str, String, &'a str) {
        let (mut code, mut continued, mut rest) = ("", String::new(), line);
        loop {
            if self.is_open {
                let Some((_, after)) = rest.split_once("*/") else {
                    return (code, continued, "");
                };
                (rest, self.is_open) = (after, false);
            }
            let (piece, comment) = rest.split_at(comment_start(rest));
            match piece.trim_ascii() {
                "" => {}
                piece if code.is_empty() => code = piece,
                piece => continued.extend([if piece.starts_with(',') { "" } else { " " }, piece]),
            }
            let Some(inside) = comment.strip_prefix("/*") else {
                return (code, continued, comment);
            };
            (rest, self.is_open) = (inside, true);
        }
    }

    /// The line without its comments.
    pub(super) fn code_of<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let (code, continued, _) = self.split(line);
        joined(code, &continued)
    }
}

pub(super) fn joined<'a>(code: &'a str, continued: &str) -> Cow<'a, str> {
    if continued.is_empty() {
        code.into()
    } else {
        format!("{code}{continued}").into()
    }
}

/// The length of the line if it has no comment.
pub(super) fn comment_start(line: &str) -> usize {
    let bytes = line.as_bytes();
    let mut in_string = false;
    let start = memchr::memchr3_iter(b';', b'/', b'"', bytes).find(|&at| {
        in_string ^= bytes[at] == b'"' && !bytes[..at].ends_with(b"\\");
        !in_string && matches!(bytes[at..], [b';', ..] | [b'/', b'/' | b'*', ..])
    });
    if line.starts_with('#') {
        0
    } else {
        start.unwrap_or(line.len())
    }
}
