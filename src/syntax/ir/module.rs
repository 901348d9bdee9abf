//! An index of a module's top-level entities.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Type;
use super::lexer::{TokenKind, find, skip_comment, token_at, unescape};

#[derive(Debug, Default)]
pub struct Module<'a> {
    pub(super) text: &'a str,
    pub triple: Option<&'a str>,
    /// In the order of the text.
    symbols: Vec<Symbol<'a>>,
    symbol_positions: FxHashMap<Cow<'a, str>, usize>,
    /// These three hold what follows the `=`, by the name without its sigil.
    pub(super) type_definitions: FxHashMap<&'a str, Range<usize>>,
    pub(super) attribute_groups: FxHashMap<&'a str, Range<usize>>,
    metadata: FxHashMap<&'a str, Range<usize>>,
    pub(super) parsed_types: RefCell<FxHashMap<&'a str, Type>>,
}

#[derive(Debug)]
pub struct Symbol<'a> {
    /// An unnamed one goes by its number.
    pub name: Cow<'a, str>,
    pub kind: SymbolKind,
    /// The line on which it starts, from 1.
    pub line: u32,
    pub(super) span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Definition,
    Declaration,
    Variable,
    Alias,
}

impl<'a> Module<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut module = Module {
            text,
            ..Module::default()
        };
        let (mut start, mut line, mut counted) = (token_at(text, 0).start, 1, 0);
        while start < text.len() {
            let end = entity_end(text, start);
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count() as u32;
            counted = start;
            module.add(start..end, line);
            start = token_at(text, end).start;
        }
        module
    }

    fn add(&mut self, span: Range<usize>, line: u32) {
        let text = &self.text[..span.end];
        let first = token_at(text, span.start);
        let second = token_at(text, first.end);
        let mut tokens = std::iter::successors(Some(first), |last| Some(token_at(text, last.end)))
            .take_while(|token| token.kind != TokenKind::End);
        let kind = match (first.kind, first.text) {
            (TokenKind::Word, "define") => SymbolKind::Definition,
            (TokenKind::Word, "declare") => SymbolKind::Declaration,
            (TokenKind::Global, _) => {
                let is_kind = |word| matches!(word, "global" | "constant" | "alias" | "ifunc");
                let mut words = tokens.clone().filter(|token| token.kind == TokenKind::Word);
                match words.find(|word| is_kind(word.text)).map(|word| word.text) {
                    Some("alias" | "ifunc") => SymbolKind::Alias,
                    _ => SymbolKind::Variable,
                }
            }
            (TokenKind::Word, "target") if second.text == "triple" => {
                self.triple = tokens.nth(3).map(|triple| triple.text);
                return;
            }
            (TokenKind::Word, "attributes") => {
                let group = token_at(text, second.end).end..span.end;
                self.attribute_groups.insert(second.text, group);
                return;
            }
            (TokenKind::Local, name) => {
                self.type_definitions.insert(name, second.end..span.end);
                return;
            }
            (TokenKind::Metadata, name) => {
                self.metadata.insert(name, second.end..span.end);
                return;
            }
            _ => return,
        };
        if let Some(name) = tokens.find(|token| token.kind == TokenKind::Global) {
            let name = unescape(name.text);
            self.symbol_positions
                .insert(name.clone(), self.symbols.len());
            self.symbols.push(Symbol {
                name,
                kind,
                line,
                span,
            });
        }
    }

    pub fn symbols(&self) -> &[Symbol<'a>] {
        &self.symbols
    }

    /// A position in `symbols`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.symbol_positions.get(name).copied()
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol<'a>> {
        Some(&self.symbols[self.position(name)?])
    }

    /// The node that a reference such as `!3` names. A node written in place is its own.
    pub fn node<'s>(&'s self, reference: &'s str) -> &'s str {
        let name = reference.strip_prefix('!');
        match name.and_then(|name| self.metadata.get(name)) {
            Some(span) => {
                let node = self.text[span.clone()].trim();
                node.strip_prefix("distinct ").unwrap_or(node)
            }
            None => reference,
        }
    }

    /// The elements of a list such as `!{i32 1, !"name", !4}`, each as it is written.
    pub fn elements<'s>(&'s self, reference: &'s str) -> impl Iterator<Item = &'s str> {
        let list = self.node(reference).strip_prefix("!{");
        let list = list.and_then(|rest| rest.rsplit_once('}'));
        let elements = list.map_or("", |(inner, _)| inner).split(',');
        elements.map(str::trim).filter(|text| !text.is_empty())
    }

    /// The tags of an `!mmra`. Its node is one tag, `!{!"prefix", !"suffix"}`, or a list of tags.
    pub fn tags(&self, reference: &str) -> Vec<(String, String)> {
        let tag = |node| {
            let mut strings = self
                .elements(node)
                .map(|element| element.strip_prefix("!\"")?.strip_suffix('"'));
            Some((strings.next()??.to_owned(), strings.next()??.to_owned()))
        };
        tag(reference).map_or_else(
            || self.elements(reference).filter_map(tag).collect(),
            |tag| vec![tag],
        )
    }

    /// The integers in a list such as `!{i32 0, i32 64}`.
    pub fn integers(&self, reference: &str) -> Vec<i128> {
        let elements = self.elements(reference);
        let numbers = elements.filter_map(|element| element.rsplit(' ').next()?.parse().ok());
        numbers.collect()
    }
}

/// Where the entity that starts at `start` ends: before the next line that starts another, outside
/// all brackets. A `define` always starts one, so that a missing bracket spoils only one function.
fn entity_end(text: &str, start: usize) -> usize {
    const KEYWORDS: [&str; 6] = [
        "declare",
        "attributes",
        "target",
        "source_filename",
        "module",
        "uselistorder",
    ];
    let bytes = text.as_bytes();
    let mut awaits_name = bytes[start..].starts_with(b"de");
    let (mut position, mut depth) = (start, 0);
    while position < bytes.len() {
        match bytes[position] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b'@' => awaits_name = false,
            b'"' => position = find(text, position + 1, b'"'),
            b';' | b'/' => {
                if let Some(end) = skip_comment(text, position) {
                    position = end;
                    continue;
                }
            }
            b'\n' => {
                let rest = text[position + 1..].trim_start_matches([' ', '\t']);
                let starts_another = || {
                    // A function's attachments, such as `!dbg !3`, may have a line of their own.
                    let defines_node = rest.starts_with('!')
                        && rest
                            .split(['=', '\n'])
                            .next()
                            .is_some_and(|name| !name.trim().contains(' '));
                    defines_node
                        || rest.starts_with(['@', '%', '$', '^'])
                        || KEYWORDS.iter().any(|keyword| rest.starts_with(keyword))
                };
                if rest.starts_with("define ") || depth <= 0 && !awaits_name && starts_another() {
                    return position;
                }
            }
            _ => {}
        }
        position += 1;
    }
    text.len()
}
