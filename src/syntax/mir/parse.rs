//! The structure of a MIR file: documents, functions, blocks and bundles.
//!
//! The YAML around a body is kept as text, since LLVM's layout of it cannot be had back from a
//! YAML library, and the passes read only a few scalars of it.

use std::iter::Peekable;

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, ParseError, Parsed};
use super::parse_instr::parse_instr;
use super::{Block, Bundling, Function, InstrId, Module, Operand, Successor};

type Lines<'a> = Peekable<std::iter::Zip<std::ops::RangeFrom<u32>, std::str::Lines<'a>>>;

/// A MIR file in which a function that cannot be read leaves the others whole.
#[derive(Debug, Default)]
pub struct Documents {
    /// As `Module::ir`.
    pub ir: Option<String>,
    pub functions: Vec<Result<Function, UnreadableFunction>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnreadableFunction {
    pub name: String,
    pub error: ParseError,
}

/// Fails if any function cannot be read.
pub fn parse_module(text: &str) -> Result<Module, ParseError> {
    let Documents { ir, functions } = parse_documents(text)?;
    let functions: Result<_, _> = functions.into_iter().collect();
    Ok(Module {
        ir,
        functions: functions.map_err(|unreadable| unreadable.error)?,
    })
}

/// Fails only if the text holds something other than IR and named functions.
///
/// ```text
/// module := ["--- |" ir-lines ["..."]] {["---"] function ["..."]}
/// ```
pub fn parse_documents(text: &str) -> Result<Documents, ParseError> {
    let mut lines: Lines = (1..).zip(text.lines()).peekable();
    let mut module = Documents::default();
    while let Some(&(_, line)) = lines.peek() {
        if line
            .strip_prefix("---")
            .is_some_and(|rest| rest.trim_start().starts_with('|'))
        {
            lines.next();
            module.ir = Some(take_until(&mut lines, is_document_marker));
        } else if is_document_marker(line) || is_yaml_blank(line) {
            lines.next();
        } else {
            module.functions.push(function(&mut lines)?);
        }
    }
    Ok(module)
}

/// Parses text that holds exactly one function.
pub fn parse_function(text: &str) -> Result<Function, ParseError> {
    match <[Function; 1]>::try_from(parse_module(text)?.functions) {
        Ok([function]) => Ok(function),
        Err(all) => Cursor::new("", 1).error(format!("expected one function, found {}", all.len())),
    }
}

fn is_document_marker(line: &str) -> bool {
    line.starts_with("---") || line.starts_with("...")
}

fn is_yaml_blank(line: &str) -> bool {
    matches!(line.trim_start().bytes().next(), None | Some(b'#'))
}

fn take_until(lines: &mut Lines, ends: impl Fn(&str) -> bool) -> String {
    let mut text = String::new();
    while let Some((_, line)) = lines.next_if(|(_, line)| !ends(line)) {
        text.push_str(line);
        text.push('\n');
    }
    text
}

/// ```text
/// function := yaml-lines ["body: |" indented-lines] yaml-lines
/// ```
fn function(lines: &mut Lines) -> Parsed<Result<Function, UnreadableFunction>> {
    let first_line = lines.peek().map_or(1, |(number, _)| *number);
    let header = take_until(lines, |line| {
        is_document_marker(line) || line.starts_with("body:")
    });
    let (mut body, mut read) = (Body::default(), Ok(()));
    if lines
        .next_if(|(_, line)| line.starts_with("body:"))
        .is_some()
    {
        let in_body = |line: &str| line.starts_with([' ', '\t']) || is_yaml_blank(line);
        while let Some((number, line)) = lines.next_if(|(_, line)| in_body(line)) {
            if read.is_ok() && !is_yaml_blank(line) {
                read = body.line(Cursor::new(line, number));
            }
        }
    }
    let trailer = take_until(lines, is_document_marker);
    let Some(name) = header
        .lines()
        .chain(trailer.lines())
        .find_map(|line| line.strip_prefix("name:"))
    else {
        return Cursor::new("", first_line).error("expected a function, which starts with `name:`");
    };
    let name = unquote_yaml(name.trim());
    Ok(match read.and_then(|()| body.finish()) {
        Ok(blocks) => Ok(Function {
            name,
            header,
            blocks,
            trailer,
        }),
        Err(error) => Err(UnreadableFunction { name, error }),
    })
}

fn unquote_yaml(scalar: &str) -> String {
    if let Some(inner) = scalar
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    {
        return inner.replace("''", "'");
    }
    // YAML's double quotes are JSON's, but for the two-digit escape of a control character.
    serde_json::from_str(&scalar.replace("\\x", "\\u00")).unwrap_or_else(|_| scalar.to_owned())
}

#[derive(Default)]
pub(super) struct Body<'a> {
    blocks: Vec<Block>,
    numbers: FxHashSet<u32>,
    references: Vec<(u32, Cursor<'a>)>,
    open_bundle: Option<Cursor<'a>>,
    instr_count: u32,
}

impl<'a> Body<'a> {
    /// ```text
    /// line := block-header | "successors:" ... | "liveins:" ... | instr ["{"] | "}"
    /// ```
    pub fn line(&mut self, mut cursor: Cursor<'a>) -> Parsed<()> {
        let start = cursor;
        if cursor.at_end() {
            return Ok(());
        }
        if cursor.eat_tight("bb.") {
            return self.block_header(cursor);
        }
        let Some(block) = self.blocks.last_mut() else {
            return cursor.expected("a block label such as `bb.0:`");
        };
        if cursor.eat("successors:") {
            let listed = successors(&mut cursor)?;
            self.references
                .extend(listed.iter().map(|successor| (successor.block, start)));
            block.successors.get_or_insert_default().extend(listed);
        } else if cursor.eat("liveins:") {
            let listed = cursor.balanced(|rest| rest[0] == b';')?;
            let joined = block
                .live_ins
                .take()
                .map(|earlier| format!("{earlier}, {listed}"));
            block.live_ins = Some(joined.unwrap_or_else(|| listed.to_owned()));
        } else if cursor.eat("}") {
            if self.open_bundle.take().is_none() {
                return start.error("this `}` closes no bundle");
            }
        } else {
            let mut instr = parse_instr(&mut cursor)?;
            instr.id = Some(InstrId(self.instr_count));
            self.instr_count += 1;
            if self.open_bundle.is_some() {
                instr.bundling = Bundling::Member;
            } else if cursor.eat("{") {
                instr.bundling = Bundling::Head;
                self.open_bundle = Some(start);
            }
            for operand in instr.operands.iter() {
                if let Operand::Block(number) = operand {
                    self.references.push((*number, start));
                }
            }
            block.instrs.push(instr);
        }
        if cursor.at_end() {
            Ok(())
        } else {
            cursor.expected("the end of the line")
        }
    }

    /// ```text
    /// block-header := "bb." number ["." name] ["(" attributes ")"] ":"
    /// ```
    fn block_header(&mut self, mut cursor: Cursor<'a>) -> Parsed<()> {
        self.require_closed_bundle()?;
        let start = cursor;
        let number = cursor.number_tight()?;
        let rest = cursor.rest();
        let uncommented = if rest.ends_with(':') {
            rest
        } else {
            rest.split(';').next().unwrap_or(rest)
        };
        let Some(label) = uncommented.trim_end().strip_suffix(':') else {
            return cursor.error("expected `:` after the block's label");
        };
        if !self.numbers.insert(number) {
            return start.error(format!("bb.{number} is defined twice"));
        }
        self.blocks.push(Block {
            number,
            label: label.to_owned(),
            ..Block::default()
        });
        Ok(())
    }

    fn require_closed_bundle(&self) -> Parsed<()> {
        match self.open_bundle {
            Some(head) => head.error("this bundle is never closed"),
            None => Ok(()),
        }
    }

    pub fn finish(self) -> Parsed<Vec<Block>> {
        self.require_closed_bundle()?;
        match self
            .references
            .iter()
            .find(|(number, _)| !self.numbers.contains(number))
        {
            Some((number, place)) => place.error(format!("there is no block bb.{number}")),
            None => Ok(self.blocks),
        }
    }
}

/// ```text
/// successors := [successor {"," successor}]
/// successor  := "%bb." number ["." name] ["(" probability ")"]
/// ```
fn successors(cursor: &mut Cursor) -> Parsed<Vec<Successor>> {
    let mut listed = Vec::new();
    while !cursor.at_end() && (listed.is_empty() || cursor.eat(",")) {
        cursor.expect("%bb.")?;
        let block = cursor.number_tight()?;
        cursor.balanced(|rest| matches!(rest[0], b'(' | b',' | b';'))?;
        let mut probability = None;
        if cursor.eat("(") {
            let start = *cursor;
            let radix = if cursor.eat_tight("0x") { 16 } else { 10 };
            probability = Some(
                u32::from_str_radix(cursor.word(), radix)
                    .or_else(|_| start.expected("a probability"))?,
            );
            cursor.expect(")")?;
        }
        listed.push(Successor { block, probability });
    }
    Ok(listed)
}
