//! Generic MIR for functions that SelectionDAG compiles.
//!
//! SelectionDAG shows nothing before selection, so the input is compiled a second time, through
//! GlobalISel and only as far as its legalizer. That happens in a fork: GlobalISel is the less
//! finished selector, and its death must not end a job that never asked for it.

mod reword;

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, Write};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{CallSiteValue, FunctionValue, InstructionValue};
use rustc_hash::FxHashMap;

use super::isolate::{memory_file, run_in_fork};
use super::session::Session;
use super::{Compilation, Compiler, Flags, Language, Observer, Source, Stage, Stages, Trace};
use crate::syntax::mir::{Function, IrText, parse_function};

/// Picks functions by their IR.
pub type Filter = fn(FunctionValue) -> bool;

/// The wanted functions by name, before the legalizer. One that GlobalISel fails on is missing.
/// `may_come_to` must hold for each function that IR passes could turn into a wanted one.
pub fn translate(
    compilation: Compilation,
    is_wanted: Filter,
    may_come_to: Filter,
) -> FxHashMap<String, Function> {
    let text = ir_text(compilation);
    let reworded = reword::for_global_isel(&text)
        .map(|text| Source::new(&compilation.source.name, Language::Ir, text.into_bytes()));
    let flags = Flags {
        global_isel: true,
        ..compilation.flags.clone()
    };
    let source = reworded.as_ref().unwrap_or(compilation.source);
    let printed = print_in_fork(
        Compilation {
            source,
            flags: &flags,
            ..compilation
        },
        is_wanted,
        may_come_to,
    );
    let printed = printed.unwrap_or_default();
    let original = text.contains("bfloat").then(|| IrText::new(&text));
    let read = |record: &str| {
        let (name, mir) = record.split_once(NAME_END)?;
        let mut function = parse_function(mir).ok()?;
        if let Some(definition) = original.as_ref().and_then(|ir| ir.definition(name)) {
            reword::restore_bfloat_sums(&mut function, definition)?;
        }
        Some((name.to_owned(), function))
    };
    printed
        .split_terminator(RECORD_END)
        .filter_map(read)
        .collect()
}

/// Empty for bitcode that another compiler is to read, as ours would print its own dialect.
fn ir_text(
    Compilation {
        compiler, source, ..
    }: Compilation<'_>,
) -> Cow<'_, str> {
    if source.language != Language::Bitcode || *compiler != Compiler::Linked {
        return source.text();
    }
    let context = Context::create();
    let session = Session::new(&context);
    session
        .load(source)
        .map(|module| module.print_to_string().to_string())
        .unwrap_or_default()
        .into()
}

const NAME_END: char = '\u{1}';
const RECORD_END: char = '\0';

fn print_in_fork(
    compilation: Compilation,
    is_wanted: Filter,
    may_come_to: Filter,
) -> std::io::Result<String> {
    let mut file = memory_file()?;
    run_in_fork(|| {
        i32::from(
            compilation
                .run(&mut Printer {
                    out: &file,
                    is_wanted,
                    may_come_to,
                })
                .is_err(),
        )
    })?;
    let mut printed = String::new();
    file.rewind()?;
    file.read_to_string(&mut printed)?;
    Ok(printed)
}

/// Writes each function as soon as it is translated, so that a crash loses only those after it.
struct Printer<'a> {
    out: &'a File,
    is_wanted: Filter,
    may_come_to: Filter,
}

impl Observer for Printer<'_> {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        if function.is_none_or(self.is_wanted) {
            Stages::of(&[Stage::BeforeLegalizer])
        } else {
            Stages::NONE
        }
    }

    fn observe(&mut self, trace: Trace) {
        let translated = trace
            .at(Stage::BeforeLegalizer)
            .filter(|snapshot| !gave_up(&snapshot.function));
        if let Some(snapshot) = translated {
            // A function that is not written is missing, which the reader reports.
            let _ = self.out.write_all(
                format!("{}{NAME_END}{}{RECORD_END}", trace.name, snapshot.function).as_bytes(),
            );
        }
    }

    /// Leaves out the functions that are of no use and that nothing refers to.
    fn prepare(&mut self, module: &Module) {
        let calls_a_definition = |function| {
            instructions(function)
                .filter_map(callee)
                .any(|callee| callee.count_basic_blocks() > 0)
        };
        let functions: Vec<_> = module
            .get_functions()
            .filter(|function| function.count_basic_blocks() > 0)
            .collect();
        for function in functions {
            let is_needed = function.get_name().is_empty()
                || inkwell::values::BasicValue::get_first_use(&function.as_global_value())
                    .is_some()
                || (self.may_come_to)(function)
                || calls_a_definition(function);
            if !is_needed {
                // SAFETY: nothing refers to the function, and its handle is not used again.
                unsafe { function.delete() };
            }
        }
    }

    fn last_stage(&self) -> Option<Stage> {
        Some(Stage::BeforeLegalizer)
    }
}

/// Whether GlobalISel failed on the function, and left a part of it.
pub fn gave_up(function: &Function) -> bool {
    function.property("failedISel") == Some("true")
}

pub fn instructions(function: FunctionValue<'_>) -> impl Iterator<Item = InstructionValue<'_>> {
    function
        .get_basic_block_iter()
        .flat_map(|block| block.get_instructions())
}

pub fn callee(instruction: InstructionValue<'_>) -> Option<FunctionValue<'_>> {
    CallSiteValue::try_from(instruction)
        .ok()?
        .get_called_fn_value()
}
