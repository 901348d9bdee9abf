//! Checks code as it stands: assembly, code objects, and MIR that is not to be compiled.

use super::verdicts::{Verdict, record_notes};
use crate::checks::site::{Maker, Place};
use crate::checks::spacing::Callees;
use crate::checks::waits::{EXPERT_MODE, Program};
use crate::code::{Function, Gap};
use crate::driver::{InputKind, Job, Outcome, Settings};
use crate::gpu::{Gpu, Subtarget};
use crate::llvm::{self, Disassembler, Error, Flags, Source, Unreadable};
use crate::syntax::asm::{self, CodeObject, MachineCode, ObjectPlace};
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
        InputKind::Ir | InputKind::Bitcode => false,
    }
}

pub fn run_uncompiled(
    job: &Job,
    settings: &Settings,
    kind: InputKind,
    bytes: Vec<u8>,
    publish: &mut dyn FnMut(Outcome),
) -> Result<(), Error> {
    let mut notes = Vec::new();
    // Each verdict goes out at once, so that a crash or a timeout costs only the functions to come.
    let mut visit = |gpu: Option<&'static Gpu>,
                     place: Place,
                     program: Result<Program, Gap>,
                     callees: Option<&Callees>| {
        let mut outcome = Outcome::default();
        outcome.count_function(place.name);
        outcome.without_ir += 1;
        let mut verdict = Verdict::of(place, program, callees, settings);
        if let Some(gpu) = gpu {
            verdict = verdict.on(gpu);
        }
        notes.extend(verdict.record(&mut outcome));
        outcome.label_findings(job, settings);
        publish(outcome);
    };
    let mut reader = Reader {
        flags: &job.flags,
        settings,
        visit: &mut visit,
    };
    let result = match kind {
        InputKind::Assembly => reader.assembly(&String::from_utf8_lossy(&bytes)),
        InputKind::Binary => reader.binary(&bytes, job.object.as_ref().map(|object| object.place)),
        _ => reader.mir(&job.source(kind, bytes)?),
    };
    let mut outcome = Outcome::default();
    record_notes(notes, &mut outcome);
    outcome.label_findings(job, settings);
    publish(outcome);
    result
}

/// Each code object of a binary, with its GPU if it can be read. A job can take one alone.
pub fn list_code_objects(bytes: &[u8]) -> Vec<(ObjectPlace, Option<&'static Gpu>)> {
    let mut list = Vec::new();
    asm::entries(bytes, llvm::decompress_bundle, None, &mut |entry| {
        list.push((entry.place, entry.bytes.and_then(asm::gpu_of).ok()));
    });
    list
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

fn known_gpu(name: &str) -> Result<&'static Gpu, Error> {
    Gpu::named(name).ok_or_else(|| Error::Rejected(Gpu::unknown_message(name)))
}

/// The GPU is not known for a function of MIR that cannot be read, nor are the callees for any MIR.
type Visitor<'v> =
    dyn FnMut(Option<&'static Gpu>, Place, Result<Program, Gap>, Option<&Callees>) + 'v;

/// Hands each function of an input that `settings` include to `visit`, ready to be analysed.
struct Reader<'a, 'v> {
    pub flags: &'a Flags,
    pub settings: &'a Settings,
    pub visit: &'a mut Visitor<'v>,
}

impl Reader<'_, '_> {
    fn chosen_gpu(&self) -> Result<Option<&'static Gpu>, Error> {
        self.flags.named_cpu().map(known_gpu).transpose()
    }

    pub fn assembly(&mut self, text: &str) -> Result<(), Error> {
        let module = asm::parse(text);
        if module.functions.is_empty() && module.gpu.is_none() {
            return rejected("the file holds no instructions");
        }
        let gpu = module
            .gpu_given(self.flags.named_cpu())
            .map_err(Error::Rejected)?;
        let subtarget = subtarget_for(gpu, &module.modes, self.flags)?;
        let maker = maker_of(&module);
        let place = Place {
            name: NAMELESS,
            maker,
            is_in_file: true,
            files: &module.files,
            facts: None,
        };
        let mut callees = Callees::default();
        add_callees(&mut callees, &module.functions, &subtarget);
        self.functions(&module.functions, &subtarget, place, &callees);
        Ok(())
    }

    /// `place` has the name for code that has none.
    fn functions(
        &mut self,
        functions: &[asm::Function],
        subtarget: &Subtarget,
        place: Place,
        callees: &Callees,
    ) {
        let is_expert = asks_for_expert_mode(self.flags);
        for function in functions {
            let own = if function.name.is_empty() {
                place.name
            } else {
                function.name
            };
            for name in self.settings.chosen_names(own, &function.other_names) {
                let code = lift(function, subtarget);
                let program = match &code {
                    Ok(code) => Program::new(code, is_expert),
                    Err(gap) => Err(gap.clone()),
                };
                (self.visit)(
                    Some(subtarget.gpu),
                    Place { name, ..place },
                    program,
                    Some(callees),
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

    /// `--mcpu` picks among the code objects, and so does `only`.
    pub fn binary(&mut self, bytes: &[u8], only: Option<ObjectPlace>) -> Result<(), Error> {
        let chosen = self.chosen_gpu()?;
        let (mut found, mut problems) = (Vec::new(), Vec::new());
        asm::entries(bytes, llvm::decompress_bundle, only, &mut |entry| {
            let result = entry.bytes.and_then(|bytes| {
                let gpu = asm::gpu_of(bytes)?;
                found.push(gpu.name);
                if chosen.is_some_and(|chosen| chosen != gpu) {
                    return Ok(());
                }
                self.code_object(&asm::code_object(bytes)?)
                    .map_err(|error| error.to_string())
            });
            match result {
                Ok(()) => {}
                Err(problem) if entry.id.is_empty() => problems.push(problem),
                Err(problem) => problems.push(format!("{}: {problem}", entry.id)),
            }
        });
        if !problems.is_empty() {
            problems.dedup();
            return rejected(problems.join("; "));
        }
        found.sort_unstable();
        found.dedup();
        match chosen.filter(|gpu| !found.contains(&gpu.name)) {
            _ if found.is_empty() => rejected("the file holds no code for an AMD GPU"),
            Some(gpu) => rejected(format!(
                "the file has code for {}, and none for {}",
                found.join(", "),
                gpu.name
            )),
            None => Ok(()),
        }
    }

    fn code_object(&mut self, object: &CodeObject) -> Result<(), Error> {
        let modes = Vec::from_iter(object.rules_out_xnack.then(|| "-xnack".to_owned()));
        let subtarget = subtarget_for(object.gpu, &modes, self.flags)?;
        let disassembler =
            |is_wave64| Disassembler::new(object.gpu, is_wave64).map_err(Error::Rejected);
        let disassemblers = [disassembler(false)?, disassembler(true)?];
        let place = Place {
            name: NAMELESS,
            maker: Maker::Llvm(object.llvm_major),
            is_in_file: false,
            files: &[],
            facts: None,
        };
        let mut callees = Callees::default();
        // A compiled function stands alone, so a large library is never in memory as text all at once.
        let may_connect = |a: &MachineCode, b: &MachineCode| !a.is_compiled && !b.is_compiled;
        for pieces in object.pieces.chunk_by(may_connect) {
            if !pieces
                .iter()
                .any(|piece| piece.is_called || self.settings.includes_function(&piece.name))
            {
                continue;
            }
            let listing = |piece: &MachineCode| {
                let is_wave64 = piece.is_wave64.unwrap_or(subtarget.wave_size() == 64);
                disassemblers[usize::from(is_wave64)].listing(&piece.bytes, piece.address)
            };
            let listings: Vec<String> = pieces.iter().map(listing).collect();
            let functions = pieces
                .iter()
                .zip(&listings)
                .flat_map(|(piece, listing)| piece.functions(listing));
            let functions = asm::join_connected(functions.collect());
            add_callees(&mut callees, &functions, &subtarget);
            self.functions(&functions, &subtarget, place, &callees);
        }
        Ok(())
    }
}
