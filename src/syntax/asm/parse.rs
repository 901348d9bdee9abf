//! Lines to statements: comments, labels, directives and instructions.

use std::borrow::Cow;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::Comments;
use super::expression::{Symbols, evaluate};
use super::name::{name_length, replace_names};
use super::operand::parse_operands;
use super::split::{Declarations, split_into_functions};
use super::{Body, Location, Module, PADDING_WORDS, Statement, llvm_major};
use crate::gpu::TargetId;

/// Directives whose lines, up to the closing one, are not code.
const BLOCKS: [(&str, &str); 7] = [
    (".amdhsa_kernel", ".end_amdhsa_kernel"),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (
        ".amdgpu_code_object_metadata",
        ".end_amdgpu_code_object_metadata",
    ),
    (".macro", ".endm"),
];
/// Prefixes of the directives that put nothing but padding among the instructions.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    ".cfi_", ".amd", ".end_amd", ".hsa_", ".weak", ".hidden", ".protected", ".internal", ".local",
    ".extern", ".addrsig", ".cg_profile", ".symver", ".no_dead_strip", ".comm", ".lcomm", ".loc_",
    ".prefalign", ".altmacro", ".noaltmacro", ".purgem", ".print", ".warning",
];
/// Prefixes of the directives that make the assembler read other text than the next line.
const EXPANDED: [&str; 5] = [".macro", ".if", ".rep", ".irp", ".include"];

const ALIGNMENTS: [&str; 3] = [".p2align", ".align", ".balign"];
/// The C preprocessor's directives. To the assembler alone they would be comments.
const PREPROCESSOR: [&str; 10] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error",
];
const MAY_BE_CODE: &str = "is a directive that may stand for instructions";
const NOT_EXPANDED: &str = "was not expanded";

/// The compiler's comments that mean something.
const INLINE_START: &str = ";;#ASMSTART";
const INLINE_END: &str = ";;#ASMEND";
const EPILOG: &str = "; return to shader part epilog";
const CALLEE: &str = "; Function info:";

/// Never fails: what cannot be read becomes a `Body::Opaque` in its function.
pub fn parse(text: &str) -> Module<'_> {
    let Parser {
        mut module,
        statements,
        declarations,
        ..
    } = Parser::read(text);
    module.text = text;
    module.functions = split_into_functions(statements, &declarations);
    let is_by_hand = !module.is_from_llvm;
    let mut statements = module.functions.iter().flat_map(|it| &it.statements);
    module.needs_assembler |=
        statements.any(|it| matches!(it.body, Body::Opaque(_)) || is_by_hand && it.needs_layout());
    module
}

/// For LLVM's own output, which declares all about a function before its end: hands over the module
/// with one function's code at a time, so that memory does not grow with the text.
pub fn parse_by_function<'a>(text: &'a str, mut visit: impl FnMut(&Module<'a>)) {
    let mut parser = Parser::default();
    for line in text.lines().map(str::trim_ascii) {
        parser.read_line(line);
        if line.starts_with(".size") && line.contains(".Lfunc_end") {
            let (statements, declarations) =
                (take(&mut parser.statements), take(&mut parser.declarations));
            parser.module.functions = split_into_functions(statements, &declarations);
            visit(&parser.module);
        }
    }
}

pub(super) fn is_remark(line: &str) -> bool {
    [INLINE_START, INLINE_END, EPILOG, CALLEE].contains(&line)
}

/// The statements of a piece of inline assembly.
pub fn parse_fragment(text: &str) -> Vec<Statement<'_>> {
    Parser::read(text).statements
}

#[derive(Clone, Copy, Default)]
struct Section<'a> {
    /// Empty for `.text`.
    name: &'a str,
    is_data: bool,
}

#[derive(Default)]
struct Parser<'a> {
    module: Module<'a>,
    statements: Vec<Statement<'a>>,
    declarations: Declarations<'a>,
    symbols: Symbols,
    macros: FxHashSet<&'a str>,
    line: u32,
    location: Option<Location>,
    comments: Comments,
    section: Section<'a>,
    /// The sections that `.previous` and `.popsection` return to.
    previous_section: Section<'a>,
    section_stack: Vec<Section<'a>>,
    /// A code section is numbered by the line on which it first appears.
    section_numbers: FxHashMap<&'a str, u32>,
    /// The section in which the open piece of a compiler's inline assembly began.
    inline_section: Option<Section<'a>>,
    /// The symbol of the last `.size`.
    last_sized: &'a str,
    /// Text that we did not see may have changed what any later line means.
    follows_unseen_text: bool,
    /// An `.end` has been read.
    has_ended: bool,
    /// A directive has given the GPU by its name.
    has_gpu_name: bool,
    /// How many `.if` and `.rept` are open.
    expansions: u32,
    /// The directive that ends the open block, and the argument of the one that began it.
    block: Option<(&'static str, &'a str)>,
}

impl<'a> Parser<'a> {
    fn read(text: &'a str) -> Self {
        let mut parser = Parser::default();
        for line in text.lines() {
            parser.read_line(line.trim_ascii());
        }
        if parser.comments.is_open || parser.block.is_some() {
            parser.section.is_data = false;
            parser.push(
                "the end of the file".into(),
                Body::Opaque("comes inside a comment or a block"),
            );
        }
        parser
    }

    fn read_line(&mut self, line: &'a str) {
        self.line += 1;
        if self.has_ended {
            return;
        }
        if !self.comments.is_open && is_for_preprocessor(line) {
            self.module.needs_preprocessor = true;
            return self.unseen_text(line);
        }
        if let Some((end, name)) = self.block {
            let is_descriptor = end == ".end_amdhsa_kernel";
            let code = if is_descriptor {
                self.comments.code_of(line)
            } else {
                line.into()
            };
            if code
                .get(..end.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(end))
            {
                self.block = None;
            } else if is_descriptor {
                self.descriptor_field(name, &code);
            }
            return;
        }
        let (code, continued, comment) = self.comments.split(line);
        match code {
            "" if comment.starts_with(INLINE_START) => {
                self.push(line.into(), Body::InlineStart);
                self.inline_section = Some(self.section);
            }
            "" if comment.starts_with(INLINE_END) => {
                self.push(line.into(), Body::InlineEnd);
                self.inline_section = None;
            }
            "" if comment == EPILOG => self.push(line.into(), Body::Epilog),
            "" if comment == CALLEE => {
                self.declarations.callees.insert(self.last_sized);
            }
            _ if continued.is_empty() => self.code(code, comment),
            // Only an instruction has operands for a comment to stand between.
            _ => {
                let whole = format!("{}{continued}", self.labels(code));
                self.instruction(whole.trim_ascii().to_owned().into(), comment);
            }
        }
    }

    /// ```text
    /// code := {label ":"} [directive | symbol "=" expression | instruction]
    /// ```
    fn code(&mut self, code: &'a str, comment: &str) {
        if let Some(name) = listing_label(code) {
            self.declarations.listed.insert(name);
            return self.push(name.into(), Body::Label);
        }
        if code.starts_with("Disassembly of section") || code.ends_with("file format elf64-amdgpu")
        {
            // Two objects in one listing may have sections of the same name.
            self.section_numbers.insert(code, self.line);
            return self.enter_section(code, "x");
        }
        let code = self.labels(code);
        let (name, rest) = code.split_at(name_length(code));
        match rest.trim_ascii_start().strip_prefix('=') {
            _ if code.is_empty() || code == "..." => {}
            Some(_) if name == "." => self.push(code.into(), Body::Opaque(MAY_BE_CODE)),
            Some(value) => self.assign(name, value),
            None if self.macros.contains(name) => self.instruction(code.into(), comment),
            None if name.starts_with('.') => self.directive(code, name, rest.trim_ascii()),
            None => self.instruction(code.into(), comment),
        }
    }

    /// Takes the labels at the start of `code`, and returns the rest.
    fn labels(&mut self, mut code: &'a str) -> &'a str {
        while let Some((name, rest)) = split_label(code) {
            self.module.is_from_llvm |= name.starts_with(".Lfunc_end");
            self.push(name.into(), Body::Label);
            code = rest.trim_ascii_start();
        }
        code
    }

    fn instruction(&mut self, text: Cow<'a, str>, comment: &str) {
        let body = if self.follows_unseen_text {
            Body::Opaque("may be changed by an earlier `.include` or preprocessor line")
        } else if self
            .inline_section
            .is_some_and(|own| own.name != self.section.name)
        {
            Body::Opaque("is in another section than the code around its inline assembly")
        } else if self.expansions > 0 {
            Body::Opaque("is inside an `.if` or a repetition that was not expanded")
        } else if !self.macros.is_empty() && self.macros.contains(&text[..name_length(&text)]) {
            // It may set any symbol.
            self.symbols.clear();
            Body::Opaque("is a macro that was not expanded")
        } else {
            parse_operands(&text, &self.symbols).map_or_else(Body::Opaque, Body::Instruction)
        };
        // Code in a data section is more likely our misreading of the section than dead.
        self.section.is_data = false;
        self.push(text, body);
        let digits = comment
            .strip_prefix("// ")
            .and_then(|rest| rest.split_once(':'))
            .map(|parts| parts.0);
        if let Some((statement, digits)) = self
            .statements
            .last_mut()
            .zip(digits.filter(|all| all.len() >= 8))
        {
            statement.address = u64::from_str_radix(digits, 16).ok();
        }
    }

    fn push(&mut self, text: Cow<'a, str>, body: Body) {
        if self.section.is_data {
            return;
        }
        let name = self.inline_section.unwrap_or(self.section).name;
        let number = *self.section_numbers.entry(name).or_insert(self.line);
        let changes = &mut self.declarations.section_changes;
        if changes.last().is_none_or(|(_, last)| *last != number) {
            changes.push((self.line, number));
        }
        self.statements.push(Statement {
            line: self.line,
            resolved: self.resolved(&text, &body),
            text,
            body,
            address: None,
            location: self.location,
            written: None,
        });
    }

    fn resolved(&self, text: &str, body: &Body) -> Option<Box<str>> {
        if self.symbols.is_empty() || !matches!(body, Body::Instruction(_)) {
            return None;
        }
        let (mnemonic, operands) = text.split_at(name_length(text));
        let resolved = replace_names(operands, |name| self.symbols.get(name).map(i64::to_string));
        (resolved != operands).then(|| format!("{mnemonic}{resolved}").into())
    }

    fn assign(&mut self, name: &str, expression: &str) {
        // LLVM sets a dozen `kernel.property` symbols for each function, which no instruction uses.
        if self.module.is_from_llvm && name.contains('.') {
            return;
        }
        match evaluate(expression, &self.symbols) {
            Some(value) if self.expansions == 0 => self.symbols.insert(name.to_owned(), value),
            _ => {
                self.module.needs_assembler |= !self.module.is_from_llvm;
                self.symbols.remove(name)
            }
        };
    }

    fn directive(&mut self, whole: &'a str, name: &str, arguments: &'a str) {
        let (first, others) = match quoted(arguments) {
            Some((first, rest)) => (first, rest.split_once(',').map_or("", |(_, others)| others)),
            None => arguments.split_once(',').unwrap_or((arguments, "")),
        };
        let first = first.trim_ascii();
        let name = lower_case(name);
        self.module.needs_assembler |= EXPANDED.iter().any(|prefix| name.starts_with(prefix));
        match &*name {
            ".loc" => self.location = location(arguments),
            ".set" | ".equ" | ".equiv" => self.assign(first, others),
            ".type" if others.contains("function") => {
                _ = self.declarations.functions.insert(first);
            }
            ".globl" | ".global" => {
                let others = others.split(',').map(str::trim_ascii);
                self.declarations.globals.extend(others.chain([first]));
            }
            ".amdgpu_hsa_kernel" => _ = self.declarations.kernels.insert(first),
            ".size" => {
                self.declarations.ends.insert(first, self.line);
                (self.location, self.last_sized) = (None, first);
            }
            ".type" if others.contains("object") => _ = self.declarations.objects.insert(first),
            ".type" => {}
            ".end" if self.expansions == 0 => self.has_ended = true,
            ".include" => self.unseen_text(whole),
            ".reloc" if others.contains("RELOC_NONE") => {}
            ".file" => self.module.files.extend(file(arguments)),
            ".amdgcn_target" | ".amd_amdgpu_isa" => self.name_gpu(first),
            ".hsa_code_object_isa" => {
                // The numbers do not tell all GPUs apart, so a name goes first.
                if !self.has_gpu_name {
                    self.module.gpu = numbered_processor(arguments);
                }
            }
            ".ident" => self.module.llvm_major = self.module.llvm_major.max(llvm_major(first)),
            ".text" => {
                // A number names a subsection, which the assembler lays behind the others.
                self.module.needs_assembler |= !first.is_empty();
                self.enter_section(first, "x");
            }
            ".data" | ".bss" | ".rodata" => self.enter_section(whole, ""),
            ".section" => self.enter_section(first, others),
            ".pushsection" => {
                self.section_stack.push(self.section);
                self.enter_section(first, others);
            }
            ".popsection" => self.section = self.section_stack.pop().unwrap_or_default(),
            ".previous" => std::mem::swap(&mut self.section, &mut self.previous_section),
            ".rept" | ".rep" | ".irp" | ".irpc" => self.expansions += 1,
            ".endr" | ".endif" => self.expansions = self.expansions.saturating_sub(1),
            ".else" | ".elseif" => {}
            ".fill" if self.is_padding(others.split_once(',').map_or("", |(_, value)| value)) => {}
            name if ALIGNMENTS.iter().any(|prefix| name.starts_with(prefix)) => {
                let value = others.split(',').next().unwrap_or_default();
                let is_default =
                    value.trim_ascii().is_empty() || evaluate(value, &self.symbols) == Some(0);
                if !is_default && !self.is_padding(value) {
                    self.push(whole.into(), Body::Opaque(MAY_BE_CODE));
                }
            }
            name if name.starts_with(".if") => self.expansions += 1,
            name => self.other_directive(whole, name, first),
        }
    }

    fn other_directive(&mut self, whole: &'a str, name: &str, first: &'a str) {
        self.block = BLOCKS
            .iter()
            .find(|(start, _)| *start == name)
            .map(|(_, end)| (*end, first));
        match name {
            ".macro" => _ = self.macros.insert(&first[..name_length(first)]),
            ".amdhsa_kernel" => _ = self.declarations.kernels.insert(first),
            _ if HARMLESS.iter().any(|prefix| name.starts_with(prefix)) => {}
            _ => self.push(whole.into(), Body::Opaque(MAY_BE_CODE)),
        }
    }

    fn name_gpu(&mut self, target: &str) {
        let Some(id) = TargetId::after_triple(target) else {
            return;
        };
        let earlier = self.module.gpu.replace(id.processor.to_owned());
        if self.has_gpu_name && earlier != self.module.gpu {
            self.module.earlier_gpu = earlier;
        }
        self.has_gpu_name = true;
        self.module.modes = id.features;
    }

    fn enter_section(&mut self, name: &'a str, others: &str) {
        let flags = others.split(',').next().unwrap_or_default();
        let is_code = name.starts_with(".text") || name == ".hsatext" || flags.contains('x');
        let section = Section {
            name: if name == ".text" { "" } else { name },
            is_data: !is_code,
        };
        self.previous_section = std::mem::replace(&mut self.section, section);
    }

    fn descriptor_field(&mut self, kernel: &'a str, code: &str) {
        let (field, value) = code.split_at(name_length(code));
        let is_on = evaluate(value, &self.symbols).map(|value| value != 0);
        match (field, is_on) {
            (".amdhsa_tg_split", Some(true)) => {
                _ = self.declarations.split_kernels.insert(kernel);
            }
            (".amdhsa_wavefront_size32", Some(is_on)) => {
                self.declarations.wave_sizes.insert(kernel, !is_on);
                self.module.has_wave64 |= !is_on;
            }
            _ => {}
        }
    }

    fn is_padding(&self, value: &str) -> bool {
        evaluate(value, &self.symbols).is_some_and(|word| PADDING_WORDS.contains(&(word as u32)))
    }

    /// For a line that brings in or changes text, in whichever section it stands.
    fn unseen_text(&mut self, line: &'a str) {
        self.section.is_data = false;
        self.push(line.into(), Body::Opaque(NOT_EXPANDED));
        self.follows_unseen_text = true;
    }
}

/// After a blank, words such as `if` and `include` may as well start a comment in prose.
fn is_for_preprocessor(line: &str) -> bool {
    let Some(rest) = line.strip_prefix('#') else {
        return false;
    };
    let spaced = rest.trim_ascii_start();
    let (word, arguments) = spaced.split_at(name_length(spaced));
    match word {
        "include" => arguments.trim_ascii_start().starts_with(['"', '<']) || spaced == rest,
        "if" | "else" | "error" => spaced == rest,
        _ => PREPROCESSOR.contains(&word),
    }
}

pub(super) fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// The label that `code` starts with, and what follows its colon.
pub(super) fn split_label(code: &str) -> Option<(&str, &str)> {
    let (name, rest) = quoted(code).unwrap_or_else(|| code.split_at(name_length(code)));
    let rest = rest.trim_ascii_start().strip_prefix(':')?;
    (!name.is_empty()).then_some((name, rest))
}

/// The string that `text` starts with, its escapes left as they are, and what follows it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('"')?;
    let mut is_escaped = false;
    let end = inner.bytes().position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

/// `0000000000001600 <name>:`, as `llvm-objdump` prints a symbol.
fn listing_label(code: &str) -> Option<&str> {
    let (address, name) = code.strip_suffix(">:")?.split_once('<')?;
    address
        .trim_ascii()
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit())
        .then_some(name)
}

/// `9,0,6,"AMD","AMDGPU"`
fn numbered_processor(arguments: &str) -> Option<String> {
    let mut numbers = arguments
        .split(',')
        .map(|number| number.trim_ascii().parse::<u8>().ok());
    Some(format!(
        "gfx{}{}{:x}",
        numbers.next()??,
        numbers.next()??,
        numbers.next()??
    ))
}

/// `1 14 3 prologue_end`
fn location(arguments: &str) -> Option<Location> {
    let mut numbers = arguments
        .split_ascii_whitespace()
        .map(|number| number.parse().ok());
    let (file, line) = (numbers.next()??, numbers.next()??);
    (line > 0).then(|| Location {
        file,
        line,
        column: numbers.next().flatten().unwrap_or(0),
    })
}

/// `1 "folder" "name" md5 0x...`, where the folder is optional.
fn file(arguments: &str) -> Option<(u32, &str)> {
    let mut pieces = arguments.split('"');
    let number = pieces.next()?.trim_ascii().parse().ok()?;
    let first = pieces.next()?;
    let second = pieces
        .next()
        .filter(|gap| gap.trim_ascii().is_empty())
        .and(pieces.next());
    Some((number, second.unwrap_or(first)))
}
