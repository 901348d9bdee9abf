//! One side of a triage: what one compiler makes of one job. The answer is `Outcome::output`, or for
//! `Step::Hazards` the findings.

mod assembly;
mod model;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use model::{CounterWait, Dependency, Hazard, Line, Profile, Role};

use super::prove::describe::{Place, Subject};
use super::prove::{self, known_bugs::Maker};
use super::{Job, Kind, Outcome, Settings};
use crate::checks::waits::{Depth, analyze};
use crate::finding::Finding;
use crate::gpu::Subtarget;
use crate::llvm::{self, Compiler, Error, Flags, Invocation, Source, Stage, Trace};
use crate::syntax::asm;
use crate::syntax::mir::IrText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Each function's `Profile`, as JSON. The input may be assembly already.
    Profiles,
    /// What the compiler prints.
    Text,
    /// The compiler's passes, one a line.
    Passes,
    /// The hazards in the MIR at the job's last argument, a `-stop-after`.
    Hazards,
}

pub(super) fn run(
    step: Step,
    job: &Job,
    settings: &Settings,
    kind: Kind,
    bytes: Vec<u8>,
) -> Result<Outcome, Error> {
    let printed = |output| Outcome {
        output,
        ..Outcome::default()
    };
    let llc = match (kind, &settings.compiler) {
        (Kind::Assembly, _) => {
            return of_assembly(&String::from_utf8_lossy(&bytes), job, settings).map(printed);
        }
        (Kind::Binary, _) | (_, Compiler::Linked) => {
            return Err(Error::Rejected(
                "triage compares assembly: disassemble the file with llvm-objdump -d".to_owned(),
            ));
        }
        (_, Compiler::External(llc)) => llc,
    };
    let source = job.source(kind, bytes)?;
    let invocation = Invocation::new(llc, &source, &job.flags)?;
    Ok(match step {
        Step::Profiles => printed(of_compile(&invocation, &source, &job.flags, settings)?),
        Step::Text => printed(invocation.run([])?),
        Step::Passes => printed(invocation.passes()?.join("\n")),
        Step::Hazards => Outcome {
            findings: hazards_at_stop(llc, &source, &job.flags, settings)?,
            ..Outcome::default()
        },
    })
}

fn of_assembly(text: &str, job: &Job, settings: &Settings) -> Result<String, Error> {
    let module = asm::parse(text);
    let unnamed = || {
        Error::Rejected("the assembly names no GPU: pass --mcpu, such as --mcpu gfx942".to_owned())
    };
    let cpu = job
        .flags
        .cpu
        .as_deref()
        .or(module.gpu.as_deref())
        .ok_or_else(unnamed)?;
    let subtarget = Rc::new(llvm::subtarget(
        "amdgcn-amd-amdhsa",
        cpu,
        &job.flags.features.join(","),
    )?);
    assembly::profiles(&module, &job.flags, settings, |_| Ok(Rc::clone(&subtarget)))
}

/// Assembly names one GPU at most, whereas each function is compiled for its own.
fn of_compile(
    invocation: &Invocation,
    source: &Source,
    flags: &Flags,
    settings: &Settings,
) -> Result<String, Error> {
    let text = invocation.run([])?;
    let module = asm::parse(&text);
    let input = source.text();
    let ir = IrText::new(&input);
    let mut subtargets = rustc_hash::FxHashMap::<_, Rc<Subtarget>>::default();
    assembly::profiles(&module, flags, settings, |name| {
        let attributes = ir.attributes(name);
        let cpu = attributes.value("target-cpu").unwrap_or(&invocation.cpu);
        let (cpu, own_features) = match flags.overrides_functions && cpu != invocation.cpu {
            true => (&*invocation.cpu, ""),
            false => (cpu, attributes.value("target-features").unwrap_or("")),
        };
        let key = (
            cpu.to_owned(),
            format!("{own_features},{}", flags.features.join(",")),
        );
        if !subtargets.contains_key(&key) {
            subtargets.insert(
                key.clone(),
                Rc::new(llvm::subtarget(&invocation.triple, &key.0, &key.1)?),
            );
        }
        Ok(Rc::clone(&subtargets[&key]))
    })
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
        let Ok(program) = prove::late_program(&trace, &late.function, facts) else {
            findings.push(Finding {
                function: Some(name.clone()),
                ..super::UNCHECKED.finding("")
            });
            continue;
        };
        let place = Place {
            name,
            maker: Maker::Other,
            is_in_file: false,
            files: &[],
            facts: None,
        };
        let subject = Subject {
            program: &program,
            place,
        };
        let hazards = analyze(&program, Depth::Hazards).hazards;
        findings.extend(
            hazards
                .iter()
                .filter(|hazard| is_due(hazard.cause))
                .map(|hazard| subject.hazard(hazard)),
        );
    }
    Ok(findings)
}
