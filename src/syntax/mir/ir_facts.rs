//! Facts about MIR that come from the text of its IR, for what the linked LLVM does not compile.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Access, AliasScope, Attributes, Facts, Function, MemOperand, SourceLocation, intern};
use crate::syntax::ir::text::{DerivedPointers, signatures};
use crate::syntax::ir::{Module, unescape};

#[derive(Debug, Default)]
pub struct IrFacts<'a>(Module<'a>);

impl<'a> IrFacts<'a> {
    pub fn new(ir: &'a str) -> Self {
        IrFacts(Module::new(ir))
    }

    pub fn convention(&self, function: &str) -> &'static str {
        intern(self.0.convention(function))
    }

    pub fn attributes(&self, function: &str) -> Attributes {
        Attributes(self.0.attribute_text(function))
    }

    /// Whether a reference such as `!3` names a node that the IR has, or is a node itself.
    pub fn has_node(&self, reference: &str) -> bool {
        self.0.node(reference).starts_with("!{")
    }

    /// Fills in what the metadata says about each instruction of `function`.
    pub fn describe_instrs(&self, function: &Function, facts: &mut Facts) {
        let derived = DerivedPointers::of(self.0.definition(&function.name).unwrap_or(""));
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
                facts.tags.insert(id, self.0.tags(node));
            }
            for (position, operand) in instr.memory.iter().enumerate() {
                facts
                    .accesses
                    .insert((id, position), self.access(operand, &derived));
            }
        }
    }

    fn field<'s>(&'s self, reference: &'s str, name: &str) -> Option<&'s str> {
        let (_, rest) = self.0.node(reference).split_once(&format!("{name}: "))?;
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([',', ')']).next(),
        }
    }

    fn source(&self, location: &str) -> Option<SourceLocation> {
        let file = self.field(self.field(location, "scope")?, "file")?;
        Some(SourceLocation {
            file: unescape(self.field(file, "filename")?).into_owned(),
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

    /// A node of half-open ranges: `!{i32 5, i32 6}`.
    fn is_in_ranges(&self, value: u32, reference: &str) -> bool {
        let bounds = self.0.integers(reference);
        bounds
            .chunks_exact(2)
            .any(|range| (range[0]..range[1]).contains(&value.into()))
    }

    fn access(&self, operand: &MemOperand, derived: &DerivedPointers) -> Access {
        let identify = |text: &str| FxBuildHasher.hash_one(text);
        let scopes = |keyword| {
            let listed = operand
                .metadata(keyword)
                .into_iter()
                .flat_map(|list| self.0.elements(list));
            let scope = |node| {
                Some(AliasScope {
                    scope: identify(node),
                    domain: identify(self.0.elements(node).nth(1)?),
                })
            };
            listed.filter_map(scope).collect()
        };
        let pointer = operand
            .pointer
            .as_ref()
            .filter(|pointer| pointer.is_ir_value());
        let root = pointer.map(|pointer| {
            let name = pointer.base.strip_prefix("%ir.").unwrap_or(&pointer.base);
            derived.underlying_object(name, pointer.offset)
        });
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

/// The line, from 1, on which each function of an IR or MIR file starts.
pub fn definition_lines(text: &str) -> FxHashMap<String, u32> {
    let mut lines = FxHashMap::default();
    let (mut line, mut counted) = (1, 0);
    for signature in signatures(text) {
        line += text[counted..signature.start].matches('\n').count() as u32;
        counted = signature.start;
        lines.insert(signature.name.into_owned(), line);
    }
    // A function's MIR counts for more than the IR that opens its file.
    for (text, line) in text.lines().zip(1..) {
        if let Some(name) = text.strip_prefix("name:") {
            lines.insert(name.trim().trim_matches(['\'', '"']).to_owned(), line);
        }
    }
    lines
}
