//! Assembly made with our passes in place of LLVM's, inside one LLVM pipeline.

use inkwell::values::FunctionValue;

use crate::driver::subtargets::Subtargets;
use crate::driver::{Job, Outcome, Settings};
use crate::llvm::{Compilation, Error, Observer, Source, Stage, Stages, Trace};
use crate::passes::{Pass, wave_reduce};
use crate::syntax::mir::{Function, Snapshot};

/// The passes that can stand in for LLVM's, and where.
pub const STAND_INS: [(Pass, Stage); 3] = [
    (Pass::WaveReduce, Stage::BeforeFinalize),
    (Pass::MemoryModel, Stage::BeforeMemoryModel),
    (Pass::Waitcnt, Stage::BeforeWaitcnt),
];

pub(super) fn run(job: &Job, settings: &Settings, source: &Source) -> Result<Outcome, Error> {
    let mut stand_in = StandIn {
        settings,
        outcome: Outcome::default(),
    };
    let compiled = Compilation {
        compiler: &settings.compiler,
        source,
        flags: &job.flags,
    }
    .run(&mut stand_in)?;
    let mut outcome = stand_in.outcome;
    outcome.output = compiled.assembly.unwrap_or_default();
    if settings.fix && job.flags.only_passes.is_empty() {
        let ir = compiled
            .disassembled
            .unwrap_or_else(|| source.text().into_owned());
        let mut subtargets = Subtargets::new(&ir, &job.flags, &compiled.triple, &compiled.cpu);
        (outcome.output, outcome.findings) = super::pad::pad(outcome.output, &mut subtargets)?;
        outcome.label_findings(job, settings);
    }
    Ok(outcome)
}

struct StandIn<'a> {
    settings: &'a Settings,
    outcome: Outcome,
}

impl StandIn<'_> {
    fn chosen(&self) -> impl Iterator<Item = (Pass, Stage)> {
        STAND_INS
            .into_iter()
            .filter(|(pass, _)| self.settings.passes.contains(pass))
    }
}

impl Observer for StandIn<'_> {
    fn stages(&self, _function: Option<FunctionValue>) -> Stages {
        Stages::NONE
    }

    fn observe(&mut self, _trace: Trace) {}

    fn edited_stages(&self) -> Stages {
        Stages::of(&self.chosen().map(|(_, stage)| stage).collect::<Vec<_>>())
    }

    fn edit(&mut self, stage: Stage, input: &Snapshot) -> Result<Option<Function>, Error> {
        let has_work =
            |pass| pass != Pass::WaveReduce || input.function.instrs().any(wave_reduce::is_pseudo);
        let pass = self
            .chosen()
            .find(|(pass, own_stage)| *own_stage == stage && has_work(*pass));
        pass.map(|(pass, _)| super::opt::run_pass(pass, input, self.settings, &mut self.outcome))
            .transpose()
    }

    fn wants_comments(&self) -> bool {
        true
    }
}
