//! Snapshots from an external `llc`. Each is a compile of its own from the original input, since
//! handing MIR back to LLVM is lossy.

mod invocation;
mod process;

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use invocation::Invocation;
use invocation::{documents, read_function};

use super::{Compiled, Error, Flags, Language, Observer, Source, Stage, Trace};
use crate::ir::SelectionInput;
use crate::syntax::mir::{Operand, Snapshot, TextKind};

pub(super) fn compile(
    llc: &Path,
    source: &Source,
    flags: &Flags,
    observer: &mut dyn Observer,
) -> Result<Compiled, Error> {
    let invocation = Invocation::new(llc, source, flags)?;
    let last_stage = observer.last_stage();
    for late in [false, true] {
        let wanted = observer.stages(None);
        let in_half =
            |stage: &Stage| stage.is_late() == late && last_stage.is_none_or(|last| *stage <= last);
        let mut traces = Traces::default();
        for stage in Stage::ALL
            .into_iter()
            .filter(in_half)
            .filter(|stage| wanted.contains(*stage))
        {
            let Some(stop) = invocation.stop_at(stage) else {
                continue;
            };
            if stage == Stage::BeforeWaitcnt
                && flags.only_passes.is_empty()
                && invocation.llvm_major < 24
                && wanted.contains(Stage::AfterMemoryModel)
            {
                traces.repeat(Stage::AfterMemoryModel, stage);
                continue;
            }
            let tolerance = last_stage.map(|_| "-global-isel-abort=0".to_owned());
            let text = invocation.run(std::iter::once(stop).chain(tolerance))?;
            let module = documents(&text)?;
            let mut reader = invocation.reader(module.ir.as_deref().unwrap_or(""));
            let mut snapshots = Vec::new();
            for function in module.functions {
                snapshots.push(
                    read_function(&mut reader, &text, function)?
                        .map_err(crate::llvm::Unreadable::into_error)?,
                );
            }
            let ir = module
                .ir
                .clone()
                .filter(|_| stage == Stage::BeforeFinalize && wanted.has_selection_input());
            traces.add(
                stage,
                snapshots,
                ir.as_deref().filter(|_| source.language != Language::Mir),
            );
        }
        for trace in traces.in_order {
            if let Some(snapshot) = trace.any().filter(|_| late) {
                report_unknown_intrinsics(&trace.name, snapshot, observer);
            }
            observer.observe(trace);
        }
    }
    let reaches_assembly = flags.only_passes.is_empty() && last_stage.is_none();
    Ok(Compiled {
        assembly: reaches_assembly.then(|| invocation.run([])).transpose()?,
    })
}

/// The compiler turns an intrinsic that it does not know into an ordinary call.
fn report_unknown_intrinsics(caller: &str, snapshot: &Snapshot, observer: &mut dyn Observer) {
    for operand in snapshot
        .function
        .instrs()
        .flat_map(|instr| instr.operands.iter())
    {
        if let Operand::Text(TextKind::Global, text) = operand
            && let Some(callee) = text.split(' ').find_map(|word| word.strip_prefix('@'))
            && is_unknown_intrinsic(callee)
        {
            observer.unknown_intrinsic(caller, callee);
        }
    }
}

/// Whether a symbol that compiled code refers to is an intrinsic, and not one of the back end's own variables.
pub fn is_unknown_intrinsic(symbol: &str) -> bool {
    let is_variable = [".lds", ".dynlds", ".table"]
        .iter()
        .any(|own| symbol.contains(own));
    symbol.starts_with("llvm.") && (!is_variable || symbol.contains(".load."))
}

impl Invocation<'_> {
    /// The argument that makes `llc` print MIR at `stage`, if this compile passes through it.
    fn stop_at(&self, stage: Stage) -> Option<String> {
        let passes = &self.flags.only_passes;
        if !passes.is_empty() {
            let count = passes.iter().position(|pass| pass == stage.pass())?
                + usize::from(stage.is_after());
            return Some(format!(
                "-run-pass={}",
                if count == 0 {
                    "none".to_owned()
                } else {
                    passes[..count].join(",")
                }
            ));
        }
        let options = self.flags.backend_options(0);
        let start = options
            .value("start-before")
            .or(options.value("start-after"));
        let first = start.map(|pass| {
            Stage::ALL
                .into_iter()
                .find(|stage| stage.pass() == pass)
                .unwrap_or(Stage::BeforeMemoryModel)
        });
        let is_reached = first.is_none_or(|first| first <= stage)
            && (self.flags.global_isel || stage >= Stage::BeforeFinalize);
        is_reached.then(|| {
            format!(
                "-stop-{}={}",
                if stage.is_after() { "after" } else { "before" },
                stage.pass()
            )
        })
    }
}

#[derive(Default)]
struct Traces {
    in_order: Vec<Trace>,
    positions: FxHashMap<String, usize>,
}

impl Traces {
    fn add(&mut self, stage: Stage, snapshots: Vec<Snapshot>, selection_ir: Option<&str>) {
        let mut inputs = selection_ir
            .map(SelectionInput::of_text)
            .unwrap_or_default();
        for (index, snapshot) in snapshots.into_iter().enumerate() {
            let own_name = &snapshot.function.name;
            let name = if own_name.is_empty() {
                index.to_string()
            } else {
                own_name.clone()
            };
            let position = *self.positions.entry(name).or_insert_with_key(|name| {
                self.in_order.push(Trace::new(name));
                self.in_order.len() - 1
            });
            let trace = &mut self.in_order[position];
            if let Some(input) = inputs.remove(&trace.name) {
                trace.selection_input = Some(input);
            }
            trace.set(stage, Rc::new(snapshot));
        }
    }

    fn repeat(&mut self, earlier: Stage, stage: Stage) {
        for trace in &mut self.in_order {
            trace
                .at(earlier)
                .cloned()
                .into_iter()
                .for_each(|same| trace.set(stage, same));
        }
    }
}
