//! What the five comparisons share. Only code in a `compare` module sees LLVM's answer.

mod exact;
pub(super) mod late_pass;
pub(super) mod legality;
pub(super) mod reproduce;
pub(super) mod selected;
mod unjudged;

use inkwell::module::Module;
use inkwell::values::FunctionValue;

pub use exact::same_code;
pub use reproduce::{fixed_quirks, newer_version_note};

use super::Pass;
use crate::finding::{Finding, Severity, UNCHECKED, Verdict};
use crate::llvm::{Stage, Stages, Trace};
use crate::syntax::mir::Function;

/// Holds one of our passes against LLVM's, for the length of one compile.
pub trait Comparison {
    /// As `Observer::stages`.
    fn stages(&self, function: Option<FunctionValue>) -> Stages;

    /// `None` if the trace lacks this pass's stages, or the function has nothing for it to do.
    fn compare(&mut self, trace: &Trace) -> Option<Judgement>;

    /// As `Observer::prepare`. It must not change the code that LLVM makes.
    fn prepare(&mut self, _module: &Module) {}
}

pub struct Judgement {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub proviso: Proviso,
}

/// What a comparison of form leaves to the `values` check, which runs the function's final code.
#[derive(Default)]
pub struct Proviso {
    /// The verdict holds only if the run shows no wrong value.
    pub needs_run: bool,
    /// The known bug that explains a wrong value in just this code.
    pub known_bug: Option<&'static str>,
    /// Notes that are true if the code is right.
    pub notes: Vec<Finding>,
}

impl Judgement {
    pub fn new(verdict: Verdict, findings: Vec<Finding>) -> Judgement {
        Judgement {
            verdict,
            findings,
            proviso: Proviso::default(),
        }
    }

    pub fn clean(verdict: Verdict) -> Judgement {
        Judgement::new(verdict, Vec::new())
    }

    pub fn unchecked(pass: Pass, reason: impl std::fmt::Display) -> Judgement {
        let finding = UNCHECKED.finding(format!("{} was not compared: {reason}", pass.name()));
        Judgement::new(Verdict::Unchecked, vec![finding])
    }
}

/// Asks the checks about LLVM's code at a stage, and about ours in its place. The caller supplies
/// it, as the passes know nothing of the checks.
pub type SecondOpinion = fn(&Trace, Stage, &Function) -> Opinion;

pub struct Opinion {
    /// How bad the difference in the waits is. It is a note only if the checker has read both
    /// sides, and LLVM's code has no hazard, proved or not, that ours lacks.
    pub severity: Severity,
    /// A sentence on each side.
    pub notes: Vec<String>,
}
