//! Which pointers of a function index or cast another.

use rustc_hash::FxHashMap;

use super::{after_parentheses, is_mark, is_word, lines_with, tokens};
use crate::syntax::ir::lexer::{Token, TokenKind, token_at};

/// For each such pointer: the one that it comes from, and the distance in bytes if that is a
/// constant. Names are as written, and local ones are without their `%`.
pub struct DerivedPointers<'a>(FxHashMap<&'a str, (&'a str, Option<i64>)>);

impl<'a> DerivedPointers<'a> {
    pub fn of(definition: &'a str) -> Self {
        let mut derived = FxHashMap::default();
        for clue in ["getelementptr", "cast"] {
            derived.extend(
                lines_with(definition, clue).filter_map(|(line, start)| derivation(line, start)),
            );
        }
        DerivedPointers(derived)
    }

    /// The object that lies at `offset` from `pointer`, and the offset in it if that is a constant.
    pub fn underlying_object<'s>(
        &'s self,
        pointer: &'s str,
        offset: i64,
    ) -> (&'s str, Option<i64>) {
        const MAX_STEPS: usize = 8;
        let (mut object, mut offset) = (pointer, Some(offset));
        for _ in 0..MAX_STEPS {
            let Some(&(base, distance)) = self.0.get(object) else {
                break;
            };
            object = base;
            offset = offset.zip(distance).and_then(|(a, b)| a.checked_add(b));
        }
        (object, offset)
    }
}

fn name<'a>(line: &'a str, token: Token) -> Option<&'a str> {
    match token.kind {
        TokenKind::Local => Some(&line[token.start + 1..token.end]),
        TokenKind::Global => Some(&line[token.start..token.end]),
        _ => None,
    }
}

/// ```text
/// derivation := name "=" ("getelementptr" {flag} type "," | cast) pointer-type name {"," index}
/// ```
fn derivation(line: &str, start: usize) -> Option<(&str, (&str, Option<i64>))> {
    let mut rest = tokens(line, start);
    let (result, opcode) = (name(line, rest.next()?)?, rest.nth(1)?);
    let is_cast = matches!(opcode.text, "bitcast" | "addrspacecast");
    let mut counts_bytes = false;
    if !is_cast {
        if !is_word(opcode, "getelementptr") {
            return None;
        }
        let (mut depth, mut previous) = (0, opcode);
        for token in rest.by_ref() {
            match token.kind {
                TokenKind::Punctuation(b'(' | b'[' | b'{' | b'<') => depth += 1,
                TokenKind::Punctuation(b')' | b']' | b'}' | b'>') => depth -= 1,
                TokenKind::Punctuation(b',') if depth == 0 => break,
                _ => {}
            }
            previous = token;
        }
        counts_bytes = is_word(previous, "i8");
    }
    let mut base = token_at(line, rest.next().filter(|ty| is_word(*ty, "ptr"))?.end);
    if is_word(base, "addrspace") {
        base = token_at(line, after_parentheses(line, base.end));
    }
    let distance = match tokens(line, base.end).take(3).collect::<Vec<_>>()[..] {
        _ if is_cast => Some(0),
        [comma, _, index]
            if counts_bytes && is_mark(comma, b',') && index.kind == TokenKind::Word =>
        {
            index.text.parse().ok()
        }
        _ => None,
    };
    Some((result, (name(line, base)?, distance)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_is_followed_to_its_object() {
        let derived = DerivedPointers::of(
            "%a = getelementptr inbounds i8, ptr addrspace(3) @tile, i32 -8, !dbg !3\n\
             %b = addrspacecast ptr addrspace(3) %a to ptr\n\
             %c = getelementptr { ptr addrspace(1), i8 }, ptr %b, i64 1\n\
             %d = getelementptr i8, ptr %p, i64 %0",
        );
        assert_eq!(derived.underlying_object("b", 12), ("@tile", Some(4)));
        assert_eq!(derived.underlying_object("c", 0), ("@tile", None));
        assert_eq!(derived.underlying_object("d", 0), ("p", None));
    }
}
