//! The `values` check: does the code compute what its IR says?
//!
//! The IR and the compiler's assembly are both run on invented inputs, and must agree. This is
//! testing, not proof: a fault that needs other inputs is missed. But a finding is a real run, in
//! which the IR had no undefined behaviour and no result that it allows matches the code's.

mod assembler;
pub mod behaviour;
mod blame;
mod blind_trials;
mod build;
mod compare;
mod constants;
mod fault;
mod findings;
mod search;
mod shrink;
mod totals;

pub use assembler::Assembler;
pub use build::Build;
pub use findings::{ILLEGAL_INSTRUCTION, RULES, has_made};
pub use totals::RunTotals;

use std::collections::BTreeSet;

use self::fault::Fault;
use self::search::{Obstacle, Subject};
use super::CheckVerdict;
use crate::finding::{Finding, Severity, WRONG_VALUE};
use crate::run::effects::{Line, Stop};
use crate::run::inputs::steering::Clues;
use crate::run::ir::program::Program;
use crate::run::machine::{Executable, Listing};
use crate::syntax::ir::{Attributes, Module, SymbolKind};

/// A module's IR, and the assembly that a compiler made of it.
pub struct Checker<'a> {
    module: Module<'a>,
    listing: Listing<'a>,
    build: &'a Build,
    definitions: u64,
}

/// What the check made of one function.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    pub finding: Option<Finding>,
    pub totals: RunTotals,
    /// Nothing was compared, as each trial ended in the trap for an LDS variable, or left nothing.
    pub only_traps: bool,
    /// The lines that its calls went to.
    jumped_to: BTreeSet<Line>,
}

impl Ruling {
    /// `reason` is a clause about the function: "its IR has an image".
    pub fn not_run(reason: impl ToString) -> Ruling {
        let mut ruling = Ruling::default();
        ruling.totals.not_run.insert(reason.to_string(), 1);
        ruling
    }

    pub fn verdict(&self) -> CheckVerdict {
        match &self.finding {
            Some(finding) if finding.severity == Severity::Error => CheckVerdict::Failed,
            _ if !self.totals.not_run.is_empty() => CheckVerdict::Unchecked,
            Some(_) => CheckVerdict::Unproved,
            None => CheckVerdict::Passed,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(ir: &'a str, assembly: &'a str, build: &'a Build) -> Self {
        let module = Module::new(ir);
        let symbols = module.symbols().iter();
        Checker {
            definitions: symbols
                .filter(|symbol| symbol.kind == SymbolKind::Definition)
                .count() as u64,
            module,
            listing: Listing::new(assembly),
            build,
        }
    }

    /// One ruling for each name, in their order. Each function gets at least so many trials, if
    /// that many compare something.
    pub fn check_all(&self, names: &[&str], trials: u32, assembler: Assembler) -> Vec<Ruling> {
        let refusals = self.refusals(names, assembler);
        let ruling = |(name, refusal): (&&str, Option<Finding>)| match refusal {
            Some(finding) if finding.severity == Severity::Error => Ruling {
                finding: Some(finding),
                ..Ruling::default()
            },
            warning => {
                let ruling = self.check(name, trials);
                Ruling {
                    finding: ruling.finding.or(warning),
                    ..ruling
                }
            }
        };
        let mut rulings: Vec<_> = names.iter().zip(refusals).map(ruling).collect();
        self.credit_callees(names, &mut rulings);
        rulings
    }

    /// A function that cannot be run alone has still been run if a caller that passed has called it.
    fn credit_callees(&self, names: &[&str], rulings: &mut [Ruling]) {
        let passed = rulings.iter().filter(|ruling| ruling.finding.is_none());
        let called: BTreeSet<_> = passed
            .flat_map(|ruling| &ruling.jumped_to)
            .copied()
            .collect();
        for (name, ruling) in names.iter().zip(rulings) {
            let first = self.listing.own_instructions(name).next();
            if first.is_some_and(|statement| called.contains(&statement.line)) {
                ruling.totals.not_run.clear();
            }
        }
    }

    fn attributes(&self, name: &str) -> Attributes<'a> {
        let header = self
            .module
            .symbol(name)
            .and_then(|symbol| self.module.header(symbol).ok());
        header.map(|header| header.attributes).unwrap_or_default()
    }

    fn check(&self, name: &str, trials: u32) -> Ruling {
        let attributes = self.attributes(name);
        let Some((ir_target, target)) = self.build.targets(&attributes) else {
            return Ruling::not_run("its GPU is unknown");
        };
        let describer = findings::Describer {
            listing: &self.listing,
            name,
            gpu: target.subtarget.gpu,
        };
        // An instruction that the GPU lacks needs no run to show.
        if let Some(Stop::Broke { line, rule, what }) =
            self.listing.illegal_instruction(name, &target)
        {
            return Ruling {
                finding: Some(describer.without_run(&Fault::Broke { line, rule, what })),
                ..Ruling::default()
            };
        }
        let program = match Program::new(&self.module, name, ir_target) {
            Ok(program) => program,
            Err(what) => return Ruling::not_run(Obstacle::InIr(what)),
        };
        if let Some(message) = constants::first_fault(&program, &self.listing) {
            return Ruling {
                finding: Some(describer.finding(WRONG_VALUE, message)),
                ..Ruling::default()
            };
        }
        let code = match Executable::new(
            &self.listing,
            name,
            &program.entry().signature,
            &program.symbols,
            &target,
        ) {
            Ok(code) => code,
            Err(stop) => {
                return match Fault::of_stop(stop) {
                    Ok(fault) => Ruling {
                        finding: Some(describer.without_run(&fault)),
                        ..Ruling::default()
                    },
                    Err(what) => Ruling::not_run(Obstacle::InCode(what)),
                };
            }
        };
        let subject = Subject {
            program: &program,
            clues: Clues::new(&program),
            code: &code,
            neighbours: self.definitions.max(1),
        };
        let summary = search::search(&subject, trials);
        if summary.totals.trials == 0 {
            let obstacle = summary.obstacle.unwrap_or(Obstacle::NothingKnown);
            return Ruling {
                only_traps: obstacle == Obstacle::TrapAtLds,
                ..Ruling::not_run(obstacle)
            };
        }
        let finding = summary.fault.map(|(fault, recipe)| {
            describer.of_run(&subject, &shrink::shrink(&subject, fault, recipe))
        });
        Ruling {
            finding,
            totals: summary.totals,
            only_traps: false,
            jumped_to: summary.jumped_to,
        }
    }
}
