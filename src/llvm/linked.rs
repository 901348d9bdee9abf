//! One compile by the linked LLVM, which yields every snapshot and the assembly.

use std::ffi::CString;
use std::sync::OnceLock;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{AnyValueEnum, BasicValue, FunctionValue};
use rustc_hash::FxHashMap;

use super::ffi::{self, Str, TapSpec, TargetSpec};
use super::live::{Camera, LiveFunction};
use super::retarget::{self, CPU, FEATURES};
use super::session::Session;
use super::spelling::Target;
use super::{Compiled, Error, Flags, Language, Observer, Source, Stage, Stages, Trace, tables};
use crate::ir::SelectionInput;
use crate::syntax::mir::IrText;

pub(super) fn compile(
    source: &Source,
    flags: &Flags,
    observer: &mut dyn Observer,
) -> Result<Compiled, Error> {
    set_options(&flags.arguments)?;
    let context = Context::create();
    let session = Session::new(&context);
    let set_target = |Target { triple, cpu, .. }| {
        let features = flags.features.join(",");
        tables::require_known(&cpu, &features)?;
        session.set_target(&TargetSpec {
            triple: Str::new(&triple),
            cpu: Str::new(&cpu),
            features: Str::new(&features),
            opt_level: flags.opt_level(),
            global_isel: flags.global_isel,
            names_selector: flags.names_selector,
            tolerant: observer.last_stage().is_some(),
            verbose_asm: observer.wants_comments(),
        })?;
        Ok((triple, cpu))
    };
    let (module, (triple, cpu)) = if source.language == Language::Mir {
        let text = source.text();
        let target =
            set_target(flags.resolve(IrText::new(&text).triple, retarget::cpu_in_text(&text))?)?;
        (session.load(source)?, target)
    } else {
        let module = session.load(source)?;
        let own_cpu = module
            .get_functions()
            .find_map(|function| retarget::attribute(function, CPU));
        let target = flags.resolve(
            module.get_triple().as_str().to_str().ok(),
            own_cpu.as_deref(),
        )?;
        (module, set_target(target)?)
    };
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
    observer.prepare(&module);

    let (last_stage, edited) = (observer.last_stage(), observer.edited_stages());
    let tap = |stage: Stage| TapSpec {
        pass: Str::new(stage.pass()),
        after: stage.is_after(),
        edits: edited.contains(stage),
        replaces: edited.contains(stage) && stage.is_late(),
        last: last_stage == Some(stage),
    };
    let camera = Camera::new(
        &context,
        &module,
        source.language,
        &triple,
        flags.backend_options(super::MAJOR),
    );
    let mut recorder = Recorder::new(camera, &module, source, flags, observer);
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
    })
}

/// LLVM reads some options only once, so a process keeps its first set.
fn set_options(arguments: &[String]) -> Result<(), Error> {
    static CURRENT: OnceLock<(Vec<String>, Result<(), String>)> = OnceLock::new();
    let (current, result) = CURRENT.get_or_init(|| {
        super::initialize();
        let words = std::iter::once("llc").chain(arguments.iter().map(String::as_str));
        let words: Vec<_> = words.filter_map(|word| CString::new(word).ok()).collect();
        let pointers: Vec<_> = words.leak().iter().map(|word| word.as_ptr()).collect();
        let mut accepted = false;
        // SAFETY: the strings are never freed, as LLVM may keep them.
        let errors = ffi::collect(|out| {
            accepted =
                unsafe { ffi::wavediff_set_options(pointers.as_ptr(), pointers.len() as i32, out) }
        });
        let first_error = errors.lines().next().map(|line| {
            line.trim_start_matches("llc: ")
                .split("  Try:")
                .next()
                .unwrap_or(line)
        });
        let problem = first_error.map_or_else(
            || format!("LLVM rejects the options {}", arguments.join(" ")),
            str::to_owned,
        );
        (
            arguments.to_vec(),
            if accepted { Ok(()) } else { Err(problem) },
        )
    });
    assert_eq!(
        current, arguments,
        "one process cannot serve two sets of LLVM options"
    );
    result.clone().map_err(Error::Rejected)
}

fn report_unknown_intrinsics(module: &Module, observer: &mut dyn Observer) {
    for callee in module
        .get_functions()
        .filter(|function| function.get_intrinsic_id() == 0)
    {
        let name = callee.get_name().to_string_lossy();
        let first_use = callee
            .as_global_value()
            .get_first_use()
            .filter(|_| name.starts_with("llvm."));
        for user in std::iter::successors(first_use, |used| used.get_next_use()) {
            let caller = calling_function(user.get_user());
            caller.inspect(|caller| {
                observer.unknown_intrinsic(&caller.get_name().to_string_lossy(), &name)
            });
        }
    }
}

fn calling_function(user: AnyValueEnum) -> Option<FunctionValue> {
    use inkwell::values::AsValueRef;
    // SAFETY: the value is live, and is wrapped as an instruction only once LLVM says it is one.
    let call = unsafe {
        let instruction = llvm_sys::core::LLVMIsAInstruction(user.as_value_ref());
        (!instruction.is_null()).then(|| inkwell::values::InstructionValue::new(instruction))
    };
    call?.get_parent()?.get_parent()
}

/// Gathers each function's snapshots as its taps fire, and hands them on as soon as they are whole.
struct Recorder<'a> {
    camera: Camera<'a>,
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
        camera: Camera<'a>,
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
            camera,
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
        if let Some(problem) = self
            .problem
            .as_ref()
            .filter(|_| self.observer.edited_stages() != Stages::NONE)
        {
            eprintln!("{problem}");
            super::isolate::exit_at_once(1);
        }
    }

    fn record(&mut self, stage: Stage, live: LiveFunction) -> Result<(), Error> {
        if self.observer.edited_stages().contains(stage) {
            let input = self.camera.take(live, stage)?;
            let output = self.observer.edit(stage, &input)?;
            return output.map_or(Ok(()), |output| live.edit(&input.function, &output));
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
            let same = trace
                .at(Stage::AfterMemoryModel)
                .filter(|_| stage == Stage::BeforeWaitcnt && self.late_passes_adjoin);
            let snapshot = same
                .cloned()
                .map_or_else(|| self.camera.take(live, stage), Ok)?;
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
        self.problem.map_or(Ok(()), Err)?;
        self.open
            .into_iter()
            .for_each(|(.., trace)| self.observer.observe(trace));
        Ok(())
    }
}
