//! Finds where each function of a file starts and ends.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::join::join_connected;
use super::{Body, Function, Statement};

/// What the directives say about the file's labels.
#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub functions: FxHashSet<&'a str>,
    pub globals: FxHashSet<&'a str>,
    pub kernels: FxHashSet<&'a str>,
    pub split_kernels: FxHashSet<&'a str>,
    /// Whether each kernel whose descriptor says so runs 64 lanes.
    pub wave_sizes: FxHashMap<&'a str, bool>,
    /// Those that LLVM's comments describe as no entry point.
    pub callees: FxHashSet<&'a str>,
    /// The labels of data.
    pub objects: FxHashSet<&'a str>,
    /// The lines at which the code goes on in another section, each with that section's number.
    pub section_changes: Vec<(u32, u32)>,
    /// The symbols of a disassembler's listing.
    pub listed: FxHashSet<&'a str>,
    /// The line of each `.size`.
    pub ends: FxHashMap<&'a str, u32>,
}

pub(super) fn split_into_functions<'a>(
    mut statements: Vec<Statement<'a>>,
    declared: &Declarations<'a>,
) -> Vec<Function<'a>> {
    // An assembler lays the parts of one section side by side, wherever they stand in the text.
    let is_interleaved = !declared
        .section_changes
        .is_sorted_by_key(|(_, section)| *section);
    if is_interleaved {
        statements.sort_by_cached_key(|statement| declared.section_at(statement.line));
    }
    let starts = function_starts(&statements, declared);
    let mut functions: Vec<Function> = Vec::new();
    let mut end = None;
    let mut is_in_data = false;
    for (statement, starts) in statements.into_iter().zip(starts) {
        match statement.body {
            Body::Label => is_in_data = declared.objects.contains(&*statement.text),
            Body::Opaque(_) if statement.is_data() => {}
            _ => is_in_data = false,
        }
        let section = declared.section_at(statement.line);
        let is_first = functions.last().is_none_or(|last| last.section != section);
        let is_outside = is_first || end.is_some_and(|end| statement.line > end);
        if is_in_data && is_outside {
            continue;
        }
        if starts || is_outside && is_code(&statement, is_first) {
            let name = match &statement.text {
                Cow::Borrowed(name) if starts => name,
                _ => "",
            };
            end = declared
                .ends
                .get(name)
                .copied()
                .filter(|end| *end > statement.line);
            functions.push(declared.function(name, statement.line, end.is_some()));
        } else if is_outside {
            continue;
        }
        let Some(function) = functions.last_mut() else {
            continue;
        };
        function.is_compiled |= is_label(&statement) && statement.text.starts_with(".Lfunc_end");
        function.statements.push(statement);
    }
    functions.retain(|function| {
        let is_data = |each: &Statement| is_label(each) || each.is_data();
        if declared.objects.contains(function.name) && function.statements.iter().all(is_data) {
            return false;
        }
        !function.statements.iter().all(is_label) || declared.functions.contains(function.name)
    });
    let mut functions = join_connected(functions);
    functions.sort_by_key(|function| function.line);
    functions
}

impl<'a> Declarations<'a> {
    fn function(&self, name: &'a str, line: u32, is_whole: bool) -> Function<'a> {
        Function {
            name,
            line,
            is_whole,
            is_kernel: self.kernels.contains(name),
            is_called: self.callees.contains(name),
            splits_workgroups: self.split_kernels.contains(name),
            is_wave64: self.wave_sizes.get(name).copied(),
            section: self.section_at(line),
            ..Function::default()
        }
    }

    fn section_at(&self, line: u32) -> u32 {
        let earlier = self
            .section_changes
            .partition_point(|(start, _)| *start <= line);
        self.section_changes[..earlier]
            .last()
            .map_or(0, |(_, section)| *section)
    }
}

impl Statement<'_> {
    /// A directive that lays down numbers or text.
    pub fn is_data(&self) -> bool {
        const DATA: [&str; 12] = [
            ".byte", ".short", ".long", ".quad", ".int", ".word", ".float", ".fill", ".zero",
            ".space", ".ascii", ".asciz",
        ];
        matches!(self.body, Body::Opaque(_)) && DATA.contains(&self.mnemonic())
    }
}

fn is_label(statement: &Statement) -> bool {
    matches!(statement.body, Body::Label)
}

/// Whether a statement between functions is more than padding. `is_first` is about its section.
fn is_code(statement: &Statement, is_first: bool) -> bool {
    match statement.body {
        Body::Instruction(_) => !statement.is(&["s_code_end", "s_nop"]),
        Body::Opaque(_) => !matches!(statement.mnemonic(), ".zero" | ".space"),
        // An excerpt may start with the label of its loop.
        Body::Label => is_first,
        Body::InlineStart | Body::InlineEnd | Body::Epilog => false,
    }
}

/// A label starts a function if a directive says so, or if control cannot reach it from the code before.
fn function_starts(statements: &[Statement], declared: &Declarations) -> Vec<bool> {
    let mut mentioned = None;
    let mut is_reached = false;
    let starts = |statement: &Statement| {
        let name = &*statement.text;
        let starts = match statement.body {
            Body::Label if declared.functions.contains(name) || declared.kernels.contains(name) => {
                true
            }
            Body::Label if name.starts_with(".L") || name.ends_with("$local") => false,
            Body::Label
                if is_reached
                    && !declared.globals.contains(name)
                    && !declared.listed.contains(name) =>
            {
                false
            }
            Body::Label if name.starts_with(|c: char| c.is_ascii_digit()) => false,
            Body::Label => !mentioned
                .get_or_insert_with(|| jump_targets(statements))
                .contains(name),
            // Padding leads nowhere.
            Body::Instruction(_) if !is_reached && statement.is(&["s_nop"]) => false,
            Body::Instruction(_) => {
                is_reached = !statement.ends_flow();
                false
            }
            _ => false,
        };
        is_reached |= starts;
        starts
    };
    statements.iter().map(starts).collect()
}

/// The labels that instructions name, other than as the target of a call or a relocation.
fn jump_targets<'s>(statements: &'s [Statement]) -> FxHashSet<&'s str> {
    let jumps = statements
        .iter()
        .filter(|each| !each.text.contains('@') && !each.is_call());
    jumps
        .flat_map(|jump| {
            jump.operands()
                .iter()
                .flat_map(|operand| jump.symbols_in(operand))
        })
        .collect()
}
