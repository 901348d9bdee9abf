//! IR that stays text, because a compiler is to read it or because it opens a MIR file.
//!
//! All of this works on tokens and parses nothing whole, so IR of any version will do.

mod global_isel;
mod metadata;
mod older;
mod pointers;
mod target;

use std::borrow::Cow;
use std::ops::Range;

pub use global_isel::{for_global_isel, has_packed_atomic_add};
pub use metadata::{with_domain_flags, with_metadata_shifted};
pub use older::for_linked_llvm;
pub use pointers::DerivedPointers;
pub use target::{CPU, FEATURES, gpus, retarget, scopes, triple, with_attribute};

use super::lexer::{Token, TokenKind, token_at};
use super::{Module, SymbolKind, unescape};

/// The tokens from `start` to the end of `text`.
fn tokens(text: &str, start: usize) -> impl Iterator<Item = Token<'_>> + Clone {
    let all = std::iter::successors(Some(token_at(text, start)), |last| {
        Some(token_at(text, last.end))
    });
    all.take_while(|token| token.kind != TokenKind::End)
}

fn is_word(token: Token, word: &str) -> bool {
    token.kind == TokenKind::Word && token.text == word
}

fn is_mark(token: Token, mark: u8) -> bool {
    token.kind == TokenKind::Punctuation(mark)
}

/// Each line that holds `clue` and is no comment of MIR, without the text after it. The position
/// is where the line starts. Tokens are read line by line so that YAML around the IR does no harm.
fn lines_with<'a>(text: &'a str, clue: &'a str) -> impl Iterator<Item = (&'a str, usize)> {
    let mut searched = 0;
    memchr::memmem::find_iter(text.as_bytes(), clue).filter_map(move |found| {
        if found < searched {
            return None;
        }
        let start = text[..found].rfind('\n').map_or(0, |newline| newline + 1);
        searched = super::lexer::find(text, found, b'\n');
        let is_comment = text[start..].trim_start().starts_with('#');
        (!is_comment).then_some((&text[..searched], start))
    })
}

/// The position after the parenthesised group that comes next, or `start` if none does.
fn after_parentheses(text: &str, start: usize) -> usize {
    let mut depth = 0;
    for token in tokens(text, start) {
        depth += i32::from(is_mark(token, b'(')) - i32::from(is_mark(token, b')'));
        if depth <= 0 {
            return if token.start == token_at(text, start).start {
                start
            } else {
                token.end
            };
        }
    }
    text.len()
}

/// A copy of a text with some parts replaced, in the order in which they stand.
struct Edits<'a> {
    text: &'a str,
    edited: String,
    /// The text before this position has been copied or replaced.
    done: usize,
}

impl<'a> Edits<'a> {
    fn new(text: &'a str) -> Self {
        Edits {
            text,
            edited: String::with_capacity(text.len()),
            done: 0,
        }
    }

    /// Does nothing to a part that an earlier edit has replaced.
    fn replace(&mut self, part: Range<usize>, new: &str) {
        if part.start >= self.done {
            self.edited += &self.text[self.done..part.start];
            self.edited += new;
            self.done = part.end;
        }
    }

    fn finish(self) -> String {
        self.edited + &self.text[self.done..]
    }
}

/// The opening of a function's definition, which may take several lines.
pub struct Signature<'a> {
    /// An unnamed function goes by its number.
    pub name: Cow<'a, str>,
    pub is_unnamed: bool,
    /// As in IR, such as `amdgpu_kernel`; `ccc` by default.
    pub convention: &'a str,
    /// The position of the line that starts with `define`.
    pub start: usize,
    /// With their parentheses.
    parameters: Range<usize>,
}

impl<'a> Signature<'a> {
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let mut convention = "ccc";
        for token in tokens(text, start) {
            let word = token.text;
            if token.kind == TokenKind::Global {
                return Some(Signature {
                    name: unescape(word),
                    is_unnamed: text[token.start + 1..token.end].parse::<u32>().is_ok(),
                    convention,
                    start,
                    parameters: token.end..after_parentheses(text, token.end),
                });
            }
            let is_convention =
                word.starts_with("amdgpu_") || word.ends_with("_kernel") || word.ends_with("cc");
            if token.kind == TokenKind::Word && is_convention {
                convention = word;
            }
        }
        None
    }
}

/// The functions that IR or a MIR file defines, in their order.
pub fn signatures(text: &str) -> impl Iterator<Item = Signature<'_>> {
    lines_with(text, "define")
        .filter(|&(line, start)| is_word(token_at(line, start), "define"))
        .filter_map(|(_, start)| Signature::at(text, start))
}

impl<'a> Module<'a> {
    /// The whole text of a function that has a body.
    pub fn definition(&self, name: &str) -> Option<&'a str> {
        let symbol = self.symbol(name)?;
        (symbol.kind == SymbolKind::Definition).then(|| &self.text[symbol.span.clone()])
    }

    pub fn convention(&self, function: &str) -> &'a str {
        let signature = self
            .definition(function)
            .and_then(|text| Signature::at(text, 0));
        signature.map_or("ccc", |signature| signature.convention)
    }

    /// A function's attributes as IR prints them, with each group spelt out.
    pub fn attribute_text(&self, function: &str) -> String {
        let definition = self.definition(function).unwrap_or("");
        let Some(signature) = Signature::at(definition, 0) else {
            return String::new();
        };
        let start = signature.parameters.end;
        let body = tokens(definition, start).find(|token| is_mark(*token, b'{'));
        let mut words = Vec::new();
        for word in definition[start..body.map_or(start, |body| body.start)].split_whitespace() {
            let group = word
                .strip_prefix('#')
                .and_then(|name| self.attribute_groups.get(name));
            match group {
                Some(group) => {
                    let text = &self.text[..group.end];
                    let open = token_at(text, group.start).end;
                    let close = tokens(text, open).find(|token| is_mark(*token, b'}'));
                    words.extend(
                        text[open..close.map_or(open, |close| close.start)].split_whitespace(),
                    );
                }
                None => words.push(word),
            }
        }
        words.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{feff}; define void @comment()\r\n\
        define amdgpu_ps float @\"a b\"(ptr byref(i32) %p, ; (\r\n\
        \ti32 inreg %x) unnamed_addr optnone #1 {\r\n  ret float 0.0\r\n}\r\n\
        define void @0() { ret void }\r\n\
        attributes #1 = { \"target-cpu\"=\"gfx90a\" \"flag\" } ; last";

    #[test]
    fn a_signature_may_take_several_lines() {
        let found: Vec<_> = signatures(TEXT)
            .map(|own| (own.name, own.is_unnamed, own.convention))
            .collect();
        assert_eq!(
            found,
            [
                ("a b".into(), false, "amdgpu_ps"),
                ("0".into(), true, "ccc")
            ]
        );
        assert_eq!(
            Module::new(TEXT).attribute_text("a b"),
            "unnamed_addr optnone \"target-cpu\"=\"gfx90a\" \"flag\""
        );
    }

    #[test]
    fn an_attribute_is_added_where_the_grammar_allows_it() {
        let edited = with_attribute(TEXT, "new");
        assert!(
            edited.contains("%x) unnamed_addr \"new\" optnone"),
            "{edited}"
        );
        assert!(edited.contains("@0() \"new\" {") && edited.contains("@comment()\r"));
    }
}
