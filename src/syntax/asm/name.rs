//! The names of symbols, labels and instructions.

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

pub(super) fn name_length(text: &str) -> usize {
    text.bytes()
        .position(|byte| !is_name_byte(byte))
        .unwrap_or(text.len())
}
