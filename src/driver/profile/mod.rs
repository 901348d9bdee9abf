//! One side of a triage: what one compiler makes of one job.

mod assembly;
mod descriptor;
mod line;
mod model;

use std::hash::BuildHasher;
use std::rc::Rc;

pub use line::{Line, Notable, Role};
pub use model::{CounterWait, Dependency, Hazard, Profile};
use rustc_hash::FxBuildHasher;

use super::assembly::with_module;
use super::prove::caches::CacheProof;
use super::prove::sharing::File;
use super::subtargets::Subtargets;
use super::{FailureKind, InputKind, Job, Outcome, Settings, Step, prove};
use crate::checks::site::{Maker, Place, unchecked};
use crate::checks::values::behaviour;
use crate::checks::waits::findings::describe::Subject;
use crate::checks::waits::{Depth, Program, analyze};
use crate::finding::Finding;

use crate::llvm::{Compiler, Error, Flags, Invocation, Source, Stage, Trace};
use crate::syntax::asm;

pub(super) fn run(
    step: Step,
    job: &Job,
    settings: &Settings,
    kind: InputKind,
    bytes: Vec<u8>,
) -> Result<Outcome, Error> {
    let llc = match (kind, &settings.compiler) {
        (InputKind::Assembly, _) => {
            let text = String::from_utf8_lossy(&bytes);
            return with_module(&text, job, settings, |module, _, object| {
                let kernels = asm::Kernels::of_text(module.text);
                let mut outcome = of_compiled_code(step, module, kernels, job, settings)?;
                if !outcome.profiles.is_empty() {
                    note_data_of_text(&mut outcome, &text, object());
                }
                Ok(outcome)
            });
        }
        (InputKind::Binary, _) => return of_object(step, &bytes, job, settings),
        (_, Compiler::Linked) => {
            return Err(Error::Rejected("triage has no compiler for it".to_owned()));
        }
        (_, Compiler::External(llc)) => llc,
    };
    let source = job.source(kind, bytes)?;
    let invocation = match Invocation::new(llc, &source, &job.flags) {
        Ok(invocation) => invocation,
        // The compiler never saw the input, so this is no refusal of its own.
        Err(Error::Rejected(reason)) => {
            return Ok(Outcome::of_failure(FailureKind::Unreadable, reason));
        }
        Err(error) => return Err(error),
    };
    Ok(match step {
        Step::Profiles => Outcome {
            profiles: of_compile(&invocation, &source, &job.flags, settings)?,
            ..Outcome::default()
        },
        Step::Behaviours => {
            let text = invocation.run([])?;
            let kernels = asm::Kernels::of_text(&text);
            of_compiled_code(step, &asm::parse(&text), kernels, job, settings)?
        }
        Step::Text => Outcome {
            output: invocation.run([])?,
            ..Outcome::default()
        },
        Step::Passes => Outcome {
            compiler_passes: invocation.passes()?,
            ..Outcome::default()
        },
        Step::OptionalPasses => Outcome {
            compiler_passes: invocation.optional_passes()?,
            ..Outcome::default()
        },
        Step::Hazards => Outcome {
            findings: hazards_at_stop(llc, &source, &job.flags, settings)?,
            ..Outcome::default()
        },
    })
}

fn of_object(step: Step, bytes: &[u8], job: &Job, settings: &Settings) -> Result<Outcome, Error> {
    let object = asm::code_object(bytes).map_err(Error::Rejected)?;
    let subtarget = prove::standing::subtarget_for(object.gpu, &[], &job.flags)?;
    let kernels = asm::Kernels::of_object(bytes);
    let is_wanted =
        |piece: &asm::MachineCode| piece.is_called || settings.includes_function(&piece.name);
    let text = super::disassembly::as_assembly(&object, &kernels, &subtarget, is_wanted)?;
    let mut outcome = of_compiled_code(step, &asm::parse(&text), kernels, job, settings)?;
    let digests = asm::DataDigests::of_object(bytes).map_err(Error::Rejected)?;
    note_data(&mut outcome, &digests);
    Ok(outcome)
}

/// Data can be spelt in many ways, so it is taken from the object. If the assembler makes none, any
/// change to the text may be one of the data.
fn note_data_of_text(outcome: &mut Outcome, text: &str, object: Option<Vec<u8>>) {
    if let Some(digests) = object.and_then(|bytes| asm::DataDigests::of_object(&bytes).ok()) {
        return note_data(outcome, &digests);
    }
    let digest = FxBuildHasher.hash_one(text);
    for profile in outcome.profiles.iter_mut().filter(|it| it.reaches_outside) {
        profile.data_digest = Some(digest);
    }
}

fn note_data(outcome: &mut Outcome, digests: &asm::DataDigests) {
    for profile in &mut outcome.profiles {
        profile.data_digest = Some(digests.of_function(&profile.name, profile.reaches_outside));
        profile.is_unlaunchable =
            profile.descriptor.is_of_hsa_kernel() && !digests.is_launchable(&profile.name);
    }
}

fn of_compiled_code(
    step: Step,
    module: &asm::Module,
    kernels: asm::Kernels,
    job: &Job,
    settings: &Settings,
) -> Result<Outcome, Error> {
    let gpu = module
        .gpu_given(job.flags.cpu.as_deref())
        .map_err(Error::Rejected)?;
    let subtarget = Rc::new(prove::standing::subtarget_for(
        gpu,
        &module.modes,
        &job.flags,
    )?);
    let mut outcome = Outcome::default();
    if step == Step::Behaviours {
        let names = settings.functions.iter().map(String::as_str);
        outcome.behaviours = behaviour::of_kernels(module.text, &kernels, names, &subtarget);
    } else {
        let file = File::without_ir(kernels);
        outcome.profiles =
            assembly::profiles(module.text, module, &file, &job.flags, settings, |_| {
                Ok(Rc::clone(&subtarget))
            });
        let has_metadata = module.text.contains(".amdgpu_metadata");
        for profile in &mut outcome.profiles {
            if let Some(metadata) = file.kernels.metadata(&profile.name) {
                profile.descriptor.add_metadata(metadata);
                profile.host_name = Some(metadata.name.clone());
            } else if has_metadata && profile.descriptor.is_of_hsa_kernel() {
                profile
                    .descriptor
                    .formulas
                    .insert("metadata".to_owned(), None);
            }
        }
    }
    Ok(outcome)
}

fn of_compile(
    invocation: &Invocation,
    source: &Source,
    flags: &Flags,
    settings: &Settings,
) -> Result<Vec<Profile>, Error> {
    let (text, mut fallbacks) = invocation.run_with_fallbacks()?;
    let module = asm::parse(&text);
    let input = source.text();
    let mut subtargets = Subtargets::new(&input, flags, &invocation.triple, &invocation.cpu);
    let mut compiled = invocation.compiled(source, Some(text.clone()))?;
    compiled.disassembled = settings.original_ir.clone().or(compiled.disassembled);
    let file = File::compiled(&compiled, source, &input, flags);
    let mut profiles = assembly::profiles(&text, &module, &file, flags, settings, |name| {
        subtargets.of(name, &module.modes)
    });
    for profile in &mut profiles {
        profile.fallback = fallbacks.remove(&profile.name);
        // Where there is IR, the shape of a hazard is not enough to lay it to a known bug.
        for hazard in &mut profile.hazards {
            hazard.finding.known_bug = None;
        }
    }
    if prove::values::applies(settings, source) || settings.original_ir.is_some() {
        let names = profiles.iter().map(|profile| &*profile.name);
        let rulings = prove::values::judge(names, source, &compiled, flags, settings);
        for (profile, ruling) in profiles.iter_mut().zip(rulings) {
            profile.values = Some(ruling.verdict());
            profile.only_traps = ruling.only_traps;
            profile.not_run = ruling.totals.not_run.into_keys().next();
            profile.hazards.extend(ruling.finding.map(|finding| Hazard {
                finding,
                producer: None,
                consumer: None,
            }));
        }
    }
    Ok(profiles)
}

fn hazards_at_stop(
    llc: &std::path::Path,
    source: &Source,
    flags: &Flags,
    settings: &Settings,
) -> Result<Vec<Finding>, Error> {
    let mut whole = flags.clone();
    let stop = whole.arguments.pop().unwrap_or_default();
    let invocation = Invocation::new(llc, source, &whole)?;
    let late = invocation.snapshots(stop.clone())?;
    let early = invocation.snapshots("-stop-before=si-memory-legalizer".to_owned())?;
    let is_due = |cause| !stop.ends_with("=si-memory-legalizer") || prove::is_memory_models(cause);
    let mut findings = Vec::new();
    for (early, late) in early
        .into_iter()
        .zip(late)
        .filter(|(_, late)| settings.includes_function(&late.function.name))
    {
        let (name, facts) = (&late.function.name, &late.facts);
        let mut trace = Trace::new(name);
        trace.set(Stage::BeforeMemoryModel, Rc::new(early));
        let place = Place {
            name,
            maker: Maker::Other,
            is_in_file: false,
            files: &[],
            facts: None,
        };
        let describe = |program: Program| -> Vec<Finding> {
            let subject = Subject {
                program: &program,
                place,
            };
            let hazards = analyze(&program, Depth::Hazards).hazards;
            let due = hazards.iter().filter(|hazard| is_due(hazard.cause));
            let mut verdict = prove::Verdict::default();
            verdict
                .findings
                .extend(due.map(|hazard| subject.hazard(hazard)));
            CacheProof::of_mir(&program, place, facts).add_to(&mut verdict);
            verdict.findings
        };
        match prove::with_late_program(&trace, &late.function, facts, describe) {
            Ok(hazards) => findings.extend(hazards),
            Err(gap) => findings.push(unchecked(name, &gap, false)),
        }
    }
    Ok(findings)
}
