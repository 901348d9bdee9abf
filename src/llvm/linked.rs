//! One compile by the linked LLVM, which yields every snapshot and the assembly.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, FunctionValue};
use rustc_hash::FxHashMap;

use super::ffi::{Str, TapSpec, TargetSpec};
use super::ir_api::enclosing_function;
use super::live::{LiveFunction, SnapshotReader};
use super::session::{Session, set_options};
use super::spelling::Target;
use super::{
    Compiled, Error, Flags, Language, Observer, Source, Stage, Stages, Trace, retarget, tables,
};
use crate::ir::SelectionInput;
use crate::syntax::ir;
use crate::syntax::ir::text::{CPU, FEATURES};

pub(super) fn compile(
    source: &Source,
    flags: &Flags,
    observer: &mut dyn Observer,
) -> Result<Compiled, Error> {
    set_options(&flags.arguments)?;
    let context = Context::create();
    let session = Session::new(&context);
    let (module, Target { triple, cpu, .. }) = load(&session, source, flags, observer)?;
    if flags.overrides_functions {
        retarget::retarget_module(&module, &cpu);
    }
    for function in module
        .get_functions()
        .filter(|function| function.count_basic_blocks() > 0)
    {
        let own = |key| retarget::attribute(function, key).unwrap_or_default();
        tables::require_known(&own(CPU), &own(FEATURES))?;
    }
    report_unknown_intrinsics(&module, observer);
    let is_wanted = source.language == Language::Bitcode && observer.wants_ir_text();
    let disassembled = is_wanted.then(|| module.print_to_string().to_string_lossy().into_owned());
    observer.prepare(&module);

    let (last_stage, edited) = (observer.last_stage(), observer.edited_stages());
    let tap = |stage: Stage| TapSpec {
        pass: Str::new(stage.pass()),
        after: stage.is_after(),
        edits: edited.contains(stage),
        replaces: edited.contains(stage) && stage.is_late(),
        last: last_stage == Some(stage),
    };
    let reader = SnapshotReader::new(
        &context,
        &module,
        source.language,
        &triple,
        flags.backend_options(super::MAJOR),
    );
    let mut recorder = Recorder::new(reader, &module, source, flags, observer);
    let mut on_tap = |tap: usize, live| recorder.on_tap(Stage::ALL[tap], LiveFunction(live));
    let assembly = session.run(
        &module,
        &flags.only_passes.join(","),
        &Stage::ALL.map(tap),
        &mut on_tap,
    )?;
    recorder.finish()?;
    let reaches_assembly = flags.only_passes.is_empty() && last_stage.is_none();
    Ok(Compiled {
        assembly: reaches_assembly.then_some(assembly),
        triple: triple.clone(),
        cpu,
        llvm_major: super::MAJOR,
        disassembled,
    })
}

/// The reader of MIR needs the target first, whereas IR is loaded to learn its target.
fn load<'c>(
    session: &Session<'c>,
    source: &'c Source,
    flags: &Flags,
    observer: &dyn Observer,
) -> Result<(Module<'c>, Target), Error> {
    let set_target = |target: &Target| {
        let features = flags.features.join(",");
        tables::require_known(&target.cpu, &features)?;
        session.set_target(&TargetSpec {
            triple: Str::new(&target.triple),
            cpu: Str::new(&target.cpu),
            features: Str::new(&features),
            opt_level: flags.opt_level(),
            global_isel: flags.global_isel,
            names_selector: flags.names_selector,
            tolerant: observer.last_stage().is_some(),
            verbose_asm: observer.wants_comments(),
        })
    };
    if source.language == Language::Mir {
        let text = source.text();
        let target = Target::resolve(flags, ir::text::triple(&text), ir::text::gpus(&text).next())?;
        set_target(&target)?;
        return Ok((session.load(source)?, target));
    }
    let module = session.load(source)?;
    let own_cpu = module
        .get_functions()
        .find_map(|function| retarget::attribute(function, CPU));
    let target = Target::resolve(
        flags,
        module.get_triple().as_str().to_str().ok(),
        own_cpu.as_deref(),
    )?;
    set_target(&target)?;
    Ok((module, target))
}

fn report_unknown_intrinsics(module: &Module, observer: &mut dyn Observer) {
    for callee in module
        .get_functions()
        .filter(|function| function.get_intrinsic_id() == 0)
    {
        let name = callee.get_name().to_string_lossy();
        if !name.starts_with("llvm.") {
            continue;
        }
        let first_use = callee.as_global_value().get_first_use();
        for call in std::iter::successors(first_use, |used| used.get_next_use()) {
            if let Some(caller) = enclosing_function(call.get_user()) {
                observer.unknown_intrinsic(&caller.get_name().to_string_lossy(), &name);
            }
        }
    }
}

/// Gathers each function's snapshots as its taps fire, and hands them on as soon as they are whole.
struct Recorder<'a> {
    reader: SnapshotReader<'a>,
    observer: &'a mut dyn Observer,
    /// MIR comes with stubs in place of IR, which say nothing of what a function needs.
    has_real_ir: bool,
    /// In the whole pipeline, wait insertion directly follows the memory legalizer.
    late_passes_adjoin: bool,
    numbers_of_unnamed: FxHashMap<FunctionValue<'a>, usize>,
    open: Vec<(FunctionValue<'a>, Stages, Trace)>,
    problem: Option<Error>,
}

impl<'a> Recorder<'a> {
    fn new(
        reader: SnapshotReader<'a>,
        module: &Module<'a>,
        source: &Source,
        flags: &Flags,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let first_number = module
            .get_globals()
            .filter(|global| global.get_name().is_empty())
            .count();
        let unnamed = module
            .get_functions()
            .filter(|function| function.get_name().is_empty());
        Recorder {
            reader,
            observer,
            has_real_ir: source.language != Language::Mir,
            late_passes_adjoin: flags.only_passes.is_empty(),
            numbers_of_unnamed: unnamed.zip(first_number..).collect(),
            open: Vec::new(),
            problem: None,
        }
    }

    fn on_tap(&mut self, stage: Stage, live: LiveFunction) {
        if self.problem.is_none() {
            self.problem = self.record(stage, live).err();
        }
        // LLVM cannot go on with a pass missing.
        if let Some(problem) = &self.problem
            && self.observer.edited_stages() != Stages::NONE
        {
            eprintln!("{problem}");
            super::isolate::exit_at_once(1);
        }
    }

    fn record(&mut self, stage: Stage, live: LiveFunction) -> Result<(), Error> {
        if self.observer.edited_stages().contains(stage) {
            let input = self.reader.read(live, stage)?;
            if let Some(output) = self.observer.edit(stage, &input)? {
                live.edit(&input.function, &output)?;
            }
            return Ok(());
        }
        let function = live.ir();
        let position = self
            .open
            .iter()
            .rposition(|(open, ..)| *open == function)
            .unwrap_or_else(|| {
                let number = self.numbers_of_unnamed.get(&function).map(usize::to_string);
                let name =
                    number.unwrap_or_else(|| function.get_name().to_string_lossy().into_owned());
                self.open.push((
                    function,
                    self.observer.stages(self.has_real_ir.then_some(function)),
                    Trace::new(&name),
                ));
                self.open.len() - 1
            });
        let (_, wanted, trace) = &mut self.open[position];
        if stage == Stage::BeforeFinalize && wanted.has_selection_input() && self.has_real_ir {
            trace.selection_input = Some(SelectionInput::of_live(function));
        }
        if wanted.contains(stage) {
            let snapshot = match trace.at(Stage::AfterMemoryModel) {
                Some(same) if stage == Stage::BeforeWaitcnt && self.late_passes_adjoin => {
                    same.clone()
                }
                _ => self.reader.read(live, stage)?,
            };
            trace.set(stage, snapshot);
        }
        if stage == Stage::AfterFinalize {
            let early = std::mem::replace(trace, Trace::new(&trace.name.clone()));
            self.observer.observe(early);
        } else if stage == Stage::AfterWaitcnt {
            self.observer.observe(self.open.remove(position).2);
        }
        Ok(())
    }

    fn finish(self) -> Result<(), Error> {
        if let Some(problem) = self.problem {
            return Err(problem);
        }
        for (.., trace) in self.open {
            self.observer.observe(trace);
        }
        Ok(())
    }
}
