//! The parser's state, and the grammar of types, attributes and metadata.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::lexer::{Token, TokenKind, token_at};
use super::{Attachments, Attributes, Module, Primitive, Type};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}, found `{found}`")]
pub struct Error {
    pub line: u32,
    pub expected: &'static str,
    pub found: String,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Types and constants nest no deeper than this, which also ends a type that contains itself.
const MAX_DEPTH: u32 = 64;

pub struct Parser<'m, 'a> {
    module: &'m Module<'a>,
    /// The module's text up to the end of the entity.
    text: &'a str,
    pub token: Token<'a>,
    previous_end: usize,
    /// A position whose line is known, and that line.
    counted: (usize, u32),
    depth: u32,
    pub locals: Names<'a>,
    pub blocks: Names<'a>,
    /// The number that the next value or block with no name gets.
    pub next_number: u32,
}

/// Numbers names in the order in which they first appear.
#[derive(Default)]
pub struct Names<'a> {
    ids: FxHashMap<Cow<'a, str>, u32>,
    pub names: Vec<Cow<'a, str>>,
}

impl<'a> Names<'a> {
    pub fn id(&mut self, name: Cow<'a, str>) -> u32 {
        *self.ids.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }
}

fn primitive_named(word: &str) -> Option<Primitive> {
    Some(match word {
        "half" => Primitive::Half,
        "bfloat" => Primitive::BFloat,
        "float" => Primitive::Float,
        "double" => Primitive::Double,
        "ptr" => Primitive::Pointer(0),
        _ => Primitive::Integer(word.strip_prefix(['i', 'b'])?.parse().ok()?),
    })
}

/// Whether a word starts a type, be it one that no GPU has.
pub fn starts_type(word: &str) -> bool {
    primitive_named(word).is_some()
        || matches!(word, "void" | "metadata" | "token" | "label" | "target")
        || matches!(word, "fp128" | "ppc_fp128" | "x86_fp80" | "x86_amx")
}

impl<'m, 'a> Parser<'m, 'a> {
    pub fn new(module: &'m Module<'a>, span: Range<usize>, line: u32) -> Self {
        let text = &module.text[..span.end];
        Parser {
            module,
            text,
            token: token_at(text, span.start),
            previous_end: span.start,
            counted: (span.start, line),
            depth: 0,
            locals: Names::default(),
            blocks: Names::default(),
            next_number: 0,
        }
    }

    /// The line of the next token.
    pub fn line(&mut self) -> u32 {
        let (position, line) = self.counted;
        let passed = &self.text.as_bytes()[position..self.token.start];
        let newlines = memchr::memchr_iter(b'\n', passed).count() as u32;
        self.counted = (self.token.start, line + newlines);
        self.counted.1
    }

    pub fn fail<T>(&mut self, expected: &'static str) -> Result<T> {
        Err(Error {
            line: self.line(),
            expected,
            found: self.text[self.token.start..self.token.end].to_owned(),
        })
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.previous_end = self.token.end;
        let next = token_at(self.text, self.token.end);
        std::mem::replace(&mut self.token, next)
    }

    /// The token after the next.
    pub fn look_ahead(&self) -> Token<'a> {
        token_at(self.text, self.token.end)
    }

    /// The next token if it is a word, or else the empty string.
    pub fn word(&self) -> &'a str {
        if self.token.kind == TokenKind::Word {
            self.token.text
        } else {
            ""
        }
    }

    pub fn is_at(&self, punctuation: u8) -> bool {
        self.token.kind == TokenKind::Punctuation(punctuation)
    }

    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.is_at(punctuation);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        if found {
            self.advance();
        }
        found
    }

    /// Takes a keyword or a punctuation mark.
    pub fn expect(&mut self, text: &'static str) -> Result<()> {
        if self.token.text != text {
            return self.fail(text);
        }
        self.advance();
        Ok(())
    }

    pub fn take(&mut self, kind: TokenKind, expected: &'static str) -> Result<&'a str> {
        if self.token.kind != kind {
            return self.fail(expected);
        }
        Ok(self.advance().text)
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let Ok(number) = self.word().parse() else {
            return self.fail("a number");
        };
        self.advance();
        Ok(number)
    }

    /// `(item (',' item)*)? close`
    pub fn list<T>(
        &mut self,
        close: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if !self.is_at(close.as_bytes()[0]) {
            items.push(item(self)?);
            while self.eat(b',') {
                items.push(item(self)?);
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.fail("less nesting");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Skips from an opening bracket to its partner, and gives the text between them.
    pub fn bracketed(&mut self) -> Result<&'a str> {
        let start = self.advance().end;
        let mut depth = 1;
        loop {
            match self.token.kind {
                TokenKind::Punctuation(b'(' | b'[' | b'{') => depth += 1,
                TokenKind::Punctuation(b')' | b']' | b'}') => depth -= 1,
                TokenKind::End => return self.fail("a closing bracket"),
                _ => {}
            }
            let token = self.advance();
            if depth == 0 {
                return Ok(&self.text[start..token.start]);
            }
        }
    }

    /// `('addrspace' '(' number ')')?`
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")")?;
        Ok(Some(space))
    }

    /// `plain-type (address-space '*')*`. LLVM still reads typed pointers, as opaque ones.
    pub fn ty(&mut self) -> Result<Type> {
        let mut ty = self.nested(Self::plain_type)?;
        while self.is_at(b'*') || self.word() == "addrspace" {
            let space = self.address_space()?.unwrap_or(0);
            self.expect("*")?;
            ty = Type::Primitive(Primitive::Pointer(space));
        }
        Ok(ty)
    }

    fn plain_type(&mut self) -> Result<Type> {
        if let Some(mut primitive) = primitive_named(self.word()) {
            self.advance();
            if let Primitive::Pointer(space) = &mut primitive {
                *space = self.address_space()?.unwrap_or(0);
            }
            return Ok(Type::Primitive(primitive));
        }
        if self.token.kind == TokenKind::Local {
            return self.named_type();
        }
        if self.eat(b'[') {
            let count = self.number()?;
            self.expect("x")?;
            let element = self.ty()?;
            self.expect("]")?;
            return Ok(Type::Array(count, Rc::new(element)));
        }
        let has_angle = self.eat(b'<');
        let ty = if self.eat(b'{') {
            Type::Struct {
                packed: has_angle,
                fields: self.list("}", Self::ty)?.into(),
            }
        } else if has_angle {
            let count = self.number()?;
            self.expect("x")?;
            let Type::Primitive(element) = self.ty()? else {
                return self.fail("a vector's element");
            };
            Type::Vector(count, element)
        } else {
            let ty = match self.word() {
                "void" => Type::Void,
                "metadata" | "token" | "label" | "opaque" => Type::Opaque,
                _ => return self.fail("a type that GPUs have"),
            };
            self.advance();
            ty
        };
        if has_angle {
            self.expect(">")?;
        }
        Ok(ty)
    }

    fn named_type(&mut self) -> Result<Type> {
        let name = self.token.text;
        let known = self.module.parsed_types.borrow().get(name).cloned();
        let ty = match (known, self.module.type_definitions.get(name)) {
            (Some(ty), _) => ty,
            (None, Some(span)) => {
                let mut definition = Parser::new(self.module, span.clone(), self.line());
                definition.depth = self.depth;
                definition.expect("type")?;
                let ty = definition.ty()?;
                let mut parsed = self.module.parsed_types.borrow_mut();
                parsed.insert(name, ty.clone());
                ty
            }
            (None, None) => return self.fail("a type that the module defines"),
        };
        self.advance();
        Ok(ty)
    }

    /// `(keyword argument? | string ('=' string)? | '#' group)*`, up to a word that `ends` them.
    /// Any other word is taken for an attribute, as each release of LLVM adds some.
    pub fn attributes(&mut self, ends: fn(&str) -> bool) -> Result<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            match self.token.kind {
                TokenKind::Word if !ends(self.token.text) => self.keyword(&mut attributes)?,
                TokenKind::String => {
                    let key = self.advance().text;
                    let value = if self.eat(b'=') {
                        self.advance().text
                    } else {
                        ""
                    };
                    attributes.strings.push((key, value));
                }
                TokenKind::Hash if !self.token.text.starts_with("dbg") => {
                    // LLVM takes a group that is never defined for an empty one.
                    let name = self.advance().text;
                    if let Some(span) = self.module.attribute_groups.get(name) {
                        let mut parser = Parser::new(self.module, span.clone(), self.line());
                        parser.depth = self.depth;
                        parser.expect("{")?;
                        let group = parser.nested(|parser| parser.attributes(|_| false))?;
                        attributes.keywords.extend(group.keywords);
                        attributes.strings.extend(group.strings);
                    }
                }
                _ => return Ok(attributes),
            }
        }
    }

    fn keyword(&mut self, attributes: &mut Attributes<'a>) -> Result<()> {
        let name = self.advance().text;
        let mut argument = "";
        if matches!(name, "byval" | "byref") {
            self.expect("(")?;
            attributes.pointee = Some(self.ty()?);
            self.expect(")")?;
        } else if self.is_at(b'(') {
            argument = self.bracketed()?;
        } else if self.eat(b'=') || matches!(name, "align" | "cc" | "section" | "gc") {
            argument = self.advance().text;
        }
        attributes.keywords.push((name, argument));
        Ok(())
    }

    /// `'!' number | '!' string | '!' '{' ... '}' | '!' name '(' ... ')'`, as it is written.
    pub fn metadata(&mut self) -> Result<&'a str> {
        let start = self.token.start;
        let name = self.take(TokenKind::Metadata, "metadata")?;
        if name.is_empty() && self.token.kind == TokenKind::String {
            self.advance();
        } else if name.is_empty() || self.is_at(b'(') {
            self.bracketed()?;
        }
        Ok(&self.text[start..self.previous_end])
    }

    /// `('!' kind metadata)*`
    pub fn attachments(&mut self, attachments: &mut Attachments<'a>) -> Result<()> {
        while self.token.kind == TokenKind::Metadata {
            let kind = self.advance().text;
            attachments.0.push((kind, self.metadata()?));
        }
        Ok(())
    }
}
