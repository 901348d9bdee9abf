//! One side of a triage: what one compiler makes of one job.

mod assembly;
mod line;
mod model;

use std::rc::Rc;

pub use line::{Line, Notable, Role};
pub use model::{CounterWait, Dependency, Hazard, Profile};

use super::{FailureKind, InputKind, Job, Outcome, Settings, Step, prove};
use crate::checks::site::{Maker, Place, unchecked};
use crate::checks::waits::findings::describe::Subject;
use crate::checks::waits::{Depth, Program, analyze};
use crate::finding::Finding;
use crate::gpu::Subtarget;
use crate::llvm::{self, Compiler, Error, Flags, Invocation, Source, Stage, Trace};
use crate::syntax::asm;
use crate::syntax::mir::IrFacts;

pub(super) fn run(
    step: Step,
    job: &Job,
    settings: &Settings,
    kind: InputKind,
    bytes: Vec<u8>,
) -> Result<Outcome, Error> {
    let of_profiles = |profiles| Outcome {
        profiles,
        ..Outcome::default()
    };
    let llc = match (kind, &settings.compiler) {
        (InputKind::Assembly, _) => {
            return of_assembly(&String::from_utf8_lossy(&bytes), job, settings).map(of_profiles);
        }
        (InputKind::Binary, _) | (_, Compiler::Linked) => {
            return Err(Error::Rejected(
                "triage compares assembly: disassemble the file with llvm-objdump -d".to_owned(),
            ));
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
        Step::Profiles => of_profiles(of_compile(&invocation, &source, &job.flags, settings)?),
        Step::Text => Outcome {
            output: invocation.run([])?,
            ..Outcome::default()
        },
        Step::Passes => Outcome {
            compiler_passes: invocation.passes()?,
            ..Outcome::default()
        },
        Step::Hazards => Outcome {
            findings: hazards_at_stop(llc, &source, &job.flags, settings)?,
            ..Outcome::default()
        },
    })
}

fn of_assembly(text: &str, job: &Job, settings: &Settings) -> Result<Vec<Profile>, Error> {
    let module = asm::parse(text);
    let gpu = module
        .gpu_given(job.flags.cpu.as_deref())
        .map_err(Error::Rejected)?;
    let subtarget = Rc::new(prove::standing::subtarget_for(
        gpu,
        &module.modes,
        &job.flags,
    )?);
    Ok(assembly::profiles(&module, &job.flags, settings, |_| {
        Ok(Rc::clone(&subtarget))
    }))
}

/// Assembly names one GPU at most, whereas each function is compiled for its own.
fn of_compile(
    invocation: &Invocation,
    source: &Source,
    flags: &Flags,
    settings: &Settings,
) -> Result<Vec<Profile>, Error> {
    let text = invocation.run([])?;
    let module = asm::parse(&text);
    let input = source.text();
    let ir = IrFacts::new(&input);
    let mut subtargets = rustc_hash::FxHashMap::<_, Rc<Subtarget>>::default();
    let mut profiles = assembly::profiles(&module, flags, settings, |name| {
        let attributes = ir.attributes(name);
        let cpu = attributes.value("target-cpu").unwrap_or(&invocation.cpu);
        let (cpu, own_features) = if flags.overrides_functions && cpu != invocation.cpu {
            (&*invocation.cpu, "")
        } else {
            (cpu, attributes.value("target-features").unwrap_or(""))
        };
        let key = (
            cpu.to_owned(),
            format!("{own_features},{}", flags.features.join(",")),
        );
        if !subtargets.contains_key(&key) {
            let mut subtarget = llvm::subtarget(&invocation.triple, &key.0, &key.1)?;
            subtarget.adopt_xnack(module.modes.iter().map(String::as_str));
            subtargets.insert(key.clone(), Rc::new(subtarget));
        }
        Ok(Rc::clone(&subtargets[&key]))
    });
    // Where there is IR, the shape of a hazard is not enough to lay it to a known bug.
    for hazard in profiles.iter_mut().flat_map(|profile| &mut profile.hazards) {
        hazard.finding.known_bug = None;
    }
    if prove::values::applies(settings, source) {
        let compiled = invocation.compiled(source, Some(text.clone()))?;
        let names = profiles.iter().map(|profile| &*profile.name);
        let rulings = prove::values::judge(names, source, &compiled, flags, settings);
        for (profile, ruling) in profiles.iter_mut().zip(rulings) {
            profile.values = Some(ruling.verdict());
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
            due.map(|hazard| subject.hazard(hazard)).collect()
        };
        match prove::with_late_program(&trace, &late.function, facts, describe) {
            Ok(hazards) => findings.extend(hazards),
            Err(gap) => findings.push(unchecked(name, &gap, false)),
        }
    }
    Ok(findings)
}
