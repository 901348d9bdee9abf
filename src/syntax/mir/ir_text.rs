//! Facts read from IR as text, for the MIR files and compilers that the linked LLVM never sees.
//!
//! This reads a few line shapes and ignores the rest, so that IR of any LLVM version will do.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Access, AliasScope, Attributes, Facts, Function, MemOperand, Pointer, SourceLocation, intern,
};

#[derive(Debug, Default)]
pub struct IrText<'a> {
    pub triple: Option<&'a str>,
    /// Each defined function's whole text, by name; an unnamed one goes by its number.
    definitions: FxHashMap<String, &'a str>,
    attribute_groups: FxHashMap<&'a str, &'a str>,
    metadata: FxHashMap<&'a str, &'a str>,
}

static DEFINED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"@("[^"]*"|[-\w$.]+)\s*\("#).expect("valid pattern"));

impl<'a> IrText<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut ir = IrText::default();
        let (mut offset, mut open_definition) = (0, None);
        for raw_line in text.split_inclusive('\n') {
            let line = raw_line.trim();
            if line.starts_with("define ") {
                open_definition = DEFINED_NAME
                    .captures(line)
                    .map(|found| (unescape(&found[1]), offset));
            } else if let Some(triple) = line.strip_prefix("target triple") {
                ir.triple = triple.split('"').nth(1);
            } else if let Some((id, group)) = line
                .strip_prefix("attributes ")
                .and_then(|rest| rest.split_once('='))
            {
                ir.attribute_groups
                    .insert(id.trim(), group.trim_matches([' ', '{', '}']));
            } else if let Some((id, node)) =
                line.split_once(" = ").filter(|_| line.starts_with('!'))
            {
                ir.metadata.insert(id, node.trim_start_matches("distinct "));
            }
            offset += raw_line.len();
            let closes =
                line.starts_with('}') || line.starts_with("define ") && line.ends_with('}');
            if let Some((name, start)) = open_definition.take_if(|_| closes) {
                ir.definitions.insert(name, &text[start..offset]);
            }
        }
        ir
    }

    pub fn definition(&self, function: &str) -> Option<&'a str> {
        self.definitions.get(function).copied()
    }

    fn signature(&self, function: &str) -> &'a str {
        self.definition(function)
            .and_then(|text| text.lines().next())
            .unwrap_or("")
    }

    pub fn convention(&self, function: &str) -> &'static str {
        let mut words = self
            .signature(function)
            .split_whitespace()
            .take_while(|word| !word.starts_with('@'));
        words
            .find(|word| {
                word.starts_with("amdgpu_") || word.ends_with("_kernel") || word.ends_with("cc")
            })
            .map_or("ccc", intern)
    }

    pub fn attributes(&self, function: &str) -> Attributes {
        let signature = self.signature(function);
        let after_name = DEFINED_NAME
            .find(signature)
            .map_or("", |name| &signature[name.end()..]);
        let mut depth = 1;
        let closing = after_name.bytes().position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        let words = closing
            .map_or("", |closing| &after_name[closing + 1..])
            .split_whitespace();
        let expanded: Vec<_> = words
            .map(|word| self.attribute_groups.get(word).copied().unwrap_or(word))
            .collect();
        Attributes(expanded.join(" "))
    }

    /// Fills in what the metadata says about each instruction of `function`.
    pub fn describe_instrs(&self, function: &Function, facts: &mut Facts) {
        let derived = derived_pointers(self.definition(&function.name).unwrap_or(""));
        for (instr, id) in function
            .instrs()
            .filter_map(|instr| Some((instr, instr.id?)))
        {
            if let Some(source) = instr
                .annotation("debug-location")
                .and_then(|node| self.source(node))
            {
                facts.sources.insert(id, source);
            }
            if let Some(node) = instr.annotation("mmra") {
                facts.tags.insert(id, self.tags(node));
            }
            for (position, operand) in instr.memory.iter().enumerate() {
                facts
                    .accesses
                    .insert((id, position), self.access(operand, &derived));
            }
        }
    }

    /// A reference's node; a node printed in place is its own.
    fn node<'s>(&'s self, reference: &'s str) -> &'s str {
        self.metadata.get(reference).copied().unwrap_or(reference)
    }

    fn elements<'s>(&'s self, reference: &'s str) -> impl Iterator<Item = &'s str> {
        let list = self
            .node(reference)
            .strip_prefix("!{")
            .and_then(|rest| rest.strip_suffix('}'));
        list.into_iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
    }

    fn field<'s>(&'s self, reference: &'s str, name: &str) -> Option<&'s str> {
        let (_, rest) = self.node(reference).split_once(&format!("{name}: "))?;
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([',', ')']).next(),
        }
    }

    fn source(&self, location: &str) -> Option<SourceLocation> {
        let file = self.field(self.field(location, "scope")?, "file")?;
        Some(SourceLocation {
            file: unescape(self.field(file, "filename")?),
            line: self
                .field(location, "line")?
                .parse()
                .ok()
                .filter(|line| *line > 0)?,
            column: self
                .field(location, "column")
                .and_then(|column| column.parse().ok())
                .unwrap_or(0),
        })
    }

    /// A node is one tag, `!{!"prefix", !"suffix"}`, or a list of tags.
    fn tags(&self, reference: &str) -> Vec<(String, String)> {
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

    /// A node of half-open ranges: `!{i32 5, i32 6}`.
    fn is_in_ranges(&self, value: u32, reference: &str) -> bool {
        let bounds = self
            .elements(reference)
            .filter_map(|bound| bound.rsplit(' ').next()?.parse().ok());
        bounds
            .collect::<Vec<u32>>()
            .chunks_exact(2)
            .any(|range| (range[0]..range[1]).contains(&value))
    }

    fn access(&self, operand: &MemOperand, derived: &DerivedPointers) -> Access {
        let identify = |text: &str| FxBuildHasher.hash_one(text);
        let scopes = |keyword| {
            let listed = operand
                .metadata(keyword)
                .into_iter()
                .flat_map(|list| self.elements(list));
            let scope = |node| {
                Some(AliasScope {
                    scope: identify(node),
                    domain: identify(self.elements(node).nth(1)?),
                })
            };
            listed.filter_map(scope).collect()
        };
        let pointer = operand
            .pointer
            .as_ref()
            .filter(|pointer| pointer.is_ir_value());
        let root = pointer.map(|pointer| underlying_object(pointer, derived));
        Access {
            object: root.map(|(object, _)| identify(object)),
            object_is_distinct: root.is_some_and(|(object, _)| object.starts_with('@')),
            offset: root.and_then(|(_, offset)| offset),
            is_never_private: operand
                .metadata("!noalias.addrspace")
                .is_some_and(|ranges| self.is_in_ranges(5, ranges)),
            scopes: scopes("!alias.scope"),
            excluded_scopes: scopes("!noalias"),
        }
    }
}

/// For each pointer that indexes or casts another: that one, and the distance if it is a constant.
/// Local names are without their `%`.
type DerivedPointers<'a> = FxHashMap<&'a str, (&'a str, Option<i64>)>;

fn derived_pointers(definition: &str) -> DerivedPointers<'_> {
    static DERIVED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^ *%(\S+) = (getelementptr|bitcast|addrspacecast) (.*?)ptr (?:addrspace\(\d+\) )?%?(@?[-\w$.]+)(, i\d+ (-?\d+)(?:$|, !))?";
        Regex::new(pattern).expect("valid pattern")
    });
    let pairs = DERIVED.captures_iter(definition).filter_map(|found| {
        let bytes = found
            .get(6)
            .filter(|_| found[3].ends_with("i8, "))
            .and_then(|n| n.as_str().parse().ok());
        let distance = if &found[2] == "getelementptr" {
            bytes
        } else {
            Some(0)
        };
        Some((found.get(1)?.as_str(), (found.get(4)?.as_str(), distance)))
    });
    pairs
        .filter(|(_, (base, _))| *base != "getelementptr")
        .collect()
}

fn underlying_object<'a>(
    pointer: &'a Pointer,
    derived: &DerivedPointers<'a>,
) -> (&'a str, Option<i64>) {
    const MAX_STEPS: usize = 8;
    let own = (
        pointer.base.strip_prefix("%ir.").unwrap_or(&pointer.base),
        Some(pointer.offset),
    );
    (0..MAX_STEPS).fold(own, |(name, offset), _| match derived.get(name) {
        Some((base, distance)) => (
            base,
            offset.zip(*distance).and_then(|(a, b)| a.checked_add(b)),
        ),
        None => (name, offset),
    })
}

/// Undoes IR's quoting, in which a backslash comes before two hex digits or another backslash.
pub fn unescape(text: &str) -> String {
    let mut rest = text
        .strip_prefix('"')
        .and_then(|inner| inner.strip_suffix('"'))
        .unwrap_or(text)
        .as_bytes();
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((&first, tail)) = rest.split_first() {
        let escape = tail
            .first()
            .and_then(digit)
            .zip(tail.get(1).and_then(digit));
        let (byte, len) = match (first, escape) {
            (b'\\', Some((high, low))) => ((high * 16 + low) as u8, 3),
            (b'\\', None) if tail.starts_with(b"\\") => (b'\\', 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The line, from 1, on which each function of an IR or MIR file starts.
pub fn definition_lines(text: &str) -> FxHashMap<String, u32> {
    let name = |line: &str| match line.strip_prefix("name:") {
        Some(name) => Some(name.trim().trim_matches(['\'', '"']).to_owned()),
        None if line.trim_start().starts_with("define ") => {
            DEFINED_NAME.captures(line).map(|found| unescape(&found[1]))
        }
        None => None,
    };
    text.lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((name(line)?, number)))
        .collect()
}
