//! The comparison of a pass that runs after register allocation, where only the same code matches.

use inkwell::values::FunctionValue;

use super::{Comparison, DIFFERS, Judgement, prove};
use crate::diff::compare_exactly;
use crate::finding::{Finding, Severity, Verdict};
use crate::llvm::{self, Stage, Stages, Trace};
use crate::passes::{Pass, Quirks, waitcnt};
use crate::syntax::mir::Snapshot;

#[derive(Clone, Copy)]
pub struct LatePass {
    pub pass: Pass,
    pub before: Stage,
    pub after: Stage,
    /// Whether the function has anything for the pass to do.
    pub applies: fn(&Snapshot) -> bool,
    /// What the input's facts lack, if a difference could hang on that.
    pub blind_spot: fn(&Snapshot) -> Option<&'static str>,
}

pub const WAITCNT: LatePass = LatePass {
    pass: Pass::Waitcnt,
    before: Stage::BeforeWaitcnt,
    after: Stage::AfterWaitcnt,
    applies: |_| true,
    blind_spot: waitcnt::blind_spot,
};

impl Comparison for LatePass {
    fn stages(&self, _function: Option<FunctionValue>) -> Stages {
        Stages::of(&[self.before, self.after])
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        let (input, answer) = (trace.at(self.before)?, trace.at(self.after)?);
        let ours = match self.pass.run(input, Quirks::On) {
            Ok(ours) => ours,
            Err(reason) => return Some(Judgement::unchecked(self.pass, reason)),
        };
        let Some(difference) =
            compare_exactly(&ours, &answer.function, input.facts.subtarget.generation())
        else {
            return (self.applies)(input).then(|| Judgement::clean(Verdict::Match));
        };
        if let Some(missing) = (self.blind_spot)(input) {
            return Some(Judgement::unchecked(self.pass, missing));
        }
        let places = if difference.places == 1 {
            "1 place".to_owned()
        } else {
            format!("{} places", difference.places)
        };
        let message = format!(
            "{} differs from LLVM's in {places}: {}",
            self.pass.name(),
            difference.who_waits_more()
        );
        let opinion = prove::second_opinion(trace, self.after, &ours);
        // Another version of LLVM is entitled to other waits, as long as they are safe.
        let is_harmless = opinion.both_safe && input.facts.options.llvm_major != llvm::MAJOR;
        let finding = Finding {
            severity: if is_harmless {
                Severity::Note
            } else {
                DIFFERS.severity
            },
            diff: difference.lines,
            notes: opinion.notes,
            ..DIFFERS.finding(message)
        };
        Some(Judgement {
            verdict: Verdict::Differs,
            findings: vec![finding],
        })
    }
}
