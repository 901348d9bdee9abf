//! What the text of IR or MIR says about its target.

use super::{Edits, after_parentheses, is_mark, is_word, lines_with, signatures, tokens};
use crate::gpu::Gpu;
use crate::syntax::ir::lexer::{Token, TokenKind, token_at};

pub const CPU: &str = "target-cpu";
pub const FEATURES: &str = "target-features";

pub fn triple(text: &str) -> Option<&str> {
    lines_with(text, "triple").find_map(|(line, start)| {
        let mut tokens = tokens(line, start);
        let is_triple = is_word(tokens.next()?, "target") && is_word(tokens.next()?, "triple");
        let value = tokens.nth(1)?;
        is_triple.then_some(value.text)
    })
}

/// The key and the value of each `"key"="value"` on a line.
fn quoted_attributes(line: &str, start: usize) -> impl Iterator<Item = (Token<'_>, Token<'_>)> {
    tokens(line, start).filter_map(|key| {
        let sign = token_at(line, key.end);
        (key.kind == TokenKind::String && is_mark(sign, b'='))
            .then(|| (key, token_at(line, sign.end)))
    })
}

fn gpu_on_line(line: &str, start: usize) -> Option<&str> {
    let (_, value) = quoted_attributes(line, start).find(|(key, _)| key.text == CPU)?;
    Some(value.text)
}

/// The GPUs that functions name for themselves.
pub fn gpus(text: &str) -> impl Iterator<Item = &str> {
    lines_with(text, CPU).filter_map(|(line, start)| gpu_on_line(line, start))
}

/// Gives `cpu` to each function that names another GPU. Its features describe the old GPU, so they go.
pub fn retarget(text: &str, cpu: &str) -> String {
    let mut edits = Edits::new(text);
    for (line, start) in lines_with(text, CPU) {
        if gpu_on_line(line, start).is_none_or(|own| Gpu::named(own) == Gpu::named(cpu)) {
            continue;
        }
        for (key, value) in quoted_attributes(line, start) {
            if key.text == CPU {
                edits.replace(value.start..value.end, &format!("\"{cpu}\""));
            } else if key.text == FEATURES {
                edits.replace(value.start..value.end, "\"\"");
            }
        }
    }
    edits.finish()
}

/// Gives every function that the text defines a quoted attribute with no value.
pub fn with_attribute(text: &str, attribute: &str) -> String {
    let mut edits = Edits::new(text);
    for signature in signatures(text) {
        let mut place = signature.parameters.end;
        // These words must come before the attributes.
        for word in ["unnamed_addr", "local_unnamed_addr", "addrspace"] {
            let next = token_at(text, place);
            if is_word(next, word) {
                place = after_parentheses(text, next.end);
            }
        }
        edits.replace(place..place, &format!(" \"{attribute}\""));
    }
    edits.finish()
}

/// The synchronisation scopes, each time that one is named.
pub fn scopes(text: &str) -> impl Iterator<Item = &str> {
    lines_with(text, "syncscope").flat_map(|(line, start)| {
        let keywords = tokens(line, start).filter(|token| is_word(*token, "syncscope"));
        keywords.filter_map(|keyword| Some(tokens(line, keyword.end).nth(1)?.text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_say_nothing_about_the_target() {
        let text = "# CHECK: \"target-cpu\"=\"gfx600\" syncscope(\"a\") \"\n--- |\n  \
            ; target triple = \"r600--\"\n  target triple = \"amdgcn--\"\n  \
            fence syncscope(\"agent\") acquire ; syncscope(\"b\")\n  \
            attributes #0 = { \"target-cpu\" = \"gfx900\" \"target-features\"=\"+dpp\" }";
        assert_eq!(triple(text), Some("amdgcn--"));
        assert_eq!(Vec::from_iter(gpus(text)), ["gfx900"]);
        assert_eq!(Vec::from_iter(scopes(text)), ["agent"]);
        assert_eq!(retarget(text, "gfx900"), text);
        assert_eq!(
            retarget(text, "gfx942"),
            text.replace("gfx900", "gfx942").replace("+dpp", "")
        );
    }
}
