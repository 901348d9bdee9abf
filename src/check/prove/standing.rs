//! Checks code as it stands: assembly, code objects, and MIR that is not to be compiled.

use super::describe::Place;
use super::known_bugs::Maker;
use super::verdicts::{Verdict, record};
use crate::check::{Job, Kind, Outcome, Settings};
use crate::checks::waits::{EXPERT_MODE, Gap, Hardware, Program};
use crate::gpu::Gpu;
use crate::llvm::{self, Disassembler, Error, Flags, Source};
use crate::syntax::asm::{self, CodeObject};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
/// The name under which code before any label is reported.
const NAMELESS: &str = "<no label>";

/// Whether `verify` and `explain` read this input without compiling it.
pub(in crate::check) fn takes_as_it_stands(job: &Job, kind: Kind) -> bool {
    // A finding's replay command names the passes of the RUN line that it came from.
    let names_passes = !job.flags.only_passes.is_empty()
        || job
            .flags
            .arguments
            .iter()
            .any(|argument| argument.contains("-start-"));
    match kind {
        Kind::Assembly | Kind::Binary => true,
        Kind::Mir => job.run_line.is_none() && !names_passes,
        Kind::Ir | Kind::Bitcode => false,
    }
}

pub(in crate::check) fn run_uncompiled(
    job: &Job,
    settings: &Settings,
    kind: Kind,
    bytes: Vec<u8>,
    publish: &mut dyn FnMut(Outcome),
) -> Result<(), Error> {
    let mut verdicts = Vec::new();
    let mut visit = |gpu: &'static Gpu, place: Place, program: &Result<Program, Gap>| {
        verdicts.push(Verdict::of(place, program, settings).on(gpu));
    };
    let mut reader = Reader {
        flags: &job.flags,
        settings,
        visit: &mut visit,
    };
    let result = match kind {
        Kind::Assembly => reader.assembly(&String::from_utf8_lossy(&bytes)),
        Kind::Binary => reader.binary(&bytes),
        _ => reader.mir(&job.source(kind, bytes)?),
    };
    let mut outcome = Outcome {
        functions: verdicts.len() as u64,
        ..Outcome::default()
    };
    record(verdicts, &mut outcome);
    outcome.label_findings(job, settings);
    publish(outcome);
    result
}

/// The hardware that a GPU and a job's flags come to.
fn hardware_for(gpu: &Gpu, flags: &Flags) -> Result<Hardware, Error> {
    let features = flags.features.join(",");
    llvm::require_known("", &features)?;
    let is_expert = flags.backend_options(llvm::MAJOR).switch(EXPERT_MODE) == Some(true);
    Ok(Hardware::new(&llvm::subtarget(TRIPLE, gpu.name, &features)?).with_expert_mode(is_expert))
}

fn rejected<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Rejected(message.into()))
}

fn known_gpu(name: &str) -> Result<&'static Gpu, Error> {
    Gpu::named(name).ok_or_else(|| Error::Rejected(Gpu::unknown_message(name)))
}

pub(in crate::check) type Visitor<'v> = dyn FnMut(&'static Gpu, Place, &Result<Program, Gap>) + 'v;

/// Hands each function of an input that `settings` include to `visit`, ready to be analysed.
pub(in crate::check) struct Reader<'a, 'v> {
    pub flags: &'a Flags,
    pub settings: &'a Settings,
    pub visit: &'a mut Visitor<'v>,
}

impl Reader<'_, '_> {
    fn chosen_gpu(&self) -> Result<Option<&'static Gpu>, Error> {
        self.flags
            .cpu
            .as_deref()
            .filter(|cpu| !cpu.is_empty())
            .map(known_gpu)
            .transpose()
    }

    pub fn assembly(&mut self, text: &str) -> Result<(), Error> {
        let module = asm::parse(text);
        let gpu = match (self.chosen_gpu()?, &module.gpu) {
            (_, None) if module.functions.is_empty() => {
                return rejected("the file holds no instructions");
            }
            (Some(gpu), _) => gpu,
            (None, Some(name)) => known_gpu(name)?,
            (None, None) => {
                return rejected("the assembly names no GPU: pass --mcpu, such as --mcpu gfx942");
            }
        };
        let hardware = hardware_for(gpu, self.flags)?;
        let maker = if module.is_from_llvm {
            Maker::Llvm(None)
        } else {
            Maker::Other
        };
        for function in &module.functions {
            let name = if function.name.is_empty() {
                NAMELESS
            } else {
                function.name
            };
            if self.settings.includes_function(name) {
                let place = Place {
                    name,
                    maker,
                    is_in_file: true,
                    files: &module.files,
                    facts: None,
                };
                (self.visit)(gpu, place, &Program::from_assembly(function, hardware));
            }
        }
        Ok(())
    }

    fn mir(&mut self, source: &Source) -> Result<(), Error> {
        for snapshot in llvm::snapshots_of_mir(source, self.flags)?.1 {
            let (function, facts) = (&snapshot.function, &snapshot.facts);
            if self.settings.includes_function(&function.name) {
                let (name, maker) = (&function.name, Maker::Llvm(None));
                let place = Place {
                    name,
                    maker,
                    is_in_file: true,
                    files: &[],
                    facts: Some(facts),
                };
                (self.visit)(
                    facts.subtarget.gpu,
                    place,
                    &Program::from_mir(function, facts),
                );
            }
        }
        Ok(())
    }

    /// `--mcpu` picks among the code objects.
    pub fn binary(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let chosen = self.chosen_gpu()?;
        let (mut found, mut problem) = (Vec::new(), None);
        let result = asm::code_objects(bytes, llvm::decompress_bundle, &mut |object| {
            let result = object.map_err(Error::Rejected).and_then(|object| {
                found.push(object.gpu.name);
                if chosen.is_some_and(|gpu| gpu != object.gpu) {
                    Ok(())
                } else {
                    self.code_object(&object)
                }
            });
            problem = problem.take().or(result.err());
        });
        result.map_err(Error::Rejected)?;
        problem.map_or(Ok(()), Err)?;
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
        let hardware = hardware_for(object.gpu, self.flags)?;
        let disassembler =
            |is_wave64| Disassembler::new(object.gpu, is_wave64).map_err(Error::Rejected);
        let disassemblers = [disassembler(false)?, disassembler(true)?];
        for code in object
            .functions
            .iter()
            .filter(|code| self.settings.includes_function(&code.name))
        {
            let is_wave64 = code.is_wave64.unwrap_or(!hardware.is_wave32);
            let listing = "entry:\n".to_owned()
                + &disassemblers[usize::from(is_wave64)].listing(code.bytes, code.address);
            let function = asm::Function {
                name: &code.name,
                line: 1,
                statements: asm::parse_fragment(&listing),
                is_kernel: code.is_kernel,
                splits_workgroups: code.splits_workgroups,
                is_whole: code.has_size,
            };
            let place = Place {
                name: &code.name,
                maker: Maker::Llvm(None),
                is_in_file: false,
                files: &[],
                facts: None,
            };
            (self.visit)(
                object.gpu,
                place,
                &Program::from_assembly(
                    &function,
                    Hardware {
                        is_wave32: !is_wave64,
                        ..hardware
                    },
                ),
            );
        }
        Ok(())
    }
}
