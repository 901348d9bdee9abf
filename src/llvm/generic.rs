//! Generic MIR for functions that SelectionDAG compiles.
//!
//! SelectionDAG shows nothing before selection, so the input is compiled a second time, through
//! GlobalISel and only as far as its legalizer. That happens in a fork: GlobalISel is the less
//! finished selector, and its death must not end a job that never asked for it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{CallSiteValue, FunctionValue, InstructionValue};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ir_api::delete_if_unused;
use super::isolate::output_of_fork;
use super::session::Session;
use super::{Compilation, Compiler, Flags, Language, Observer, Source, Stage, Stages, Trace};
use crate::syntax::ir;
use crate::syntax::mir::{Function, parse_function};

/// Picks functions by their IR.
pub type Filter = fn(FunctionValue) -> bool;

/// The wanted functions by name, before the legalizer. One that GlobalISel fails on is missing.
/// `may_come_to` must hold for each function that IR passes could turn into a wanted one.
pub fn translate(
    compilation: Compilation,
    is_wanted: Filter,
    may_come_to: Filter,
) -> FxHashMap<String, Function> {
    let text = text_of(compilation);
    let reworded = ir::text::for_global_isel(&text)
        .map(|text| Source::new(&compilation.source.name, Language::Ir, text.into_bytes()));
    let flags = Flags {
        global_isel: true,
        ..compilation.flags.clone()
    };
    let source = reworded.as_ref().unwrap_or(compilation.source);
    let compilation = Compilation {
        source,
        flags: &flags,
        ..compilation
    };
    let printed = output_of_fork(|out| {
        let mut printer = Printer {
            out,
            is_wanted,
            may_come_to,
        };
        // A failure only leaves functions out, which the caller reports.
        let _ = compilation.run(&mut printer);
    });
    let printed = printed.unwrap_or_default();
    let original = text.contains("bfloat").then(|| ir::Module::new(&text));
    let read = |line: &str| {
        let Translated { name, mir } = serde_json::from_str(line).ok()?;
        let mut function = parse_function(&mir).ok()?;
        if let Some(definition) = original.as_ref().and_then(|ir| ir.definition(&name)) {
            restore_bfloat_sums(&mut function, definition)?;
        }
        Some((name, function))
    };
    printed.lines().filter_map(read).collect()
}

/// A packed atomic add is the one memory access for which `bfloat` differs from the `half` that
/// stood in for it. `None` if the function has both kinds, which cannot be told apart.
fn restore_bfloat_sums(function: &mut Function, definition: &str) -> Option<()> {
    if !ir::text::has_packed_atomic_add(definition, "bfloat") {
        return Some(());
    }
    if ir::text::has_packed_atomic_add(definition, "half") {
        return None;
    }
    let instrs = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instrs);
    for operand in instrs.flat_map(|instr| std::sync::Arc::make_mut(&mut instr.memory)) {
        if operand.loads()
            && operand.stores()
            && matches!(operand.ty, Some("<2 x s16>" | "<2 x f16>"))
        {
            operand.ty = Some("<2 x bf16>");
        }
    }
    Some(())
}

/// Empty for bitcode that another compiler is to read, as ours would print its own dialect.
fn text_of(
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

/// One line of what the fork writes.
#[derive(Serialize, Deserialize)]
struct Translated {
    name: String,
    mir: String,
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
            let translated = Translated {
                name: trace.name.clone(),
                mir: snapshot.function.to_string(),
            };
            let line = serde_json::to_string(&translated).expect("strings can be serialised");
            // A function that is not written is missing, which the reader reports.
            let _ = writeln!(self.out, "{line}");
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
                || (self.may_come_to)(function)
                || calls_a_definition(function);
            if !is_needed {
                delete_if_unused(function);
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
