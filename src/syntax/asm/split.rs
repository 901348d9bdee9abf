//! Finds where each function of a file starts and ends.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Function, Statement};

/// What the directives say about the file's labels.
#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub functions: FxHashSet<&'a str>,
    pub globals: FxHashSet<&'a str>,
    pub kernels: FxHashSet<&'a str>,
    pub split_kernels: FxHashSet<&'a str>,
    /// The symbols of a disassembler's listing.
    pub listed: FxHashSet<&'a str>,
    /// The line of each `.size`.
    pub ends: FxHashMap<&'a str, u32>,
}

pub(super) fn split_into_functions<'a>(
    statements: Vec<Statement<'a>>,
    declared: &Declarations<'a>,
) -> Vec<Function<'a>> {
    let starts = function_starts(&statements, declared);
    let mut functions: Vec<Function> = Vec::new();
    let mut end = None;
    for (statement, starts) in statements.into_iter().zip(starts) {
        let is_outside = functions.is_empty() || end.is_some_and(|end| statement.line > end);
        // Between functions there is only padding and data.
        let is_stray_code = is_outside && is_code(&statement, functions.is_empty());
        if starts || is_stray_code {
            let name = if let (true, Cow::Borrowed(name)) = (starts, &statement.text) {
                *name
            } else {
                ""
            };
            end = declared
                .ends
                .get(name)
                .copied()
                .filter(|end| *end > statement.line);
            functions.push(Function {
                name,
                line: statement.line,
                statements: Vec::new(),
                is_kernel: declared.kernels.contains(name),
                splits_workgroups: declared.split_kernels.contains(name),
                is_whole: end.is_some(),
            });
        } else if is_outside {
            continue;
        }
        functions
            .last_mut()
            .into_iter()
            .zip([statement])
            .for_each(|(last, next)| last.statements.push(next));
    }
    functions.retain(|function| {
        let has_code = function
            .statements
            .iter()
            .any(|statement| !matches!(statement.body, Body::Label));
        has_code || declared.functions.contains(function.name)
    });
    functions
}

fn is_code(statement: &Statement, is_first: bool) -> bool {
    match statement.body {
        Body::Instruction(_) => !matches!(statement.mnemonic(), "s_code_end" | "s_nop"),
        Body::Opaque(_) => !statement.text.starts_with('.'),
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
            Body::Instruction(_) => {
                is_reached = !ends_flow(statement.mnemonic());
                false
            }
            _ => false,
        };
        is_reached |= starts;
        starts
    };
    statements.iter().map(starts).collect()
}

fn ends_flow(mnemonic: &str) -> bool {
    let starts_with = |end: &&str| {
        mnemonic
            .get(..end.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(end))
    };
    ["s_endpgm", "s_branch", "s_setpc", "s_set_pc", "s_code_end"]
        .iter()
        .any(starts_with)
}

/// The labels that instructions name, other than as the target of a call or a relocation.
fn jump_targets<'s>(statements: &'s [Statement]) -> FxHashSet<&'s str> {
    let jumps = statements
        .iter()
        .filter(|each| !each.text.contains('@') && !each.text.starts_with("s_call"));
    jumps
        .flat_map(|jump| {
            jump.operands()
                .iter()
                .flat_map(|operand| jump.symbols_in(operand))
        })
        .collect()
}
