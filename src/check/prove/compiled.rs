//! Follows one compile: checks each function's MIR after wait insertion, and then its assembly.
//!
//! The assembly is checked with what the MIR knew, and speaks for a hazard that both have.

use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::{Place, Subject};
use super::known_bugs::Maker;
use super::verdicts::{Verdict, record};
use super::vouch::{self, Evidence};
use crate::check::{Job, Outcome, Settings};
use crate::checks::waits::{Cause, Depth, Gap, Hardware, Hazard, Intent, Program, analyze};
use crate::llvm::{Compiled, Stage, Stages, Trace};
use crate::syntax::asm;
use crate::syntax::mir::{Facts, Function};

pub(in crate::check) struct Prover<'a> {
    settings: &'a Settings,
    /// No assembly will follow, so the MIR is what gets explained.
    ends_with_mir: bool,
    seen: Vec<Seen>,
}

/// What is kept of a function until its assembly is there.
struct Seen {
    name: String,
    maker: Maker,
    hardware: Hardware,
    /// `None` if the MIR could not be checked, and once the assembly has been.
    intent: Option<(Intent, Evidence)>,
    verdict: Verdict,
    /// For each of the verdict's findings.
    identities: Vec<Identity>,
}

/// What a hazard has in both forms: its kind, and how many landmarks follow its producer.
type Identity = (Option<Discriminant<Cause>>, usize);

fn identities(program: &Program, hazards: &[Hazard]) -> Vec<Identity> {
    let landmarks = if hazards.is_empty() {
        Vec::new()
    } else {
        program.landmarks()
    };
    let identity = |hazard: &Hazard| {
        // Which register comes first, and so whether it is read or written, depends on the form.
        let kind = Some(hazard.cause)
            .filter(|cause| !matches!(cause, Cause::Read(_) | Cause::Overwrite(_)));
        let later =
            landmarks.len() - landmarks.partition_point(|landmark| *landmark <= hazard.producer);
        (kind.as_ref().map(discriminant), later)
    };
    hazards.iter().map(identity).collect()
}

/// Late MIR, with the fences and the waits that the source had before the memory legalizer.
pub(in crate::check) fn late_program<'a>(
    trace: &Trace,
    function: &'a Function,
    facts: &Facts,
) -> Result<Program<'a>, Gap> {
    let mut program = Program::from_mir(function, facts)?;
    let Some(early) = trace.at(Stage::BeforeMemoryModel) else {
        program.forget_orderings();
        return Ok(program);
    };
    if early
        .function
        .instrs()
        .any(|instr| instr.opcode == "ATOMIC_FENCE" || instr.opcode.starts_with("S_WAIT"))
    {
        let mut source = Program::from_mir(&early.function, &early.facts)?;
        source.own_all_waits();
        if !program.adopt(source.into_intent()) {
            let reason =
                "its memory accesses are not those that it had before the memory legalizer"
                    .to_owned();
            return Err(Gap { reason, line: None });
        }
    }
    Ok(program)
}

impl<'a> Prover<'a> {
    pub fn new(job: &Job, settings: &'a Settings) -> Self {
        Prover {
            settings,
            ends_with_mir: !job.flags.only_passes.is_empty(),
            seen: Vec::new(),
        }
    }

    pub fn stages(&self) -> Stages {
        Stages::of(&vouch::STAGES)
    }

    /// Called for each of a function's traces.
    pub fn function(&mut self, trace: &Trace) {
        let Some(snapshot) = trace.at(Stage::AfterWaitcnt) else {
            return;
        };
        let (name, facts) = (&trace.name, &snapshot.facts);
        let maker = Maker::Llvm(Some(facts.options.llvm_major));
        let (hardware, intent, verdict, identities) =
            match late_program(trace, &snapshot.function, facts) {
                Ok(program) => {
                    let analysis = analyze(
                        &program,
                        if self.ends_with_mir {
                            Depth::Reasons
                        } else {
                            Depth::Hazards
                        },
                    );
                    let subject = Subject {
                        program: &program,
                        place: Place {
                            name,
                            maker,
                            is_in_file: false,
                            files: &[],
                            facts: Some(facts),
                        },
                    };
                    let mut verdict = Verdict::new(&subject, &analysis, self.settings);
                    let evidence = Evidence::gather(trace, &program, &analysis.hazards);
                    evidence.review(&program, &analysis.hazards, &mut verdict.findings);
                    let identities = identities(&program, &analysis.hazards);
                    (
                        program.hardware,
                        Some((program.into_intent(), evidence)),
                        verdict,
                        identities,
                    )
                }
                Err(gap) => (
                    Hardware::new(&facts.subtarget),
                    None,
                    Verdict::of_gap(name, &gap, false),
                    Vec::new(),
                ),
            };
        self.seen.push(Seen {
            name: name.clone(),
            maker,
            hardware,
            intent,
            verdict,
            identities,
        });
    }

    /// Called once the compile has ended; without `compiled` if it failed.
    pub fn finish(&mut self, compiled: Option<&Compiled>, outcome: &mut Outcome) {
        let text = compiled
            .and_then(|compiled| compiled.assembly.as_deref())
            .unwrap_or_default();
        let by_name: FxHashMap<_, _> = self
            .seen
            .iter()
            .map(|seen| seen.name.clone())
            .zip(0..)
            .collect();
        // Symbols differ from IR names where those are private, unnamed or escaped.
        let is_whole_module = text.matches("\n.Lfunc_end").count() == self.seen.len();
        let mut positions = 0..;
        asm::parse_by_function(text, |module| {
            let position = positions.next().filter(|_| is_whole_module);
            let named = |name: &str| {
                by_name
                    .get(name)
                    .or_else(|| by_name.get(name.strip_prefix(".L")?))
            };
            let mut found: Vec<_> = module
                .functions
                .iter()
                .filter_map(|function| Some((*named(function.name)?, function)))
                .collect();
            found.extend(
                position
                    .zip(module.functions.last())
                    .filter(|_| found.is_empty()),
            );
            for (index, function) in found {
                self.seen
                    .get_mut(index)
                    .into_iter()
                    .for_each(|seen| seen.add_assembly(function, module, self.settings));
            }
        });
        let verdicts = self.seen.drain(..).map(|seen| seen.verdict);
        record(verdicts, outcome);
    }
}

impl Seen {
    fn add_assembly(
        &mut self,
        function: &asm::Function,
        module: &asm::Module,
        settings: &Settings,
    ) {
        let Some((intent, evidence)) = self.intent.take() else {
            return;
        };
        let (name, maker) = (&self.name, self.maker);
        let mut program = match Program::from_assembly(function, self.hardware) {
            Ok(program) => program,
            Err(gap) => {
                return self
                    .verdict
                    .findings
                    .extend(Verdict::of_gap(name, &gap, false).findings);
            }
        };
        program.adopt(intent);
        let analysis = analyze(&program, Depth::Reasons);
        let subject = Subject {
            program: &program,
            place: Place {
                name,
                maker,
                is_in_file: false,
                files: &module.files,
                facts: None,
            },
        };
        let mut verdict = Verdict::new(&subject, &analysis, settings);
        evidence.review(&program, &analysis.hazards, &mut verdict.findings);
        let severities = verdict
            .findings
            .iter()
            .map(|finding| finding.severity as u8);
        let in_assembly: FxHashSet<_> = identities(&program, &analysis.hazards)
            .into_iter()
            .zip(severities)
            .collect();
        let of_mir = self
            .verdict
            .findings
            .drain(..)
            .zip(self.identities.drain(..));
        let others = of_mir.filter(|(finding, identity)| {
            !in_assembly.contains(&(*identity, finding.severity as u8))
        });
        verdict.findings.extend(others.map(|(finding, _)| finding));
        self.verdict = verdict;
    }
}
