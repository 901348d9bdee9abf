//! Runs the hazard checker for a job, and turns what it finds into findings.

use super::{Job, Kind, Outcome, Settings};
use crate::finding::{KnownBug, Rule};
use crate::llvm::{Compiled, Error, Stage, Stages, Trace};
use crate::mir::Function;

pub const RULES: &[Rule] = &[];
pub const KNOWN_BUGS: &[KnownBug] = &[];

/// Follows one compile for `check`, `verify` or `explain`.
pub(super) struct Prover<'a> {
    settings: &'a Settings,
}

impl<'a> Prover<'a> {
    pub fn new(_job: &Job, settings: &'a Settings) -> Self {
        Prover { settings }
    }

    pub fn stages(&self) -> Stages {
        Stages::of(&[Stage::AfterWaitcnt])
    }

    pub fn wants_comments(&self) -> bool {
        false
    }

    /// Called for each of a function's traces. The caller fills in a finding's function, GPU,
    /// line, file and replay command, where they are left out.
    pub fn function(&mut self, _trace: &Trace) {}

    /// Called once the whole module has compiled. Findings must name their function.
    pub fn finish(&mut self, _compiled: Option<&Compiled>, _outcome: &mut Outcome) {}
}

/// Whether `verify` and `explain` read this input without compiling it.
pub(super) fn takes_as_it_stands(_job: &Job, kind: Kind) -> bool {
    matches!(kind, Kind::Assembly | Kind::Binary)
}

/// Each published part needs `Outcome::label_findings` and its count of functions.
pub(super) fn run_uncompiled(
    _job: &Job,
    _settings: &Settings,
    _kind: Kind,
    _bytes: Vec<u8>,
    _publish: &mut dyn FnMut(Outcome),
) -> Result<(), Error> {
    Err(Error::Rejected("the checker is not written yet".to_owned()))
}

pub(super) struct Opinion {
    pub both_safe: bool,
    /// A sentence on each side.
    pub notes: Vec<String>,
}

/// What the checker thinks of LLVM's code at `stage`, and of `ours` in its place. The instructions
/// of `ours` carry the ids of the stage before.
pub(super) fn second_opinion(_trace: &Trace, _stage: Stage, _ours: &Function) -> Opinion {
    Opinion { both_safe: false, notes: Vec::new() }
}
