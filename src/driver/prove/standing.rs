//! Checks code as it stands: assembly, code objects, and MIR that is not to be compiled.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::sharing::File;
use super::verdicts::{Verdict, record_notes};
use crate::checks::site::{Maker, Place};
use crate::checks::spacing::Callees;
use crate::checks::waits::{EXPERT_MODE, Program};
use crate::code::{Function, Gap, Outline};
use crate::driver::assembly::with_module;
use crate::driver::disassembly::each_group;
use crate::driver::parts::{Content, each_part};
use crate::driver::{InputKind, Job, Outcome, Settings};
use crate::gpu::{Gpu, Subtarget};
use crate::llvm::{self, Error, Flags, LineTable, Source, Unreadable};
use crate::syntax::asm::{self, Kernels, MachineCode};
use crate::syntax::mir::Snapshot;

const TRIPLE: &str = "amdgcn-amd-amdhsa";
/// The name under which code before any label is reported.
const NAMELESS: &str = "<no label>";

/// Whether `verify` and `explain` read this input without compiling it.
pub fn takes_as_it_stands(job: &Job, kind: InputKind) -> bool {
    // A finding's replay command names the passes of the RUN line that it came from.
    let names_passes = !job.flags.only_passes.is_empty()
        || job
            .flags
            .arguments
            .iter()
            .any(|argument| argument.contains("-start-"));
    match kind {
        InputKind::Assembly | InputKind::Binary => true,
        InputKind::Mir => job.run_line.is_none() && !names_passes,
        InputKind::Ir | InputKind::Bitcode | InputKind::Source => false,
    }
}

/// A `Binary` here is one code object.
pub fn run_uncompiled(
    job: &Job,
    settings: &Settings,
    kind: InputKind,
    bytes: &[u8],
    publish: &mut dyn FnMut(Outcome),
) -> Result<(), Error> {
    let mut notes = Vec::new();
    let forms = job.build.earlier_forms.iter();
    let earlier: Vec<_> = forms
        .map(|form| Earlier::read(form, job, settings))
        .collect();
    // Each verdict goes out at once, so that a crash or a timeout costs only the functions to come.
    let mut visit = |gpu: Option<&'static Gpu>,
                     place: Place,
                     program: Result<Program, Gap>,
                     beside: Option<(&Callees, &File)>| {
        let mut outcome = Outcome::default();
        let code = program.as_ref().ok().map(|it| it.code);
        if earlier.iter().any(|form| form.holds(place.name, code)) {
            outcome.repeated += 1;
            return publish(outcome);
        }
        outcome.count_function(place.name);
        outcome.without_ir += 1;
        let mut verdict = Verdict::of(place, program, beside, settings);
        if let Some(gpu) = gpu {
            verdict = verdict.on(gpu);
        }
        notes.extend(verdict.record(&mut outcome));
        outcome.label_findings(job, settings);
        publish(outcome);
    };
    let result = Reader::read(job, settings, kind, bytes, &mut visit);
    let mut outcome = Outcome::default();
    record_notes(notes, &mut outcome);
    outcome.label_findings(job, settings);
    publish(outcome);
    result
}

/// The functions of one of a job's earlier forms.
#[derive(Default)]
struct Earlier {
    outlines: FxHashMap<String, Outline>,
    /// It is a compiler's assembly, and the job is the object of the same name.
    is_its_source: bool,
}

impl Earlier {
    fn read(form: &Job, job: &Job, settings: &Settings) -> Earlier {
        let mut earlier = Earlier::default();
        let bytes = form.input.read().unwrap_or_default();
        let stem = |job: &Job| Path::new(&job.input.name()).with_extension("");
        let has_same_name = stem(form) == stem(job);
        // What goes wrong with it is for its own job to report.
        let mut read = |kind, bytes: &[u8]| {
            let _ = Reader::read(form, settings, kind, bytes, &mut |_, place, program, _| {
                if let Ok(Program { code, .. }) = program {
                    earlier.is_its_source = has_same_name && place.is_in_file && code.is_compiled;
                    earlier.outlines.insert(place.name.into(), code.outline());
                }
            });
        };
        match form.input.kind(&bytes) {
            InputKind::Binary => each_part(&bytes, form.part(), &mut |part| {
                if let Content::Code(kind, bytes) = part.content {
                    read(kind, bytes);
                }
            }),
            kind => read(kind, &bytes),
        }
        earlier
    }

    /// `code` is `None` if it cannot be read, as when it has instructions of a newer LLVM.
    fn holds(&self, name: &str, code: Option<&Function>) -> bool {
        match (self.outlines.get(name), code) {
            (Some(outline), Some(code)) => outline.is_repeated_by(&code.outline()),
            (Some(_), None) => self.is_its_source,
            (None, _) => false,
        }
    }
}

pub fn maker_of(module: &asm::Module) -> Maker {
    if module.is_from_llvm || module.llvm_major.is_some() {
        Maker::Llvm(module.llvm_major)
    } else {
        Maker::Other
    }
}

/// A GPU with the features that a job's flags ask for. `modes` are those that the code itself names.
pub fn subtarget_for(gpu: &Gpu, modes: &[String], flags: &Flags) -> Result<Subtarget, Error> {
    let features = flags.features.join(",");
    llvm::require_known("", &features)?;
    let mut subtarget = llvm::subtarget(TRIPLE, gpu.name, &features)?;
    subtarget.adopt_xnack(modes.iter().chain(&flags.features).map(String::as_str));
    Ok(subtarget)
}

/// Adds those functions that may be called. One that cannot be read is reported in its own turn.
pub fn add_callees(callees: &mut Callees, functions: &[asm::Function], subtarget: &Subtarget) {
    for function in functions.iter().filter(|function| !function.is_kernel) {
        if let Ok(code) = Function::from_assembly(function, subtarget) {
            callees.add(function.name, &code);
        }
    }
}

pub fn asks_for_expert_mode(flags: &Flags) -> bool {
    flags.backend_options(llvm::MAJOR).switch(EXPERT_MODE) == Some(true)
}

/// An assembler would refuse what the GPU lacks, so code that has it is for another GPU.
fn lift<'a>(function: &'a asm::Function, subtarget: &Subtarget) -> Result<Function<'a>, Gap> {
    let code = Function::from_assembly(function, subtarget)?;
    code.require_native(|_| true)?;
    Ok(code)
}

fn rejected<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Rejected(message.into()))
}

/// The GPU is not known for a function of MIR that cannot be read, nor are the callees for any MIR.
type Visitor<'v> =
    dyn FnMut(Option<&'static Gpu>, Place, Result<Program, Gap>, Option<(&Callees, &File)>) + 'v;

/// Hands each function of an input that `settings` include to `visit`, ready to be analysed.
struct Reader<'a, 'v> {
    flags: &'a Flags,
    settings: &'a Settings,
    visit: &'a mut Visitor<'v>,
    /// Why assembly that needed the assembler did not get it.
    not_expanded: Option<String>,
}

impl Reader<'_, '_> {
    fn read(
        job: &Job,
        settings: &Settings,
        kind: InputKind,
        bytes: &[u8],
        visit: &mut Visitor,
    ) -> Result<(), Error> {
        let mut reader = Reader {
            flags: &job.flags,
            settings,
            visit,
            not_expanded: None,
        };
        match kind {
            InputKind::Assembly => {
                let text = String::from_utf8_lossy(bytes);
                with_module(&text, job, settings, |module, problem, _| {
                    reader.not_expanded = problem.map(str::to_owned);
                    reader.assembly(module)
                })
            }
            InputKind::Binary => reader.code_object(bytes),
            _ => reader.mir(&job.source(kind, bytes.to_vec())?),
        }
    }

    fn assembly(&mut self, module: &asm::Module) -> Result<(), Error> {
        let gpu = module.gpu_given(self.flags.named_cpu());
        if module.functions.is_empty() && module.gpu.is_none() || gpu.is_err() {
            if let Some(problem) = &self.not_expanded {
                return rejected(problem);
            }
            if module.functions.is_empty() && module.gpu.is_none() {
                return rejected("the file holds no instructions");
            }
        }
        let gpu = gpu.map_err(Error::Rejected)?;
        let subtarget = subtarget_for(gpu, &module.modes, self.flags)?;
        let maker = maker_of(module);
        let place = Place {
            name: NAMELESS,
            maker,
            is_in_file: true,
            files: &module.files,
            facts: None,
        };
        let mut callees = Callees::default();
        add_callees(&mut callees, &module.functions, &subtarget);
        let file = File::without_ir(Kernels::of_text(module.text));
        self.functions(&module.functions, &subtarget, place, (&callees, &file));
        Ok(())
    }

    /// `place` has the name for code that has none.
    fn functions(
        &mut self,
        functions: &[asm::Function],
        subtarget: &Subtarget,
        place: Place,
        beside: (&Callees, &File),
    ) {
        let is_expert = asks_for_expert_mode(self.flags);
        for function in functions {
            let own = if function.name.is_empty() {
                place.name
            } else {
                function.name
            };
            for name in self.settings.chosen_names(own, &function.other_names) {
                let mut code = lift(function, subtarget);
                if let (Err(gap), Some(problem)) = (&mut code, &self.not_expanded) {
                    gap.reason += &format!("; the file could not be assembled: {problem}");
                }
                let program = match &code {
                    Ok(code) => Program::new(code, is_expert),
                    Err(gap) => Err(gap.clone()),
                };
                (self.visit)(
                    Some(subtarget.gpu),
                    Place { name, ..place },
                    program,
                    Some(beside),
                );
            }
        }
    }

    fn mir(&mut self, source: &Source) -> Result<(), Error> {
        for function in llvm::functions_of_mir(source, self.flags)?.1 {
            let (name, facts, code) = match &function {
                Ok(Snapshot { function, facts }) => (
                    &function.name,
                    Some(facts),
                    Function::from_mir(function, facts).map(|code| (code, facts)),
                ),
                Err(Unreadable { name, reason, line }) => (
                    name,
                    None,
                    Err(Gap {
                        reason: reason.clone(),
                        line: *line,
                    }),
                ),
            };
            if self.settings.includes_function(name) {
                let place = Place {
                    name,
                    maker: Maker::Llvm(None),
                    is_in_file: true,
                    files: &[],
                    facts,
                };
                let program = match &code {
                    Ok((code, facts)) => Program::with_intent(code, facts),
                    Err(gap) => Err(gap.clone()),
                };
                (self.visit)(facts.map(|facts| facts.subtarget.gpu), place, program, None);
            }
        }
        Ok(())
    }

    fn code_object(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let object = asm::code_object(bytes).map_err(Error::Rejected)?;
        let lines = if object.has_line_table {
            LineTable::read(bytes)
        } else {
            LineTable::default()
        };
        let file = &File::without_ir(Kernels::of_object(bytes));
        let modes = Vec::from_iter(object.rules_out_xnack.then(|| "-xnack".to_owned()));
        let subtarget = subtarget_for(object.gpu, &modes, self.flags)?;
        let place = Place {
            name: NAMELESS,
            maker: Maker::Llvm(object.llvm_major),
            is_in_file: false,
            files: &lines.files(),
            facts: None,
        };
        let mut callees = Callees::default();
        let settings = self.settings;
        let is_wanted =
            |piece: &MachineCode| piece.is_called || settings.includes_function(&piece.name);
        each_group(&object, &subtarget, is_wanted, |mut functions| {
            for function in &mut functions {
                for statement in &mut function.statements {
                    let at = |address| lines.location(function.section, address);
                    statement.location = statement.address.and_then(at);
                }
            }
            add_callees(&mut callees, &functions, &subtarget);
            self.functions(&functions, &subtarget, place, (&callees, file));
        })
    }
}
