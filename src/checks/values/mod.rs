//! The `values` check: does the code compute what its IR says?
//!
//! The IR and the compiler's assembly are both run on invented inputs, and must agree. This is
//! testing, not proof: a fault that needs other inputs is missed. But a finding is a real run, in
//! which the IR had no undefined behaviour and no result that it allows matches the code's.

mod blame;
mod build;
mod compare;
mod fault;
mod findings;
mod search;
mod shrink;
mod totals;

pub use build::Build;
pub use findings::{RULES, has_made};
pub use totals::RunTotals;

use self::fault::Fault;
use self::search::{Obstacle, Subject};
use super::CheckVerdict;
use crate::finding::{Finding, Severity};
use crate::run::effects::Stop;
use crate::run::inputs::steering::Clues;
use crate::run::ir::program::Program;
use crate::run::machine::{Executable, Listing};
use crate::syntax::ir::Module;

/// A module's IR, and the assembly that a compiler made of it.
pub struct Checker<'a> {
    module: Module<'a>,
    listing: Listing<'a>,
    build: &'a Build,
}

/// What the check made of one function.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    pub finding: Option<Finding>,
    pub totals: RunTotals,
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
            Some(_) => CheckVerdict::Unproved,
            None if self.totals.not_run.is_empty() => CheckVerdict::Passed,
            None => CheckVerdict::Unchecked,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(ir: &'a str, assembly: &'a str, build: &'a Build) -> Self {
        Checker {
            module: Module::new(ir),
            listing: Listing::new(assembly),
            build,
        }
    }

    /// Runs at least so many trials of a function, if that many compare something.
    pub fn check(&self, name: &str, trials: u32) -> Ruling {
        let header = self
            .module
            .symbol(name)
            .and_then(|symbol| self.module.header(symbol).ok());
        let attributes = header.map(|header| header.attributes).unwrap_or_default();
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
        };
        let summary = search::search(&subject, trials);
        if summary.totals.trials == 0 {
            return Ruling::not_run(summary.obstacle.unwrap_or(Obstacle::NothingKnown));
        }
        let finding = summary.fault.map(|(fault, recipe)| {
            describer.of_run(&subject, &shrink::shrink(&subject, fault, recipe))
        });
        Ruling {
            finding,
            totals: summary.totals,
        }
    }
}
