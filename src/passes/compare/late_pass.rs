//! The comparison of a pass that runs after register allocation, where only the same code matches.

use inkwell::values::FunctionValue;

use super::exact::compare_exactly;
use super::reproduce::{FIXES_BUG, NEWER_LLVM, fix_note, fixed_quirks};
use super::unjudged::unjudged_change;
use super::{Comparison, Judgement, Opinion, SecondOpinion};
use crate::finding::{DIFFERS, Finding, Rule, Verdict};
use crate::llvm::{self, Stage, Stages, Trace};
use crate::passes::{Pass, waitcnt};
use crate::syntax::mir::Snapshot;

pub const RULES: &[Rule] = &[FIXES_BUG, NEWER_LLVM];

#[derive(Clone, Copy)]
pub struct LatePass {
    pub pass: Pass,
    pub before: Stage,
    pub after: Stage,
    /// Whether the function has anything for the pass to do.
    pub applies: fn(&Snapshot) -> bool,
    /// What the input's facts lack, if a difference could hang on that.
    pub blind_spot: fn(&Snapshot) -> Option<&'static str>,
    pub second_opinion: SecondOpinion,
}

pub fn waitcnt(second_opinion: SecondOpinion) -> LatePass {
    LatePass {
        pass: Pass::Waitcnt,
        before: Stage::BeforeWaitcnt,
        after: Stage::AfterWaitcnt,
        applies: |_| true,
        blind_spot: waitcnt::blind_spot,
        second_opinion,
    }
}

impl Comparison for LatePass {
    fn stages(&self, _function: Option<FunctionValue>) -> Stages {
        Stages::of(&[self.before, self.after])
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        let (input, answer) = (trace.at(self.before)?, trace.at(self.after)?);
        let ours = match self.pass.predict(input) {
            Ok(ours) => ours,
            Err(reason) => return Some(Judgement::unchecked(self.pass, reason)),
        };
        let Some(difference) =
            compare_exactly(&ours, &answer.function, input.facts.subtarget.generation())
        else {
            return (self.applies)(input).then(|| Judgement::clean(Verdict::Match));
        };
        if let Some(fixed) = fixed_quirks(self.pass, input, &ours, &answer.function) {
            let note = fix_note(&fixed, input.facts.options.llvm_major);
            let with_diff = |note| Finding {
                diff: difference.lines,
                ..note
            };
            return Some(Judgement::new(
                Verdict::Equivalent,
                Vec::from_iter(note.map(with_diff)),
            ));
        }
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
        let Opinion {
            severity,
            mut notes,
        } = (self.second_opinion)(trace, self.after, &ours);
        let unjudged = unjudged_change(&ours, &answer.function);
        if let Some(instr) = unjudged {
            let shown = instr.readable(input.facts.subtarget.generation());
            notes.push(format!(
                "the two sides differ in `{shown}`, and nothing shows that to be harmless"
            ));
        }
        // Another version of LLVM is entitled to other waits, as far as the checker vouches for them.
        let is_entitled = input.facts.options.llvm_major != llvm::MAJOR && unjudged.is_none();
        let finding = Finding {
            severity: if is_entitled {
                severity
            } else {
                DIFFERS.severity
            },
            diff: difference.lines,
            notes,
            ..DIFFERS.finding(message)
        };
        Some(Judgement::new(Verdict::Differs, vec![finding]))
    }
}
