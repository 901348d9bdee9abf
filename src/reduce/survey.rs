//! Which compilers have the finding of a case.

use super::{Case, Cause, take_symptoms};
use crate::driver::{self, Limits, Settings};
use crate::finding::{Finding, is_unread_function};
use crate::llvm::Compiler;

pub enum Presence {
    Present,
    Absent,
    /// Why that compiler gave no verdict.
    Unknown(String),
}

pub fn presence(case: &Case, compiler: &Compiler, settings: &Settings, limits: Limits) -> Presence {
    let settings = Settings {
        compiler: compiler.clone(),
        ..settings.clone()
    };
    let mut presence = Presence::Unknown("the run was interrupted".to_owned());
    driver::run_jobs(
        [case.job()].into_iter(),
        &settings,
        limits,
        |_, mut outcome| {
            // A wrong value cannot show in code that was not run.
            let is_value = crate::checks::values::has_made(&case.finding);
            let not_run = if is_value {
                outcome.runs.not_run.keys().next().cloned()
            } else {
                None
            };
            let symptoms = take_symptoms(&mut outcome);
            // Versions differ in the bugs that they are known to have, so names do not count.
            let cause = |finding: &Finding| {
                Cause::of(&Finding {
                    known_bug: None,
                    ..finding.clone()
                })
            };
            let is_same = |finding| cause(finding) == cause(&case.finding);
            let obstacle = symptoms
                .iter()
                .find(|it| it.failure.is_some() || is_unread_function(&it.finding));
            presence = if symptoms.iter().any(|symptom| is_same(&symptom.finding)) {
                Presence::Present
            } else {
                obstacle
                    .map(|it| it.finding.message.clone())
                    .or(not_run)
                    .map_or(Presence::Absent, Presence::Unknown)
            };
        },
    );
    presence
}
