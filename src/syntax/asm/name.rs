//! The names of symbols, labels and instructions.

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

pub(super) fn name_length(text: &str) -> usize {
    text.bytes()
        .position(|byte| !is_name_byte(byte))
        .unwrap_or(text.len())
}

/// The text with each name replaced for which `replacement` gives something.
pub fn replace_names(text: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let (mut replaced, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(name_length(rest).max(first.len_utf8()));
        replaced += replacement(word).as_deref().unwrap_or(word);
        rest = after;
    }
    replaced
}
