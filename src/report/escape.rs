//! Keeps the text of an input from acting on a terminal, a log or a document.

use std::fmt::Write;

/// Control codes, what reorders or breaks a line, and what XML forbids.
fn is_active(c: char) -> bool {
    let is_layout = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c != '\n' && c != '\t' && (c.is_control() || is_layout || matches!(c, '\u{fffe}' | '\u{ffff}'))
}

/// For text that may have several lines.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// For a name, and whatever else must stay on its line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// For a message in a log, where a line that an input starts could be taken for a command.
pub fn continued(text: &str) -> String {
    printable(text).replace('\n', "\n  | ")
}

/// JSON may hold the control codes above ASCII as they are, and a terminal would obey them.
pub(super) fn json(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            // Writing to a string cannot fail.
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
